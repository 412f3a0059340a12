import { timelineOf } from "../../lib/history/timeline.ts";
import { templateTimeline } from "../../lib/history/workloads/timeline.ts";
import { parseDuration } from "../../lib/json/duration.ts";
import { getOrCreate } from "../../lib/json/get-or-create.ts";
import { messageOf } from "../../lib/kube/errors.ts";
import { sourceRevisions } from "../../lib/status/sources/history.ts";
import { listed } from "../../lib/text/words.ts";
import { load } from "../cluster/load.ts";
import { namesNothing } from "../cluster/select.ts";
import { serverNow } from "../kubectl/clock.ts";
import type { InspectFlags } from "../kubectl/common-flags.ts";
import { reportError, UsageError } from "../kubectl/exit.ts";
import type { Session } from "../kubectl/session.ts";
import { isData, note, paragraphs, printData } from "../output/print.ts";
import { printSections } from "../render/sections.ts";
import { heading } from "../render/status.ts";
import { keptRevisions } from "./kept.ts";
import { historyItem, historyLines } from "./print.ts";
import { sourceRevisionItems, sourceRevisionLines } from "./source-revisions.ts";

export async function showHistory(
  session: Session,
  args: string[],
  flags: InspectFlags & { since?: string },
): Promise<void> {
  if (flags.since !== undefined) {
    const periodMs = periodOf(flags.since);
    return (await import("./since.ts")).showRecent(session, args, flags, periodMs);
  }
  if (namesNothing(args, flags))
    throw new UsageError("name an object, as in `kubectl reconcile history TYPE/NAME`, or give --since 1h");
  const loaded = await load(session, args, { ...flags, history: true });
  const kept = await keptRevisions(loaded);
  // Saved files hold every kind, and few have a history without a sidecar.
  const found =
    flags.local && args.length === 0 && kept.size > 0
      ? loaded.found.filter((item) => kept.has(item) || sourceRevisions(item).length > 0)
      : loaded.found;
  const unread = new Map<string, string[]>();
  const histories = found.flatMap((item) => {
    const { missingRecord } = item;
    const templates = kept.get(item);
    if (typeof templates === "object")
      return { item, entries: templateTimeline(item, templates), revisions: [] };
    // Flux keeps a short history of its own, which needs no sidecar.
    const revisions = sourceRevisions(item);
    if (missingRecord && missingRecord.cause !== "absent" && revisions.length === 0) {
      getOrCreate(unread, templates ?? missingRecord.why, () => []).push(heading(item));
      return [];
    }
    const entries = timelineOf(item);
    if (entries.length + revisions.length === 0)
      note(`${heading(item)} has no history${missingRecord ? `: ${missingRecord.why}` : ""}.`);
    return { item, entries, revisions };
  });
  for (const [why, names] of unread) {
    reportError(
      new Error(`${listed(names)} ${names.length > 1 ? "have" : "has"} no history to show: ${why}`),
    );
  }
  const { output } = flags;
  if (isData(output)) {
    const items = histories.map(({ item, entries, revisions }) => ({
      ...historyItem(item, entries),
      ...(revisions.length > 0 && { sourceRevisions: sourceRevisionItems(revisions) }),
    }));
    return printData({ items }, output);
  }
  const options = { now: serverNow(), wide: output === "wide" };
  const shown = histories.filter(({ entries, revisions }) => entries.length + revisions.length > 0);
  printSections(
    shown.map(({ item, entries, revisions }) => [
      item,
      paragraphs([
        entries.length > 0 ? historyLines(entries, options) : [],
        sourceRevisionLines(revisions, options),
      ]),
    ]),
    found.length > 1,
  );
}

function periodOf(text: string): number {
  try {
    return parseDuration(text);
  } catch (cause) {
    throw new UsageError(`--since: ${messageOf(cause)}`, { cause });
  }
}
