// What `ClusterWatch` knows of one target, and what follows from that alone.
import { isAlive } from "../../lib/api/lease.ts";
import { objectKey } from "../../lib/json/object.ts";
import type { KubeError } from "../../lib/kube/errors.ts";
import { operatorId, type Tracker } from "../../lib/status/facts.ts";
import { serverNow } from "../kubectl/clock.ts";
import { errorOf, notFound, type TargetError } from "../kubectl/selection.ts";
import type { WatchTarget } from "./follow.ts";
import type { Join } from "./join.ts";

export type Watch = {
  index: number;
  target: WatchTarget;
  isDescendant?: boolean;
  /** One for each operator that tracks the objects. None until they have been listed. */
  joins: Join[];
  stop?: AbortController;
  /** The keys under which each object was last delivered, by its `objectKey`. */
  delivered: Map<string, string[]>;
  /** The objects of which time alone may change the assessment, as when a window opens or a restart grows old. */
  aging: Set<string>;
  /** Why the objects could not be listed, or cannot be watched just now. */
  error?: KubeError;
  /** The `summaryOf` the Leases by which the objects were assessed. */
  leases?: string;
};

export function newWatch(index: number, target: WatchTarget, isDescendant?: boolean): Watch {
  return { index, target, isDescendant, joins: [], delivered: new Map(), aging: new Set() };
}

export function errorsOf({ target, error }: Watch): TargetError[] {
  return error ? [errorOf(target, error)] : [];
}

export function missing({ target, joins, delivered }: Watch): TargetError[] {
  // With -f and -l, a named object may simply not match.
  if (target.selector) return [];
  return [...(target.names ?? (target.name ? [target.name] : []))]
    .filter((name) => {
      const key = objectKey({ namespace: target.namespace, name });
      return !delivered.has(key) && !joins.some(({ objects }) => objects.has(key));
    })
    .map((name) => errorOf(target, notFound({ ...target, name })));
}

/** Which operators track the objects, and at which version. When that changes, the watches start again. */
export function membership(trackers: Tracker[]): string {
  return trackers.map(({ operator, kind }) => `${operatorId(operator)} ${kind.type.version}`).join();
}

/** The parts of the Leases that every assessment depends on. When they change, all objects are assessed again. */
export function summaryOf(trackers: Tracker[]): string {
  return JSON.stringify(
    trackers.map(({ operator, kind }) => [
      isAlive(operator, serverNow()),
      operator.lastCallAt !== undefined,
      operator.problems.length > 0,
      operator.selector,
      kind.rules,
    ]),
  );
}
