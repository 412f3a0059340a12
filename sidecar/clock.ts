import type { KubeClient } from "../lib/kube/client.ts";
import { pause } from "../lib/kube/deadline.ts";

/** The sidecar's only source of time, so that a test can supply its own. */
export type Clock = {
  /** Milliseconds since 1970, for times that are stored or shared. It can step, so measure no interval with it. */
  now(): number;
  /** Milliseconds since the process started. It never steps. */
  elapsed(): number;
  /** Resolves after the delay, or at once when the signal aborts. */
  sleep(ms: number, signal: AbortSignal): Promise<void>;
};

/** Replicas and the plugin compare times, so all take them from the API server, whatever their own clocks say. */
export function clusterClock(client: Pick<KubeClient, "serverNow">): Clock {
  return { now: () => client.serverNow(), elapsed: () => performance.now(), sleep: pause };
}
