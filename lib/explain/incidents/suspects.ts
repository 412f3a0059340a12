import { getOrCreate } from "../../json/get-or-create.ts";
import { indexBy } from "../../json/index-by.ts";
import { field } from "../../json/json.ts";
import type { Assessed } from "../../status/assess.ts";
import { needsAttention } from "../../status/attention.ts";
import { restartedLately } from "../../status/containers.ts";
import { groupKind } from "../../status/related.ts";
import { listOf, text } from "../../status/signals.ts";
import { awaitsOperator } from "../causes/controller/links.ts";

/**
 * Whether a row is worth the requests that following it takes: it, or something that it owns, is not plainly well.
 * `broken` are those of the items that are known not to work, whatever their status says.
 */
export function suspectsAmong(
  items: Assessed[],
  broken: Assessed[],
  now: number,
): (row: Assessed) => boolean {
  const isDoubtful = (item: Assessed): boolean => {
    const { state, health, inference } = item.assessment;
    if (item.outline || inference.code === "Final") return false;
    const isUnready = health.health === "Degraded" || health.health === "Progressing";
    return isUnready || (state === "Applying" && health.health === null) || restartedLately(item.object, now);
  };
  const doubtful = [...items.filter(isDoubtful), ...broken];
  const byUid = indexBy(doubtful.length > 0 ? items : [], ({ object }) => object.metadata.uid);
  const marked = new Set(doubtful.map(({ object }) => object));
  // A set's loop also visits what is added during it, so this climbs to the highest owners.
  for (const { metadata } of marked) {
    for (const reference of listOf(field(metadata, "ownerReferences"))) {
      const owner = byUid.get(text(reference, "uid") ?? "");
      if (owner) marked.add(owner.object);
    }
  }
  return (row) =>
    marked.has((byUid.get(row.object.metadata.uid ?? "") ?? row).object) ||
    needsAttention(row.assessment, now);
}

/** Rows that no operator has written a status for, by kind. Many kinds never get one, so one row tells for the rest. */
export function untouchedAmong<Item extends Assessed>(rows: Item[]): Item[][] {
  const byKind = new Map<string, Item[]>();
  for (const row of rows) {
    if (row.assessment.state === "Unknown" && awaitsOperator(row))
      getOrCreate(byKind, groupKind(row.object), () => []).push(row);
  }
  return [...byKind.values()];
}
