import { needsAttention } from "../../lib/status/attention.ts";
import { findEverything } from "../cluster/everything.ts";
import { watchesFor } from "../cluster/follow.ts";
import { outliner, withWhole } from "../cluster/outlines.ts";
import { ClusterReader } from "../cluster/reader.ts";
import { Rows } from "../cluster/rows.ts";
import { isUnasked, namesNothing, selectTargets, spansNamespaces } from "../cluster/select.ts";
import { forbiddenLine } from "../cluster/unread.ts";
import { ClusterWatch } from "../cluster/watch.ts";
import { serverNow } from "../kubectl/clock.ts";
import type { InspectFlags } from "../kubectl/common-flags.ts";
import { reportError, UsageError } from "../kubectl/exit.ts";
import type { TargetError } from "../kubectl/selection.ts";
import type { Session } from "../kubectl/session.ts";
import { Causes, type View } from "./causes.ts";
import { Coverage } from "./coverage.ts";
import { Printer } from "./printer.ts";

type WatchFlags = InspectFlags & { summary?: number; plain?: boolean; problems?: boolean };

const REFRESH_MS = 30_000;

export async function watch(session: Session, args: string[], flags: WatchFlags): Promise<void> {
  if (flags.summary !== undefined && flags.summary < 1000) {
    throw new UsageError("--summary: it takes at least 1s to see a loop");
  }
  const keep = outliner({ ...flags, hashes: flags.output === "json" });
  const reader = new ClusterReader(session, { ...flags, keep });
  const everything =
    namesNothing(args, flags) && !flags.operator ? await findEverything(reader, flags) : undefined;
  const targets = everything?.targets ?? (await selectTargets(reader, args, flags));
  if (targets.length === 0) throw new Error("no sidecar tracks this namespace: name a type, or give -A");
  if (flags.summary !== undefined) {
    const { showSummary } = await import("./summary.ts");
    return showSummary(reader, targets, { ...flags, durationMs: flags.summary, everything });
  }

  const cluster = new ClusterWatch(reader, { descendants: !everything });
  const coverage = everything && new Coverage(cluster, everything, flags);
  const stop = new AbortController();
  const run = async (view: View): Promise<void> => {
    const ready = async (errors: TargetError[]): Promise<void> => {
      const unread = new Set(errors.map(({ target }) => target));
      if (rows.items.length === 0 && unread.size >= watchesFor(targets).length) {
        errors.slice(0, everything ? 1 : undefined).forEach(reportError);
        return stop.abort();
      }
      if (!coverage) return view.ready(errors);
      await coverage.showUnread(view);
      view.ready([], forbiddenLine(errors));
      await coverage.keepUp(view, stop.signal);
    };
    const causes = new Causes(view, { ready, complete: (some) => withWhole(reader, some) });
    const rows = new Rows(causes, {
      rootsOnly: everything !== undefined,
      shows(row) {
        const asked = coverage ? coverage.everything.shows(row, serverNow()) : !isUnasked(row, args, flags);
        return asked && (!flags.problems || needsAttention(row.assessment, serverNow()));
      },
    });
    const timer = setInterval(() => rows.refresh(), REFRESH_MS);
    await cluster.run(targets, rows, stop.signal).finally(() => {
      clearInterval(timer);
      stop.abort();
    });
  };
  const terminal = process.stdout.isTTY && process.stdin.isTTY && process.env.TERM !== "dumb";
  if (!terminal || flags.plain || flags.output) {
    const json = flags.output === "json";
    return run(new Printer({ json, namespaces: spansNamespaces(targets), problems: flags.problems }));
  }
  const { showLive } = await import("./view/show.ts");
  await showLive({ cluster, targets, everything: everything !== undefined, run, quit: () => stop.abort() });
}
