import type { ViewRules } from "../../lib/diff/view-rules.ts";
import { CONTAINER_WEIGHT, isTooLarge, MAX_VALUES } from "../../lib/json/json.ts";
import type { KubeObject } from "../../lib/json/object.ts";
import { type Observed, observe, TooDeep } from "../../lib/record/observe.ts";

/** `observe`, which also refuses a view with too many values. As there, a deletion is never refused. */
export function observeWithinLimit(object: KubeObject, rules: ViewRules): Observed {
  const observed = observe(object, rules);
  if (!isTooLarge(observed.snapshot.view)) return observed;
  const { apiVersion, kind, metadata } = object;
  if (observed.deleting) return observe({ apiVersion, kind, metadata }, rules);
  throw new TooDeep(
    `${kind} ${metadata.name} has more than ${MAX_VALUES} values, counting a map or list as ${CONTAINER_WEIGHT}, ` +
      "which is the limit; split it, or ignore its large fields in the rules",
  );
}
