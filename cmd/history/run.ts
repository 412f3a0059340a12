import { timelineOf } from "../../lib/status/changes/timeline.ts";
import { load, requireSelection } from "../cluster/load.ts";
import { serverNow } from "../kubectl/clock.ts";
import type { InspectFlags } from "../kubectl/common-flags.ts";
import { reportError } from "../kubectl/exit.ts";
import type { Session } from "../kubectl/session.ts";
import { isData, note, printData } from "../output/print.ts";
import { printSections } from "../output/sections.ts";
import { heading } from "../output/status.ts";
import { historyItem, historyLines } from "./print.ts";

export async function showHistory(session: Session, args: string[], flags: InspectFlags): Promise<void> {
  requireSelection("history", args, flags);
  const { found } = await load(session, args, { ...flags, history: true });
  const histories = found.flatMap((item) => {
    const { missingRecord } = item;
    const problem = `${heading(item)} has no history`;
    if (missingRecord && missingRecord.cause !== "absent") {
      reportError(new Error(`${problem} to show: ${missingRecord.why}`));
      return [];
    }
    const entries = timelineOf(item);
    if (entries.length === 0) note(`${problem}${missingRecord ? `: ${missingRecord.why}` : ""}.`);
    return { item, entries };
  });
  const { output } = flags;
  if (isData(output)) {
    return printData({ items: histories.map(({ item, entries }) => historyItem(item, entries)) }, output);
  }
  const options = { now: serverNow(), wide: output === "wide" };
  const shown = histories.filter(({ entries }) => entries.length > 0);
  printSections(
    shown.map(({ item, entries }) => [item, historyLines(entries, options)]),
    found.length > 1,
  );
}
