import { isSelector, matchesSelector } from "../../lib/api/scope.ts";
import type { SavedObjects } from "../../lib/explain/causes/saved.ts";
import type { KubeObject } from "../../lib/json/object.ts";
import { type Assessed, assess } from "../../lib/status/assess.ts";
import type { MissingRecord } from "../../lib/status/facts.ts";
import { readSources } from "../../lib/status/sources/read.ts";
import { serverNow } from "../kubectl/clock.ts";
import type { InspectFlags } from "../kubectl/common-flags.ts";
import { reportError, UsageError } from "../kubectl/exit.ts";
import type { Target } from "../kubectl/selection.ts";
import type { Session } from "../kubectl/session.ts";
import { note } from "../output/print.ts";
import type { RecordOptions } from "./join.ts";
import { ClusterReader } from "./reader.ts";
import { isUnasked, namesNothing } from "./select.ts";

/** It has a `reader` or, with --local, all that was `saved`. */
export type Loaded = { reader?: ClusterReader; saved?: SavedObjects; found: Assessed[]; targets: Target[] };

/** What a command line names, from the cluster or from files. What is missing is reported, and the rest goes on. */
export async function load(
  session: Session,
  args: string[],
  flags: InspectFlags & RecordOptions,
): Promise<Loaded> {
  if (flags.local) return loadSaved(session, args, flags);
  const reader = new ClusterReader(session, flags);
  const targets = await reader.targets(args, flags);
  const inspection = await reader.inspect(targets);
  await reader.sidecars.warnOfUnreadableLeases();
  inspection.errors.forEach(reportError);
  const found = inspection.found.filter((item) => !isUnasked(item, args, flags));
  if (found.length === 0 && inspection.errors.length === 0) {
    const everywhere =
      flags.allNamespaces || (targets.length > 0 && targets.every(({ namespace }) => !namespace));
    const where = everywhere ? "" : ` in ${await session.namespace()} namespace`;
    note(`No ${namesNothing(args, flags) ? "tracked " : ""}resources found${where}.`);
  }
  return { reader, found, targets };
}

/** For commands about particular objects, which would bury the reader if they took every tracked one. */
export function requireSelection(command: string, args: string[], flags: InspectFlags): void {
  if (args.length > 0 || flags.filename || flags.local) return;
  throw new UsageError(`name an object, as in \`kubectl reconcile ${command} TYPE/NAME\``);
}

/** `-l`, for objects from files, where no server checks or applies it. */
export function selectedBy<Item>(
  { selector = "" }: InspectFlags,
  items: Item[],
  objectOf: (item: Item) => KubeObject,
): Item[] {
  if (!isSelector(selector)) {
    throw new UsageError(`-l takes a label selector, such as app=web or "tier in (a,b)", not "${selector}"`);
  }
  const selected = items.filter((item) => matchesSelector(selector, objectOf(item).metadata.labels ?? {}));
  if (selected.length === 0) note(`No object in the files is labelled ${selector}.`);
  return selected;
}

async function loadSaved(session: Session, args: string[], flags: InspectFlags): Promise<Loaded> {
  if (!flags.filename) throw new UsageError("--local judges saved objects: give -f FILE");
  const { inNamespace, namedAmong, openSaved } = await import("./saved.ts");
  const saved = await openSaved(flags.filename);
  const candidates = inNamespace(saved.objects, flags.allNamespaces ? undefined : session.flags.namespace);
  const selected = selectedBy(flags, namedAmong(candidates, args, saved.objects), (object) => object);
  const sources = await readSources(selected, (references) => saved.get(references));
  const missingRecord: MissingRecord = { cause: "hidden", why: "a saved object comes without its record" };
  const found = selected.map((object, index) =>
    assess({ object, missingRecord, source: sources[index] }, serverNow(), flags),
  );
  return { saved, found, targets: [] };
}
