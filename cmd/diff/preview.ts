import { outOfScope } from "../../lib/api/scope.ts";
import { type Difference, differenceOf } from "../../lib/history/difference.ts";
import { previewOf } from "../../lib/history/preview.ts";
import type { Json } from "../../lib/json/json.ts";
import type { KubeObject } from "../../lib/json/object.ts";
import type { KubeClient } from "../../lib/kube/client.ts";
import { isStatus, type KubeError } from "../../lib/kube/errors.ts";
import { scrubbedBy } from "../../lib/masker/server.ts";
import { maskerFor, type Tracker } from "../../lib/status/facts.ts";
import { objectName } from "../../lib/text/words.ts";
import { selectedBy } from "../cluster/load.ts";
import { concernsOneRead } from "../cluster/operators.ts";
import { ClusterReader } from "../cluster/reader.ts";
import type { InspectFlags } from "../kubectl/common-flags.ts";
import { reportError, UsageError } from "../kubectl/exit.ts";
import { resolveTargets, type Target } from "../kubectl/selection.ts";
import type { Session } from "../kubectl/session.ts";
import type { Compared } from "../render/diff.ts";
import { dryRun, lastApplied } from "./dry-run.ts";
import { overlay } from "./overlay.ts";

type PreviewFlags = InspectFlags & { fieldManager?: string };

/** What applying the `-f` manifests would change, by a server dry run, so that defaults and webhooks have their say. */
export async function preview(session: Session, args: string[], flags: PreviewFlags): Promise<Compared[]> {
  if (!flags.filename || args.length > 0)
    throw new UsageError("--preview takes manifests: give -f FILE, and no TYPE or NAME");
  const reader = new ClusterReader(session, flags);
  const previews: Compared[] = [];
  const targets = await resolveTargets(session, [], flags);
  for (const target of selectedBy(flags, targets, ({ manifest }) => manifest as KubeObject)) {
    const manifest = target.manifest as KubeObject;
    try {
      previews.push(...(await previewTarget(await session.client(), reader, target, flags)));
    } catch (error) {
      if (!concernsOneRead(error)) throw error;
      reportRefusal(error, manifest);
    }
  }
  return previews;
}

async function previewTarget(
  client: KubeClient,
  reader: ClusterReader,
  target: Target,
  flags: PreviewFlags,
): Promise<Compared[]> {
  const { type, namespace, name = "" } = target;
  const manifest = target.manifest as KubeObject;
  const schema = await reader.schema(type);
  const mask = maskerFor({ object: manifest, schema }, flags);
  // Its keys can have any name, so masking by name would not hide them.
  if (type.group === "" && type.kind === "Secret" && mask.hides) {
    const notes = ["A Secret is previewed only with --show-secrets."];
    return [{ subject: { object: manifest }, difference: differenceOf("unknown", { notes }) }];
  }
  const live = await client.get(type, { namespace, name });
  const caveats: string[] = [];
  const byRules = await reader.maskers();
  const placed = { ...manifest, metadata: { ...manifest.metadata, ...(namespace && { namespace }) } };
  const quoted = live ? [placed, live] : [placed];
  const scrub = scrubbedBy(
    ...quoted.flatMap((object) => [byRules(object), maskerFor({ object, schema }, flags)]),
  );
  const result = await dryRun(client, target, live, { manager: flags.fieldManager, scrub }).catch((error) => {
    const noNamespace = isStatus(error, 404) && error.details.kind === "namespaces";
    if (noNamespace)
      caveats.push(`The namespace ${namespace} does not exist yet, so defaults and webhooks are left out.`);
    else if (live && isStatus(error, 422)) {
      reportRefusal(error, manifest);
      caveats.push("The server would refuse this change.");
    } else throw error;
    return overlay(placed as Json, live as Json | undefined, lastApplied(live)) as KubeObject;
  });
  const trackers = (await reader.sidecars.trackers(type)).filter(
    ({ operator }) => !outOfScope(operator, result),
  );
  const seen = live && trackers.length > 0 ? (await reader.inspect([{ type, namespace, name }])).found : [];
  const compare = (tracker?: Tracker): Difference => {
    const record = seen.find((item) => item.tracker?.operator === tracker?.operator)?.record;
    const difference = previewOf(live, result, { tracker, record }, mask);
    return { ...difference, notes: [...caveats, ...difference.notes] };
  };
  if (trackers.length === 0) return [{ subject: { object: result }, difference: compare() }];
  return trackers.map((tracker) => {
    const { version } = tracker.kind.type;
    const notes = [
      `The manifest is ${type.version}, and the rules are about ${version}: write it as ${version}.`,
    ];
    return {
      subject: { object: result, tracker: { ...tracker, shared: trackers.length > 1 } },
      difference: version === type.version ? compare(tracker) : differenceOf("unknown", { notes }),
    };
  });
}

function reportRefusal({ message }: KubeError, manifest: KubeObject): void {
  reportError(new Error(`${objectName(manifest)}: ${message}`));
}
