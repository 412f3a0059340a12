import { readStamp } from "../../lib/api/stamp.ts";
import type { Assessed } from "../../lib/status/assess.ts";
import { ClusterReader } from "../cluster/reader.ts";
import { namesNothing } from "../cluster/select.ts";
import { survey } from "../cluster/survey.ts";
import { surveyNamed } from "../cluster/survey-named.ts";
import { noProblems } from "../explain/no-problems.ts";
import { withCauses } from "../explain/search.ts";
import { serverNow } from "../kubectl/clock.ts";
import type { InspectFlags } from "../kubectl/common-flags.ts";
import { setExitCode } from "../kubectl/exit.ts";
import type { Session } from "../kubectl/session.ts";
import { isData, note, noteClauses, print, printData, printLine } from "../output/print.ts";
import { rolloutItems, rolloutLines } from "../render/rollouts.ts";
import { namesOf, statusItem } from "../render/status.ts";
import { statusLines } from "./print.ts";

type StatusFlags = InspectFlags & { headers: boolean; problems?: boolean };

const MAX_NOTES = 5;

export async function showStatus(session: Session, args: string[], flags: StatusFlags): Promise<void> {
  const everything = namesNothing(args, flags) && !flags.local && !flags.operator;
  const hashes = !flags.problems && (isData(flags.output) || flags.output === "wide");
  const reader = everything ? new ClusterReader(session, flags) : undefined;
  const surveyed = reader
    ? { ...(await survey(reader, flags, { hashes })), reader }
    : await surveyNamed(session, args, flags);
  const { rows: found } = await withCauses(surveyed, flags);
  // The answer is not whole, so a script must not take it for one.
  if (flags.problems && surveyed.unread.length > 0) setExitCode(1);
  const now = serverNow();
  const items = flags.problems ? found.filter(({ isProblem }) => isProblem) : found;

  const { output } = flags;
  const rollouts = rolloutItems(
    found.flatMap(({ tracker }) => tracker ?? []),
    now,
  );
  if (isData(output)) await printData({ items: items.map(statusItem), rollouts }, output);
  else if (output === "name") print(namesOf(items));
  else if (items.length > 0) {
    const lines = statusLines(items, {
      now,
      wide: output === "wide",
      kinds: (everything || (flags.local && args.length === 0)) && items.some(({ tracker }) => !tracker),
      namespaces: flags.allNamespaces && items.some(({ object }) => object.metadata.namespace),
      width: process.stdout.isTTY ? process.stdout.columns : undefined,
    });
    print(lines.slice(flags.headers ? 0 : 1));
  }

  if (!isData(output)) {
    // A script that asks for bare rows or names gets nothing else on stdout.
    const isBare = output === "name" || !flags.headers;
    rolloutLines(rollouts).forEach(isBare ? note : printLine);
  }

  if (items.length === 0 && found.length > 0) note(noProblems(found));
  else if (items.length === 0 && everything) {
    note(`No resources found${flags.allNamespaces ? "" : ` in ${await session.namespace()} namespace`}.`);
  }
  // That a type has no sidecar is the ordinary case, and worth a line only under a table of types that were named.
  if (!flags.local)
    noteMissingRecords(everything ? items.filter(hasSidecar) : items, { untracked: !output && !everything });
}

function noteMissingRecords(items: Assessed[], { untracked }: { untracked: boolean }): void {
  const reasons = (...causes: string[]): string[] => [
    ...new Set(
      items.flatMap(({ missingRecord }) =>
        missingRecord && causes.includes(missingRecord.cause) ? missingRecord.why : [],
      ),
    ),
  ];
  const [first, another] = untracked ? reasons("untracked") : [];
  const noSidecar = another ? "no sidecar tracks some of these" : first;
  const all = [...reasons("hidden", "unreadable").slice(0, MAX_NOTES), ...(noSidecar ? [noSidecar] : [])];
  noteClauses(all.map((why) => `${why}, so this is what the object alone shows`));
}

function hasSidecar({ tracker, object }: Assessed): boolean {
  return tracker !== undefined || readStamp(object) !== undefined;
}
