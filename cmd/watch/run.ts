import { needsAttention } from "../../lib/status/attention.ts";
import { findEverything } from "../cluster/everything.ts";
import { watchesFor } from "../cluster/follow.ts";
import { ClusterReader } from "../cluster/reader.ts";
import { isUnasked, namesNothing, selectTargets, spansNamespaces } from "../cluster/select.ts";
import { ClusterWatch } from "../cluster/watch.ts";
import { serverNow } from "../kubectl/clock.ts";
import type { InspectFlags } from "../kubectl/common-flags.ts";
import { reportError, UsageError } from "../kubectl/exit.ts";
import type { Session } from "../kubectl/session.ts";
import { Printer } from "./printer.ts";
import { type RowListener, Rows } from "./rows.ts";

type WatchFlags = InspectFlags & { summary?: number; plain?: boolean; problems?: boolean };

const REFRESH_MS = 30_000;

export async function watch(session: Session, args: string[], flags: WatchFlags): Promise<void> {
  if (flags.summary !== undefined && flags.summary < 1000) {
    throw new UsageError("--summary: it takes at least 1s to see a loop");
  }
  const reader = new ClusterReader(session, flags);
  const everything =
    namesNothing(args, flags) && !flags.operator ? await findEverything(reader, flags) : undefined;
  const targets = everything?.targets ?? (await selectTargets(reader, args, flags));
  if (targets.length === 0) throw new Error("no sidecar tracks this namespace: name a type, or give -A");
  if (flags.summary !== undefined) {
    const { showSummary } = await import("./summary.ts");
    return showSummary(reader, targets, { ...flags, durationMs: flags.summary, everything });
  }

  const cluster = new ClusterWatch(reader);
  const stop = new AbortController();
  const run = async (listener: RowListener): Promise<void> => {
    const rows = new Rows(listener, {
      fold: everything !== undefined,
      shows(item) {
        const asked = everything ? everything.shows(item, serverNow()) : !isUnasked(item, args, flags);
        return asked && (!flags.problems || needsAttention(item.assessment, serverNow()));
      },
      ready(errors) {
        const unread = new Set(errors.map(({ target }) => target));
        if (rows.size > 0 || unread.size < watchesFor(targets).length) {
          return everything ? listener.ready([], everything.unread(errors)) : listener.ready(errors);
        }
        errors.slice(0, everything ? 1 : undefined).forEach(reportError);
        stop.abort();
      },
    });
    const timer = setInterval(() => rows.refresh(), REFRESH_MS);
    await cluster.run(targets, rows, stop.signal).finally(() => clearInterval(timer));
  };
  const terminal = process.stdout.isTTY && process.stdin.isTTY && process.env.TERM !== "dumb";
  if (!terminal || flags.plain || flags.output) {
    const json = flags.output === "json";
    return run(new Printer({ json, namespaces: spansNamespaces(targets), problems: flags.problems }));
  }
  const { showLive } = await import("./view/show.ts");
  await showLive({ cluster, targets, everything: everything !== undefined, run, quit: () => stop.abort() });
}
