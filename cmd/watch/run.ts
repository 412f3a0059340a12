import type { KubeError } from "../../lib/kube/errors.ts";
import { watchesFor } from "../cluster/follow.ts";
import { ClusterReader } from "../cluster/reader.ts";
import { isUnasked, selectTargets, spansNamespaces } from "../cluster/select.ts";
import { ClusterWatch, type WatchListener } from "../cluster/watch.ts";
import type { InspectFlags } from "../kubectl/common-flags.ts";
import { reportError, UsageError } from "../kubectl/exit.ts";
import type { Target } from "../kubectl/selection.ts";
import type { Session } from "../kubectl/session.ts";
import { Printer } from "./printer.ts";

export type WatchFlags = InspectFlags & { summary?: number; plain?: boolean };

export async function watch(session: Session, args: string[], flags: WatchFlags): Promise<void> {
  if (flags.summary !== undefined && flags.summary < 1000) {
    throw new UsageError("--summary: it takes at least 1s to see a loop");
  }
  const reader = new ClusterReader(session, flags);
  const targets = await selectTargets(reader, args, flags);
  if (targets.length === 0) throw new Error("no sidecar tracks this namespace: name a type, or give -A");
  if (flags.summary !== undefined) {
    const { showSummary } = await import("./summary.ts");
    return showSummary(session, reader, targets, { ...flags, durationMs: flags.summary });
  }

  const cluster = new ClusterWatch(reader);
  const stop = new AbortController();
  const run = (listener: WatchListener): Promise<void> =>
    cluster.run(targets, asked(listener, { targets, args, flags, stop }), stop.signal);
  const terminal = process.stdout.isTTY && process.stdin.isTTY && process.env.TERM !== "dumb";
  if (!terminal || flags.plain || flags.output) {
    return run(new Printer({ json: flags.output === "json", namespaces: spansNamespaces(targets) }));
  }
  const { showLive } = await import("./view/show.ts");
  await showLive({ session, cluster, targets, run, quit: () => stop.abort() });
}

type Asking = { targets: Target[]; args: string[]; flags: WatchFlags; stop: AbortController };

/** Passes on what the command line asks for, and ends the watch if nothing of that can be followed. */
function asked(listener: WatchListener, { targets, args, flags, stop }: Asking): WatchListener {
  let any = false;
  return {
    changed(item) {
      any = true;
      if (isUnasked(item, args, flags)) listener.deleted(item.key);
      else listener.changed(item);
    },
    deleted: (key) => listener.deleted(key),
    withdrawn: (key) => listener.withdrawn(key),
    interrupted: (error) => listener.interrupted(error),
    ready(errors: KubeError[]) {
      if (any || errors.length < watchesFor(targets).length) return listener.ready(errors);
      errors.forEach(reportError);
      stop.abort();
    },
  };
}
