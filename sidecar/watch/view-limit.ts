import type { Json } from "../../lib/diff/json.ts";
import type { KubeObject } from "../../lib/diff/object.ts";
import type { ViewRules } from "../../lib/diff/rules.ts";
import { type Observed, observe, TooDeep } from "../../lib/record/observe.ts";

/**
 * A call holds several parsed copies of a view, and `{}` takes twenty times as much memory as text. This keeps
 * them within 192Mi. A real spec has a value in every 15 bytes or more, so etcd's own limit comes first.
 */
const MAX_VALUES = 250_000;
const CONTAINER_WEIGHT = 3;

/** `observe`, which also refuses a view with too many values. As there, a deletion is never refused. */
export function observeWithinLimit(object: KubeObject, rules: ViewRules): Observed {
  const observed = observe(object, rules);
  if (weightOf(observed.snapshot.view) <= MAX_VALUES) return observed;
  const { apiVersion, kind, metadata } = object;
  if (observed.deleting) return observe({ apiVersion, kind, metadata }, rules);
  throw new TooDeep(
    `${kind} ${metadata.name} has more than ${MAX_VALUES} values, counting a map or list as ${CONTAINER_WEIGHT}, ` +
      "which is the limit; split it, or ignore its large fields in the rules",
  );
}

function weightOf(value: Json): number {
  if (typeof value !== "object" || value === null) return 1;
  const children = Array.isArray(value) ? value : Object.values(value);
  return children.reduce<number>((sum, child) => sum + weightOf(child), CONTAINER_WEIGHT);
}
