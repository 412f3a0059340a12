import { NEVER } from "../../lib/diff/duration.ts";
import type { JsonObject } from "../../lib/diff/json.ts";
import type { KindRules } from "../../lib/diff/rules.ts";
import { printYaml } from "../../lib/kube/yaml.ts";

/** The rules in one spelling, so that a new comment or line ending in their file rolls no pod. */
export function printRules(tracked: { rules: KindRules }[]): string {
  return printYaml({ version: 1, kinds: tracked.map(({ rules }) => entryOf(rules)) });
}

function entryOf({ resource, view, groups, resyncAfterMs, ...others }: KindRules): JsonObject {
  return {
    resource,
    ...Object.fromEntries(Object.entries(view).filter(([, items]) => items.length > 0)),
    ...(Object.keys(groups).length > 0 && { groups }),
    resyncAfter: durationOf(resyncAfterMs),
    ...others,
  };
}

function durationOf(milliseconds: number): string {
  if (milliseconds === NEVER) return "never";
  const units = Object.entries({ h: 3_600_000, m: 60_000, s: 1000 });
  const [unit, size] = units.find(([, size]) => milliseconds % size === 0) ?? ["ms", 1];
  return `${milliseconds / size}${unit}`;
}
