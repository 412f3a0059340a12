import type { Difference } from "../../lib/diagnosis/difference.ts";
import { differenceOf } from "../../lib/diagnosis/difference.ts";
import { previewOf } from "../../lib/diagnosis/preview.ts";
import { matchesSelector, outOfScope } from "../../lib/diagnosis/scope.ts";
import { scrub } from "../../lib/diagnosis/scrub.ts";
import { objectName } from "../../lib/diagnosis/words.ts";
import type { KubeClient } from "../../lib/kube/client.ts";
import { field, isObject, type Json, type JsonObject, parseJson } from "../../lib/spec/json.ts";
import type { KubeObject } from "../../lib/spec/object.ts";
import { reportError, UsageError } from "../kubectl/exit.ts";
import { resolveTargets, type Target } from "../kubectl/selection.ts";
import type { Session } from "../kubectl/session.ts";
import type { Subject } from "../views/diff.ts";
import type { InspectFlags } from "./flags.ts";
import { Inspector } from "./inspector.ts";
import { concernsOneRead } from "./operators.ts";

type PreviewFlags = InspectFlags & { fieldManager?: string };
type Previewed = { subject: Subject; difference: Difference };

const LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration";

/** What applying the `-f` manifests would change, by a server dry run, so that defaults and webhooks have their say. */
export async function preview(session: Session, args: string[], flags: PreviewFlags): Promise<Previewed[]> {
  if (!flags.filename || args.length > 0)
    throw new UsageError("--preview takes manifests: give -f FILE, and no TYPE or NAME");
  const inspector = new Inspector(session, flags);
  const previews: Previewed[] = [];
  for (const target of await resolveTargets(session, [], flags)) {
    const manifest = target.manifest as KubeObject;
    if (!matchesSelector(flags.selector ?? "", manifest.metadata.labels)) continue;
    try {
      previews.push(...(await previewTarget(await session.client(), inspector, target, flags)));
    } catch (error) {
      if (!concernsOneRead(error)) throw error;
      const message = flags.showSecrets ? error.message : scrub(error.message, { object: manifest });
      reportError(new Error(`${objectName(manifest)}: ${message}`));
    }
  }
  return previews;
}

async function previewTarget(
  client: KubeClient,
  inspector: Inspector,
  target: Target,
  flags: PreviewFlags,
): Promise<Previewed[]> {
  const { type, namespace, name = "" } = target;
  const manifest = target.manifest as KubeObject;
  // Its keys can have any name, so masking by name would not hide them.
  if (type.group === "" && type.kind === "Secret" && !flags.showSecrets) {
    const notes = ["A Secret is previewed only with --show-secrets."];
    return [{ subject: { object: manifest }, difference: differenceOf("unknown", { notes }) }];
  }
  const live = await client.get(type, { namespace, name });
  const result = await dryRun(client, target, live, flags.fieldManager);
  const trackers = (await inspector.trackers(type)).filter(({ operator }) => !outOfScope(operator, result));
  if (trackers.length === 0)
    return [{ subject: { object: result }, difference: previewOf(live, result, undefined, flags) }];
  return trackers.map((tracker) => {
    const difference = previewOf(live, result, tracker, flags);
    const { version } = tracker.kind.type;
    const notes = [
      `The manifest is ${type.version}, and the rules are about ${version}: write it as ${version}.`,
    ];
    return {
      subject: { object: result, tracker: { ...tracker, shared: trackers.length > 1 } },
      difference: version === type.version ? difference : differenceOf("unknown", { notes }),
    };
  });
}

/** Which fields a manifest removes depends on how the object was last applied, so this applies it the same way. */
function dryRun(
  client: KubeClient,
  target: Target,
  live: KubeObject | undefined,
  manager?: string,
): Promise<KubeObject> {
  const { type, namespace, name = "" } = target;
  const manifest = target.manifest as KubeObject;
  const options = { dryRun: true, strict: true };
  const appliers = (live?.metadata.managedFields ?? [])
    .filter(({ operation, subresource }) => operation === "Apply" && !subresource)
    .map((entry) => entry.manager);
  const last = appliers.includes("kubectl") || manager ? undefined : lastApplied(live);
  if (last) {
    // kubectl fills these in before it stores a manifest.
    const metadata = { annotations: {}, ...manifest.metadata, ...(namespace && { namespace }) };
    return client.patch(type, { namespace, name }, withRemovals(last, { ...manifest, metadata } as Json), {
      ...options,
      type: "merge",
    });
  }
  const fieldManager = manager ?? (appliers.length === 1 ? appliers[0] : undefined) ?? "kubectl";
  return client.patch(type, { namespace, name }, manifest, {
    ...options,
    type: "apply",
    force: true,
    fieldManager,
  });
}

function lastApplied(live: KubeObject | undefined): JsonObject | undefined {
  try {
    const last = parseJson(live?.metadata.annotations?.[LAST_APPLIED] ?? "");
    return isObject(last) ? last : undefined;
  } catch {
    return undefined;
  }
}

/** The merge patch of client-side apply: the manifest, with null for each field that the last one had and it lacks. */
function withRemovals(last: Json | undefined, next: Json): Json {
  if (!isObject(last) || !isObject(next)) return next;
  const removed = Object.keys(last).filter((key) => field(next, key) === undefined);
  const kept = Object.entries(next).map(([key, value]) => [key, withRemovals(field(last, key), value)]);
  return Object.fromEntries([...removed.map((key) => [key, null]), ...kept]);
}
