import { cannotTell, type Difference } from "../../lib/history/difference.ts";
import { revisionsDiff } from "../../lib/history/revisions.ts";
import { templatesDiff } from "../../lib/history/workloads/difference.ts";
import { workloadKindOf } from "../../lib/history/workloads/kinds.ts";
import type { Assessed } from "../../lib/status/assess.ts";
import { counted, listed } from "../../lib/text/words.ts";
import { load, requireSelection } from "../cluster/load.ts";
import { keptRevisions } from "../history/kept.ts";
import { waitingEdits } from "../history/waiting.ts";
import { serverNow } from "../kubectl/clock.ts";
import type { InspectFlags } from "../kubectl/common-flags.ts";
import { setExitCode, UsageError } from "../kubectl/exit.ts";
import type { Session } from "../kubectl/session.ts";
import { isData, note, paragraphs, print, printData } from "../output/print.ts";
import { printable } from "../output/printable.ts";
import { type Compared, diffItem, diffLines } from "../render/diff.ts";
import { spansNamespaces } from "../render/sections.ts";
import { heading, namesOf } from "../render/status.ts";

type DiffFlags = InspectFlags & {
  from?: number;
  to?: number;
  preview?: boolean;
  fieldManager?: string;
};

const EXIT_CODES = { none: 0, changes: 1, unknown: 2 };

export async function showDiff(session: Session, args: string[], flags: DiffFlags): Promise<void> {
  if (flags.fieldManager && !flags.preview) throw new UsageError("--field-manager goes with --preview");
  const compared = flags.preview
    ? await (await import("./preview.ts")).preview(session, args, flags)
    : await compare(session, args, flags);
  for (const { difference } of compared) setExitCode(EXIT_CODES[difference.verdict]);

  const { output } = flags;
  const external = output === undefined ? process.env.KUBECTL_EXTERNAL_DIFF?.trim() : undefined;
  if (isData(output)) {
    const items = compared.map(({ subject, difference }) => diffItem(subject, difference));
    return printData({ items }, output);
  }
  if (!external && output !== "unified" && output !== "name") return printPaths(compared, flags);

  const namespaces = spansNamespaces(compared.map(({ subject }) => subject));
  const named = compared.map((each) => ({ ...each, name: heading(each.subject, namespaces) }));
  for (const { name, difference } of named.filter(({ difference }) => difference.verdict === "unknown")) {
    note(`${name}: cannot tell. ${difference.notes.join(" ")}`);
  }
  const changed = named.filter(({ difference }) => difference.verdict === "changes");
  if (output === "name") return print(namesOf(changed.map(({ subject }) => subject)));
  for (const { name, difference } of changed) for (const text of difference.notes) note(`${name}: ${text}`);
  if (external) return (await import("./external-diff.ts")).runExternalDiff(external, changed);
  const { unifiedLines } = await import("./unified.ts");
  print(changed.flatMap(({ name, difference }) => unifiedLines(name, difference)));
}

async function compare(session: Session, args: string[], flags: DiffFlags): Promise<Compared[]> {
  const ranged = flags.from !== undefined || flags.to !== undefined;
  if (ranged) requireSelection("diff --from N", args, flags);
  // With nothing waiting, one object's history points to its last change. For a fleet that is not worth decoding.
  const single = args.length === 2 || (args.length === 1 && args.join().includes("/"));
  const loaded = await load(session, args, { ...flags, history: ranged || single, restored: true });
  const kept = await keptRevisions(loaded);
  const differenceFor = (item: Assessed): Difference => {
    const revisions = kept.get(item);
    if (!ranged) return waitingEdits(item, serverNow(), revisions);
    if (!revisions) return revisionsDiff(item, flags);
    return typeof revisions === "string" ? cannotTell(revisions) : templatesDiff(item, revisions, flags);
  };
  // Saved files hold every kind, and only a workload's earlier spec.
  const items = flags.local && args.length === 0 && kept.size > 0 ? [...kept.keys()] : loaded.found;
  return items.map((item) => ({ subject: item, difference: differenceFor(item) }));
}

function printPaths(compared: Compared[], flags: DiffFlags): void {
  const now = serverNow();
  const wide = flags.output === "wide";
  const style = {
    namespaces: spansNamespaces(compared.map(({ subject }) => subject)),
    groups: flags.preview || wide,
    wide,
  };
  const few = new Set(compared.map(({ subject }) => subject.object.metadata.uid)).size === 1;
  const untracked = few ? [] : compared.filter(isUntracked);
  const rest = few ? compared : compared.filter((each) => !isUntracked(each));
  const shown = rest.filter(
    ({ difference }) =>
      few || flags.preview || difference.verdict !== "none" || difference.steps.some(({ hold }) => hold),
  );
  const quiet = rest.length - shown.length;
  const names = listed(untracked.map(({ subject }) => heading(subject, style.namespaces)));
  const others = counted(quiet, shown.length > 0 ? "other object" : "object");
  print(
    paragraphs([
      ...shown.map(({ subject, difference }) => diffLines(subject, difference, now, style)),
      names
        ? [printable(`${names}: cannot tell, as no sidecar tracks ${untracked.length > 1 ? "them" : "it"}.`)]
        : [],
      quiet > 0 ? [`No changes in ${others}.`] : [],
    ]),
  );
}

function isUntracked({ subject, difference }: Compared): boolean {
  if (workloadKindOf(subject.object)) return false;
  return difference.verdict === "unknown" && subject.missingRecord?.cause === "untracked";
}
