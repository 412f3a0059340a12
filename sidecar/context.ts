import type { Logger } from "pino";
import type { KubeClient } from "../lib/kube/client.ts";
import type { Activity } from "../lib/loops/activity.ts";
import type { Clock } from "./clock.ts";
import type { Config } from "./config.ts";
import type { Metrics } from "./metrics.ts";
import type { Problems } from "./problems.ts";

/** What lasts as long as the process. Whatever depends on the SQLite file belongs to the `Engine`. */
export type Context = {
  config: Config;
  /** Its `namespace` is where the records are. */
  client: KubeClient;
  clock: Clock;
  replica: string;
  log: Logger;
  problems: Problems;
  metrics: Metrics;
  activity: Activity;
  lease: LeaseState;
};

/** What the rest of the sidecar asks of the Lease. */
export type LeaseState = {
  readonly held: boolean;
  /** Whether the operator has called any replica. */
  readonly called: boolean;
  noteCall(): void;
  noteTracked(kind: string): void;
  trackedSince(kind: string): number;
  /** Whether that replica shut down cleanly, with none of its work on this object still running. */
  hasStopped(replica: string, uid: string): boolean;
};

/** All the I/O of calls and controllers, besides SQLite and the clock. The model test supplies its own. */
export type ClusterApi = Pick<KubeClient, "get" | "create" | "replace" | "patch" | "delete">;
