// What `begin` and `finish` share.
import type { SubjectName } from "../../lib/api/names.ts";
import type { Planner } from "../../lib/plan/planner.ts";
import type { ClusterApi } from "../context.ts";
import type { LocalReplica } from "../local-replica.ts";
import type { Store } from "../store/store.ts";
import type { WatchedKind } from "../watch/kind.ts";
import type { RecordClient } from "../watch/records.ts";
import { Refusal } from "./refusal.ts";

export type CallDeps = {
  client: ClusterApi;
  store: Store;
  records: RecordClient;
  local: LocalReplica;
  planner: Planner;
};

/** The object that a call is about. */
export type CallTarget = {
  kind: WatchedKind;
  /** The name of its record. */
  key: string;
  subject: SubjectName;
  /** The watches of both the object and its record are healthy. */
  watched: boolean;
};

/** How often a call tries its compare-and-swap. Only another replica's write makes a try fail. */
export const MAX_ROUNDS = 5;

export function contended(target: CallTarget): Refusal {
  return new Refusal(
    "unavailable",
    `another replica keeps writing the record of ${describe(target)}; check that the operator elects a leader`,
  );
}

export function describe({ subject: { kind, namespace, name } }: CallTarget): string {
  return `${kind} ${namespace ? `${namespace}/` : ""}${name}`;
}
