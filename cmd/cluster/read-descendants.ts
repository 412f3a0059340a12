// Kubernetes cannot list by owner, so the lists of an object's descendants are mostly of its neighbours, or empty.

import pLimit, { type LimitFunction } from "p-limit";
import type { KubeObject } from "../../lib/json/object.ts";
import { resourceName } from "../../lib/kube/resource.ts";
import type { MaskOptions } from "../../lib/masker/masker.ts";
import type { Assessed } from "../../lib/status/assess.ts";
import { knownChildKinds } from "../../lib/status/children.ts";
import type { Target } from "../kubectl/selection.ts";
import { noteClauses } from "../output/print.ts";
import { descendantTargets } from "./descendants.ts";
import { Lineage } from "./lineage.ts";
import { outliner } from "./outlines.ts";
import { type ClusterReader, CONCURRENT_TARGETS, type Inspection } from "./reader.ts";
import { whyUnread } from "./unread.ts";

/** These are mostly owned by the other kinds, and pods by all. So they are sorted out last, in this order. */
const LAST_KINDS = ["Job", "ReplicaSet", "Pod"];
// One read the owner, and one the Leases.
const OPEN_CONNECTIONS = 2;
const PATIENCE_MS = 10;

/** All that the owners own, at any depth, and a few others that could not be ruled out in time. */
export async function readDescendants(
  reader: ClusterReader,
  owners: KubeObject[],
  masking: MaskOptions,
): Promise<Assessed[]> {
  const catalog = await (await reader.session.discovery()).all();
  const parts = await inspectAll(reader, owners, descendantTargets(owners, catalog), masking);
  const errors = parts.flatMap((part) => part.errors);
  if (errors.length > 0) {
    // A type that was only a guess is worth no note if it is forbidden, or is gone since the catalogue was cached.
    const known = descendantTargets(owners.filter(knownChildKinds), catalog).map(({ type }) =>
      resourceName(type),
    );
    noteClauses(
      errors
        .filter(
          ({ status, target }) => known.includes(resourceName(target.type)) || ![403, 404].includes(status),
        )
        .map((error) => `${whyUnread(error)}, so their health is left out`),
    );
  }
  return parts.flatMap(({ found }) => found);
}

/** In the order of the targets. A list waits only for those that were queued before it. */
function inspectAll(
  reader: ClusterReader,
  owners: KubeObject[],
  targets: Target[],
  masking: MaskOptions,
): Promise<Inspection[]> {
  const rank = ({ type }: Target): number => LAST_KINDS.indexOf(type.kind);
  const lineage = new Lineage(owners);
  const outline = outliner({ ...masking, hashes: false });
  const limit = onOpenConnections();
  const started = new Map<Target, Promise<Inspection>>();
  for (const target of targets.toSorted((a, b) => rank(a) - rank(b))) {
    const earlier = [...started].flatMap(([other, read]) => (rank(other) < rank(target) ? read : []));
    const unread = targets.filter((other) => rank(other) >= rank(target)).map(({ type }) => type.kind);
    const only = async (objects: KubeObject[]): Promise<KubeObject[]> => {
      await Promise.all(earlier);
      return objects.filter((object) => lineage.admit(object, unread));
    };
    started.set(
      target,
      limit(() => reader.inspect([target], outline, only)),
    );
  }
  return Promise.all(targets.flatMap((target) => started.get(target) ?? []));
}

/** A near server answers a short list sooner than it shakes hands. A far or slow one soon gets all the lists at once. */
function onOpenConnections(): <Result>(read: () => Promise<Result>) => Promise<Result> {
  const limit: LimitFunction = pLimit(OPEN_CONNECTIONS);
  const impatience = setTimeout(() => {
    limit.concurrency = CONCURRENT_TARGETS;
  }, PATIENCE_MS).unref();
  return (read) => limit(read).finally(() => impatience.refresh());
}
