import { NEVER } from "../../lib/json/duration.ts";
import type { JsonObject } from "../../lib/json/json.ts";
import { printYaml } from "../../lib/kube/yaml.ts";
import type { KindRules } from "../../lib/rules/rules.ts";

/** The rules in one spelling, so that a new comment or line ending in their file rolls no pod. */
export function printRules(tracked: { rules: KindRules }[]): string {
  return printYaml({ version: 1, kinds: tracked.map(({ rules }) => entryOf(rules)) });
}

function entryOf(rules: KindRules): JsonObject {
  const { resource, view, groups, resyncAfterMs, groupResyncAfterMs, ...others } = rules;
  const printed = Object.entries(groups).map(([name, on]) => {
    const period = groupResyncAfterMs?.[name];
    return [name, period === undefined ? on : { on, resyncAfter: durationOf(period) }];
  });
  return {
    resource,
    ...Object.fromEntries(Object.entries(view).filter(([, items]) => items.length > 0)),
    ...(printed.length > 0 && { groups: Object.fromEntries(printed) }),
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
