import type { Logger } from "pino";
import type { Activity } from "../lib/status/loops/activity.ts";
import type { KubeClient } from "../lib/kube/client.ts";
import type { LeaseKeeper } from "./controllers/lease.ts";
import type { Config } from "./config.ts";
import type { Metrics } from "./metrics.ts";
import type { Problems } from "./problems.ts";

/** What lasts as long as the process. Whatever depends on the SQLite file belongs to the `Engine`. */
export type Context = {
  config: Config;
  /** Its `namespace` is where the records are. */
  client: KubeClient;
  replica: string;
  log: Logger;
  problems: Problems;
  metrics: Metrics;
  activity: Activity;
  lease: LeaseKeeper;
};
