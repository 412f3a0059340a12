// One pass over a namespace or a cluster, for `status` and `explain` with no argument.

import { type ResourceType, resourceName } from "../../lib/kube/resource.ts";
import type { Assessed } from "../../lib/status/assess.ts";
import { OwnerTree } from "../../lib/status/owner-tree.ts";
import { serverNow } from "../kubectl/clock.ts";
import type { InspectFlags } from "../kubectl/common-flags.ts";
import { note } from "../output/print.ts";
import { findEverything } from "./everything.ts";
import { keepHeapSmall } from "./heap.ts";
import { outliner, withWhole } from "./outlines.ts";
import type { ClusterReader } from "./reader.ts";
import { forbiddenLine, unreadKey, unreadRows } from "./unread.ts";

export type Survey = {
  /** Every object that was listed. Those that are fine are outlines. */
  items: Assessed[];
  /** What `status` shows: owners that stand for their children, and `unread`. Those that need attention are whole. */
  rows: Assessed[];
  /** A row for each type that could not be read for a fault. */
  unread: Assessed[];
  /** Whether all of the type's objects in the namespace, or with -A in the cluster, are among `items`. */
  listed(type: Pick<ResourceType, "group" | "plural">): boolean;
};

/** It notes the types that may not be listed, and throws only if none can be. */
export async function survey(
  reader: ClusterReader,
  flags: InspectFlags,
  { hashes = false } = {},
): Promise<Survey> {
  const { targets, broken, shows } = await findEverything(reader, flags);
  const { found: items, errors } = await reader.inspect(targets, outliner({ ...flags, hashes }));
  await reader.sidecars.warnOfUnreadableLeases();
  if (errors.length === targets.length) throw errors[0];
  const forbidden = forbiddenLine(errors);
  if (forbidden) note(forbidden);

  keepHeapSmall("pass");
  const tree = new OwnerTree<Assessed>();
  for (const item of items) tree.add(item);
  const now = serverNow();
  const roots = items
    .filter((item) => tree.rootOf(item) === item)
    .map((item) => {
      keepHeapSmall("folded");
      return tree.folded(item, now);
    })
    .filter((item) => shows(item, now));
  const [rows, unread] = await Promise.all([withWhole(reader, roots), unreadRows(reader, errors, broken)]);
  const replaced = new Set(unread.map(unreadKey));
  const read = targets.filter(
    (target) => !target.selector && !errors.some((error) => error.target === target),
  );
  const names = new Set(read.map(({ type }) => resourceName(type)));
  return {
    items,
    rows: [...unread, ...rows.filter((row) => !replaced.has(unreadKey(row)))],
    unread,
    listed: (type) => names.has(resourceName(type)),
  };
}
