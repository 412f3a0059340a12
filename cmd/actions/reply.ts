// A mutating webhook can drop or alter any part of a write, and the API server still answers 200.

import { contentOf } from "../../lib/diff/content.ts";
import { type Change, diff, type ListKeys } from "../../lib/diff/diff.ts";
import { equalJson, type Json } from "../../lib/json/json.ts";
import type { KubeObject } from "../../lib/json/object.ts";
import { parsePath } from "../../lib/json/path.ts";
import { PathSet } from "../../lib/json/path-set.ts";

type Versions = { before: KubeObject; meant: KubeObject; after: KubeObject };

/** The paths at which the reply is not as meant, and those at which the write took effect. They are not masked. */
export function compareReply(
  { before, meant, after }: Versions,
  listKeys?: ListKeys,
): { missed: string[]; stored: string[] } {
  const fromMeant = (object: KubeObject): Change[] =>
    diff(contentOf(meant), contentOf(object), { listKeys }).filter((change) => !isNothing(change));
  const intended = new Map(fromMeant(before).map((change) => [change.path, change]));
  const places = new PathSet([...intended.keys()].map(parsePath));
  // A default may fill a place that the write leaves empty. Only the old value there shows that it was kept.
  const isDefault = ({ op, path, new: value }: Change): boolean =>
    op === "add" && !equalJson(intended.get(path)?.new, value);
  const missed = fromMeant(after)
    .filter((change) => places.overlaps(parsePath(change.path)) && !isDefault(change) && !isOmitted(change))
    .map(({ path }) => path);
  const overruled = new PathSet(missed.map(parsePath));
  return { missed, stored: [...intended.keys()].filter((path) => !overruled.overlaps(parsePath(path))) };
}

/** Kubernetes' own kinds leave out most fields that are false, zero or empty, as in a Deployment's `paused: false`. */
function isOmitted({ op, old }: Change): boolean {
  return op === "remove" && !old;
}

/** They also store an empty map, an empty list and `null` as it suits them. */
function isNothing({ old, new: value }: Change): boolean {
  const isEmpty = (side: Json | undefined): boolean =>
    side === undefined || (typeof side === "object" && Object.keys(side ?? {}).length === 0);
  return isEmpty(old) && isEmpty(value);
}
