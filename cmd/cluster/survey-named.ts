// The survey of what a command line names, in the cluster or in files.

import type { SavedObjects } from "../../lib/explain/causes/saved.ts";
import type { MaskOptions } from "../../lib/masker/masker.ts";
import { type Assessed, assess } from "../../lib/status/assess.ts";
import { OwnerTree } from "../../lib/status/owner-tree.ts";
import { readSources } from "../../lib/status/sources/read.ts";
import { serverNow } from "../kubectl/clock.ts";
import type { InspectFlags } from "../kubectl/common-flags.ts";
import type { Session } from "../kubectl/session.ts";
import type { RecordOptions } from "./join.ts";
import { type Loaded, load } from "./load.ts";
import { outliner, withWhole } from "./outlines.ts";
import { readDescendants } from "./read-descendants.ts";
import type { Survey } from "./survey.ts";
import { unreadRows } from "./unread.ts";

/** Each object that is named has a row that stands for its descendants. `items` are those objects and descendants. */
export async function surveyNamed(
  session: Session,
  args: string[],
  flags: InspectFlags & RecordOptions & { problems?: boolean },
): Promise<Survey & Omit<Loaded, "found">> {
  // Without --problems every object has a row, and memory grows with the answer.
  const options = { ...flags, keep: flags.problems ? outliner({ ...flags, hashes: false }) : undefined };
  const { found: owners, ...loaded } = await load(session, args, options);
  const { reader, saved } = loaded;
  const unread = reader && flags.problems ? await unreadRows(reader, reader.errors) : [];
  const others = reader
    ? await readDescendants(
        reader,
        owners.map(({ object }) => object),
        flags,
      )
    : saved
      ? await savedDescendants(saved, owners, flags)
      : [];

  const tree = new OwnerTree<Assessed>();
  const named = new Set(owners.map(({ object }) => object.metadata.uid).filter(Boolean));
  for (const item of [...others.filter(({ object }) => !named.has(object.metadata.uid)), ...owners])
    tree.add(item);
  const items = new Set(owners);
  for (const item of items) for (const child of tree.childrenOf(item)) items.add(child);
  // An owner of one that is named is no part of what that one stands for.
  for (const item of others) if (!items.has(item)) tree.remove(item);

  const now = serverNow();
  // Files with no argument are like a namespace with none, where only owners have a row.
  const rootsOnly = saved && args.length === 0;
  const folded = owners
    .filter((owner) => !rootsOnly || tree.rootOf(owner) === owner)
    .map((owner) => tree.folded(owner, now));
  const rows = [...unread, ...(reader ? await withWhole(reader, folded) : folded)];
  return { ...loaded, items: [...items], rows, unread, listed: () => false };
}

async function savedDescendants(
  saved: SavedObjects,
  owners: Assessed[],
  masking: MaskOptions,
): Promise<Assessed[]> {
  const named = new Set(owners.map(({ object }) => object));
  const objects = saved.objects.filter((object) => object.metadata.ownerReferences && !named.has(object));
  const sources = await readSources(objects, (references) => saved.get(references));
  const now = serverNow();
  return objects.map((object, index) => assess({ object, source: sources[index] }, now, masking));
}
