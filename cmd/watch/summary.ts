import pLimit from "p-limit";
import { type Busy, looksLike } from "../../lib/loops/activity.ts";
import { counted } from "../../lib/text/words.ts";
import type { Everything } from "../cluster/everything.ts";
import type { ClusterReader } from "../cluster/reader.ts";
import { sampleActivity } from "../cluster/sample.ts";
import { spansNamespaces } from "../cluster/select.ts";
import { forbiddenLine, unreadRows } from "../cluster/unread.ts";
import { serverNow } from "../kubectl/clock.ts";
import type { InspectFlags } from "../kubectl/common-flags.ts";
import { reportError } from "../kubectl/exit.ts";
import { type Target, type TargetError, tryFetchTarget } from "../kubectl/selection.ts";
import { note, print, printData } from "../output/print.ts";
import { cut, table } from "../output/table.ts";
import { whyText } from "../render/status.ts";

const VALUE_LIMIT = 30;
// Enough to hide the latency of a long `-f` list, and few enough for the server's fairness queues.
const CONCURRENT_READS = 8;

export async function showSummary(
  reader: ClusterReader,
  targets: Target[],
  flags: InspectFlags & { durationMs: number; everything?: Everything },
): Promise<void> {
  // A mistyped name would otherwise pass for a quiet object.
  const named = targets.filter(({ name }) => name);
  const fetched = await pLimit(CONCURRENT_READS).map(named, (target) =>
    tryFetchTarget(reader.session, target),
  );
  const errors = fetched.flatMap((each) => each.errors);
  errors.forEach(reportError);
  if (errors.length === targets.length) return;

  const seconds = `${flags.durationMs / 1000}s`;
  const unread: TargetError[] = [];
  const onUnread = flags.everything && ((error: TargetError) => void unread.push(error));
  const { busy, objects, writes } = await sampleActivity(reader, targets, { ...flags, onUnread });
  const forbidden = forbiddenLine(unread);
  if (forbidden) note(forbidden);
  for (const row of await unreadRows(reader, unread, flags.everything?.broken))
    note(`warning: ${whyText(row, serverNow())}`);
  if (flags.output) return printData({ items: busy.map(summaryItem) }, "json");
  if (busy.length > 0) return print(summaryLines(busy, spansNamespaces(targets)));
  note(`No loop or fight: ${counted(writes, "write")} to ${counted(objects, "object")} in ${seconds}.`);
}

function summaryLines(busy: Busy[], namespaces: boolean): string[] {
  const kinds = new Set(busy.map(({ kind }) => kind)).size > 1;
  const rows = busy.map((each) => {
    const { pattern, path } = looksLike(each);
    const name = [namespaces && each.namespace, kinds && each.kind.toLowerCase(), each.name];
    // Two masked values are one.
    const values = pattern === "a fight" && path?.values?.length === 2 ? path.values : [];
    const between = values.map((value) => cut(value, VALUE_LIMIT)).join(" ⇄ ");
    return [
      name.filter(Boolean).join("/"),
      each.writesPerSecond.toFixed(1),
      path?.path ?? "-",
      path?.writers.join(", ") || "-",
      between ? `${pattern}: ${between}` : pattern,
    ];
  });
  return table([["NAME", "WRITES/S", "PATH", "WRITERS", "LOOKS LIKE"], ...rows]);
}

function summaryItem(busy: Busy): object {
  const { apiVersion, kind, namespace = null, name, writesPerSecond, paths } = busy;
  return { apiVersion, kind, namespace, name, writesPerSecond, looksLike: looksLike(busy).pattern, paths };
}
