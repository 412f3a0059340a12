import { stringifyJson } from "../../lib/json/json.ts";
import { pause } from "../../lib/kube/deadline.ts";
import { findEverything } from "../cluster/everything.ts";
import { watchesFor } from "../cluster/follow.ts";
import { outliner } from "../cluster/outlines.ts";
import { ClusterReader } from "../cluster/reader.ts";
import { isUnasked, namesNothing, selectTargets, spansNamespaces } from "../cluster/select.ts";
import { forbiddenLine } from "../cluster/unread.ts";
import { ClusterWatch } from "../cluster/watch.ts";
import { serverNow } from "../kubectl/clock.ts";
import type { InspectFlags } from "../kubectl/common-flags.ts";
import { reportError, UsageError } from "../kubectl/exit.ts";
import type { TargetError } from "../kubectl/selection.ts";
import type { Session } from "../kubectl/session.ts";
import { rolloutItems } from "../render/rollouts.ts";
import { Causes } from "./causes.ts";
import { Coverage } from "./coverage.ts";
import type { View } from "./listener.ts";
import { Printer } from "./printer.ts";

type WatchFlags = InspectFlags & { summary?: number; plain?: boolean; problems?: boolean };

const ROLLOUTS_EVERY_MS = 1000;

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
      const forbidden = coverage && forbiddenLine(errors);
      if (forbidden) view.note(forbidden);
      await coverage?.showUnread(view);
      view.ready(coverage ? [] : errors);
      await Promise.all([coverage?.keepUp(view, stop.signal), followRollouts(cluster, view, stop.signal)]);
    };
    const { rows } = new Causes(cluster, view, {
      ...flags,
      everything: everything !== undefined,
      isAsked: (row) =>
        coverage ? coverage.everything.shows(row, serverNow()) : !isUnasked(row, args, flags),
      ready,
      signal: stop.signal,
    });
    await cluster.run(targets, rows, stop.signal).finally(() => stop.abort());
  };
  const terminal = process.stdout.isTTY && process.stdin.isTTY && process.env.TERM !== "dumb";
  if (!terminal || flags.plain || flags.output) {
    const json = flags.output === "json";
    return run(new Printer({ json, namespaces: spansNamespaces(targets), problems: flags.problems }));
  }
  const { showLive } = await import("./view/show.ts");
  await showLive({ cluster, targets, everything: everything !== undefined, run, quit: () => stop.abort() });
}

/** It asks the server nothing: `cluster` polls the Leases. */
async function followRollouts(cluster: ClusterWatch, view: View, signal: AbortSignal): Promise<void> {
  for (let shown = "[]"; !signal.aborted; await pause(ROLLOUTS_EVERY_MS, signal)) {
    const trackers = await Promise.all(
      cluster.listed.map((target) => cluster.reader.sidecars.trackersOf(target)),
    );
    const items = rolloutItems(trackers.flat(), serverNow());
    if (stringifyJson(items) !== shown) view.rollouts(items);
    shown = stringifyJson(items);
  }
}
