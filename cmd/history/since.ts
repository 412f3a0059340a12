import type { RecentChange } from "../../lib/history/recent.ts";
import { formatTime } from "../../lib/json/object.ts";
import { shortRevision } from "../../lib/status/sources/source.ts";
import { ago, listed } from "../../lib/text/words.ts";
import { serverNow } from "../kubectl/clock.ts";
import type { InspectFlags } from "../kubectl/common-flags.ts";
import type { Session } from "../kubectl/session.ts";
import { isData, note, noteClauses, print, printData } from "../output/print.ts";
import { type Cell, table } from "../output/table.ts";
import { timestamp } from "../render/diff.ts";
import { spansNamespaces } from "../render/sections.ts";
import { heading, identity, operatorOf } from "../render/status.ts";
import { authorText, changeLines, outcomeCell, rowItem } from "./print.ts";
import { type Recent, readRecent } from "./read-recent.ts";
import { sourceRevisionItems } from "./source-revisions.ts";

/** One timeline of many objects, newest first. */
export async function showRecent(
  session: Session,
  args: string[],
  flags: InspectFlags,
  periodMs: number,
): Promise<void> {
  const { changes, unread } = await readRecent(session, args, flags, periodMs);
  const now = serverNow();
  const { output } = flags;
  if (isData(output)) await printData({ items: changes.map(recentItem), unread }, output);
  else if (changes.length === 0) {
    const where = unread.length > 0 ? " in what could be read" : "";
    note(`No changes since ${formatTime(now - periodMs)}${where}.`);
  } else {
    const namespaces = flags.allNamespaces || spansNamespaces(changes.map(({ subject }) => subject));
    const rows = changes.flatMap(({ subject, change }): Cell[][] => {
      const { by, outcome, lines } = describe(change, output === "wide");
      const where = namespaces ? (subject.object.metadata.namespace ?? "-") : "";
      const cells = [ago(change.at, now), where, heading(subject), by, outcome];
      return lines.map((line, index) => [...cells.map((cell) => (index === 0 ? cell : "")), line]);
    });
    print(table([["WHEN", namespaces ? "NAMESPACE" : "", "OBJECT", "BY", "OUTCOME", "CHANGE"], ...rows]));
  }
  noteClauses(unread);
}

function describe(change: RecentChange, wide: boolean): { by: string; outcome: Cell; lines: string[] } {
  if (change.source === "flux") {
    const { revision, outcome, reason } = change.revision;
    const lines = [
      `revision ${wide ? revision : shortRevision(revision)}`,
      ...(reason ? [`(${reason})`] : []),
    ];
    return { by: "Flux", outcome: outcomeCell({ outcome, failures: 0 }), lines };
  }
  if (change.source === "managedFields") {
    const { managers, isCreation, fields } = change;
    const written = `(wrote ${fields.length > 1 ? "some of " : ""}${listed(fields, wide ? fields.length : 3)})`;
    return { by: managers.join(", ") || "-", outcome: "-", lines: [isCreation ? "(created)" : written] };
  }
  return {
    by: authorText(change.row, wide),
    outcome: outcomeCell(change.row),
    lines: changeLines(change.row, wide),
  };
}

function recentItem({ subject, change }: Recent["changes"][number]): object {
  const { source, at, managers } = change;
  const details =
    change.source === "flux"
      ? sourceRevisionItems([change.revision])[0]
      : change.source === "managedFields"
        ? { created: change.isCreation, fields: change.fields }
        : rowItem(change.row);
  return {
    ...identity(subject),
    operator: operatorOf(subject) ?? null,
    source,
    time: timestamp(at),
    managers,
    ...details,
  };
}
