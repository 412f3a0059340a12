import { equalJson } from "../spec/json.ts";
import type { ObjectMeta } from "../spec/object.ts";
import { viewOf } from "../spec/view.ts";
import { type Observed, triggerOf } from "./observe.ts";

/** Whether the caller's copy differs from the observed object in anything that a plan rests on. */
export function isStale(caller: ObjectMeta, { subject, snapshot, ...observed }: Observed): boolean {
  const sameVersion =
    snapshot.generation === undefined
      ? caller.resourceVersion === observed.resourceVersion
      : caller.generation === snapshot.generation;
  return (
    !sameVersion ||
    caller.uid !== subject.uid ||
    Boolean(caller.deletionTimestamp) !== observed.deleting ||
    triggerOf(caller.annotations) !== observed.trigger ||
    !equalJson(viewOf({ metadata: caller }, snapshot.rules).view.metadata, snapshot.view.metadata)
  );
}
