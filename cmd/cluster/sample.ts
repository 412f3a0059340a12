import { pause } from "../../lib/kube/deadline.ts";
import type { KubeError } from "../../lib/kube/errors.ts";
import { Activity, type Busy } from "../../lib/loops/activity.ts";
import { MIN_RUN_MS } from "../../lib/loops/write-run.ts";
import type { MaskOptions } from "../../lib/masker/masker.ts";
import { secretPathsOf } from "../../lib/masker/schema.ts";
import { serverNow } from "../kubectl/clock.ts";
import { errorOf, type Target, type TargetError } from "../kubectl/selection.ts";
import { note } from "../output/print.ts";
import { type Follower, follow, watchesFor } from "./follow.ts";
import { concernsOneRead } from "./operators.ts";
import type { ClusterReader } from "./reader.ts";

export type SampleOptions = MaskOptions & {
  durationMs: number;
  /** With this, a target that cannot be listed is left out, and is no error. */
  onUnread?(error: TargetError): void;
};

type Sample = {
  /** Busiest first, with the last two values of each path as JSON text. */
  busy: Busy[];
  objects: number;
  writes: number;
};

const MAX_NAMED = 50;

/** Watches the targets for a while and finds their loops and fights, as a sidecar would. The time runs from the end of the lists. */
export async function sampleActivity(
  reader: ClusterReader,
  targets: Target[],
  { durationMs, showSecrets, onUnread }: SampleOptions,
): Promise<Sample> {
  const client = await reader.session.client();
  if (process.stderr.isTTY) note(`Watching for ${durationMs / 1000}s…`);
  const minRunMs = Math.min(MIN_RUN_MS, durationMs / 2);
  const activity = new Activity({ values: true, showSecrets, minRunMs, limit: MAX_NAMED });
  const outages = new Map<Target, KubeError | undefined>();
  const counts = { objects: 0, writes: 0 };
  const stop = new AbortController();

  const sample = async (target: Target): Promise<void> => {
    const trackers = await reader.sidecars.trackers(target.type);
    const secretPaths = showSecrets ? [] : secretPathsOf(await reader.schema(target.type));
    const redact = [...trackers.flatMap(({ kind }) => kind.rules.view.redact), ...secretPaths];
    let listed = false;
    const follower: Follower = {
      changed(object, gone) {
        if (gone) return activity.forget(object);
        counts[listed ? "writes" : "objects"]++;
        activity.observe(object, serverNow(), redact);
      },
      interrupted: (error) => void outages.set(target, error),
      failed: (error) =>
        onUnread && concernsOneRead(error) ? onUnread(errorOf(target, error)) : stop.abort(error),
    };
    await follow(client, target, follower, stop.signal);
    listed = true;
  };

  try {
    await Promise.all(watchesFor(targets).map(sample));
    await pause(durationMs, stop.signal);
    stop.signal.throwIfAborted();
  } finally {
    stop.abort();
  }
  // Silence from a broken watch is no sign of a quiet object.
  const outage = [...outages.values()].find(Boolean);
  if (outage) throw outage;
  return { busy: activity.busiest(serverNow()), ...counts };
}
