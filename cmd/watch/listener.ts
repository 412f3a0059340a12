import type { KubeError } from "../../lib/kube/errors.ts";
import type { WatchListener } from "../cluster/watch.ts";
import type { RolloutItem } from "../render/rollouts.ts";

/** What draws or prints the rows. */
export type View = Omit<WatchListener, "ready"> & {
  ready(errors: KubeError[]): void;
  /** A sentence on what the rows leave out. The same one may come again. */
  note(text: string): void;
  /** Whenever they change. None means that they are through. */
  rollouts(items: RolloutItem[]): void;
};
