// Reads a namespace for `history --since`: whole objects where they have a history, and only metadata of the rest.

import pLimit from "p-limit";
import { RECORD_TYPE } from "../../lib/api/names.ts";
import { changesSince, mayBeScaledSince, type RecentChange } from "../../lib/history/recent.ts";
import { timelineOf } from "../../lib/history/timeline.ts";
import { workloadKindOf } from "../../lib/history/workloads/kinds.ts";
import { templateTimeline } from "../../lib/history/workloads/timeline.ts";
import { joinApiVersion, type KubeObject } from "../../lib/json/object.ts";
import { toType } from "../../lib/kube/discovery/catalog.ts";
import { preferredVersions } from "../../lib/kube/discovery/type-names.ts";
import { type ResourceType, resourceName } from "../../lib/kube/resource.ts";
import { groupKind } from "../../lib/status/related.ts";
import { sourceRevisions } from "../../lib/status/sources/history.ts";
import { HELM_RELEASE, KUSTOMIZATION } from "../../lib/status/sources/source.ts";
import { listed, objectName } from "../../lib/text/words.ts";
import { type Loaded, load } from "../cluster/load.ts";
import { requireNamespace } from "../cluster/namespace.ts";
import { concernsOneRead } from "../cluster/operators.ts";
import { ClusterReader } from "../cluster/reader.ts";
import { namesNothing } from "../cluster/select.ts";
import { serverNow } from "../kubectl/clock.ts";
import type { InspectFlags } from "../kubectl/common-flags.ts";
import { reportError } from "../kubectl/exit.ts";
import { nameSelector, notFound, resolveTargets, type Target, typeTarget } from "../kubectl/selection.ts";
import type { Session } from "../kubectl/session.ts";
import type { TrackedObject } from "../render/diff.ts";
import { keptRevisions } from "./kept.ts";

export type Recent = {
  changes: { subject: TrackedObject; change: RecentChange }[];
  /** Clauses that say what may be missing. */
  unread: string[];
};

/** Controllers write these all the time, as the effect of other changes. */
const DERIVED = [
  "/Pod",
  "/Event",
  "/Endpoints",
  "apps/ReplicaSet",
  "apps/ControllerRevision",
  "coordination.k8s.io/Lease",
  "discovery.k8s.io/EndpointSlice",
  "events.k8s.io/Event",
  `${RECORD_TYPE.group}/${RECORD_TYPE.kind}`,
];
const CONCURRENT_LISTS = 24;

export async function readRecent(
  session: Session,
  args: string[],
  flags: InspectFlags,
  periodMs: number,
): Promise<Recent> {
  const isEverything = flags.local ? args.length === 0 : namesNothing(args, flags);
  const recent =
    flags.local || flags.operator
      ? await fromLoaded(await load(session, args, { ...flags, history: true }), periodMs)
      : await fromCluster(
          session,
          isEverything ? undefined : await resolveTargets(session, args, flags),
          flags,
          periodMs,
        );
  const isOfNamespace = isEverything && !flags.local && !flags.allNamespaces;
  if (isOfNamespace && recent.changes.length === 0) await requireNamespace(session);
  const changes = recent.changes.filter(({ subject }) => !isEverything || !isDerived(subject.object));
  return { ...recent, changes: changes.sort((a, b) => b.change.at - a.change.at) };
}

async function fromCluster(
  session: Session,
  named: Target[] | undefined,
  flags: InspectFlags,
  periodMs: number,
): Promise<Recent> {
  const reader = new ClusterReader(session, { ...flags, history: true });
  const { targets, broken } = named ? { targets: named, broken: [] } : await everyType(session, flags);
  const { found: operators } = await reader.sidecars.operators;
  const tracked = new Set(operators.flatMap(({ kinds }) => kinds.map(({ type }) => resourceName(type))));
  const isWhole = ({ type }: Target): boolean =>
    tracked.has(resourceName(type)) ||
    workloadKindOf(identityOf(type)) !== undefined ||
    [KUSTOMIZATION, HELM_RELEASE].includes(groupKind(identityOf(type)));

  const failed: ResourceType[] = [];
  const fail = ({ type }: Target, error: Error): void => {
    failed.push(type);
    if (named) reportError(error);
  };
  const [whole, writes] = await Promise.all([
    reader.inspect(targets.filter(isWhole)).then(({ found, errors }) => {
      for (const error of errors) fail(error.target, error);
      return fromLoaded({ reader, found }, periodMs);
    }),
    pLimit(CONCURRENT_LISTS).map(
      targets.filter((target) => !isWhole(target)),
      (target) =>
        fromMetadata(session, target, periodMs).catch((error) => {
          if (!concernsOneRead(error)) throw error;
          fail(target, error);
          return [];
        }),
    ),
  ]);
  await reader.sidecars.warnOfUnreadableLeases();
  const types = [...failed.map(resourceName).sort(), ...broken];
  return {
    changes: [...whole.changes, ...writes.flat()],
    unread: [...(types.length > 0 ? [`could not read ${listed(types, 6)}`] : []), ...whole.unread],
  };
}

async function everyType(
  session: Session,
  flags: InspectFlags,
): Promise<{ targets: Target[]; broken: string[] }> {
  // Not the cached discovery, which would miss a new CRD for hours.
  const { entries, broken } = await (await session.discovery()).refresh();
  // A type that cannot be watched is computed on request, as metrics are.
  const types = preferredVersions(entries).filter(
    (entry) =>
      entry.verbs.includes("watch") &&
      (entry.namespaced || flags.allNamespaces) &&
      !DERIVED.includes(groupKind(identityOf(entry))),
  );
  return {
    targets: await Promise.all(types.map((type) => typeTarget(session, toType(type), flags))),
    broken,
  };
}

async function fromMetadata(session: Session, target: Target, periodMs: number): Promise<Recent["changes"]> {
  const { type, namespace, name, selector } = target;
  const query = {
    namespace,
    labelSelector: selector,
    fieldSelector: nameSelector(target),
    metadataOnly: true,
  };
  const changes: Recent["changes"] = [];
  let isFound = false;
  for await (const { items } of (await session.client()).pages(type, query)) {
    isFound ||= items.length > 0;
    for (const object of items) {
      for (const change of changesSince(serverNow() - periodMs, object))
        changes.push({ subject: { object }, change });
    }
  }
  if (name && !isFound) throw notFound(target);
  return changes;
}

async function fromLoaded(loaded: Omit<Loaded, "targets">, periodMs: number): Promise<Recent> {
  const kept = await keptRevisions(loaded);
  const since = serverNow() - periodMs;
  const unread = new Set<string>();
  const changes = loaded.found.flatMap((item) => {
    const revisions = kept.get(item);
    if (typeof revisions === "string") unread.add(revisions);
    if (item.tracker && item.missingRecord && item.missingRecord.cause !== "absent")
      unread.add(item.missingRecord.why);
    const remembered = {
      recorded: timelineOf(item),
      templates: typeof revisions === "object" ? templateTimeline(item, revisions) : [],
      fetched: sourceRevisions(item),
    };
    return changesSince(since, item.object, remembered).map((change) => ({ subject: item, change }));
  });
  const scaled = loaded.found.filter(({ object }) => mayBeScaledSince(since, object));
  if (scaled.length > 0) {
    const names = listed(
      scaled.map(({ object }) => objectName(object)),
      6,
    );
    unread.add(
      `the list may lack a change of replicas: ${names} ${scaled.length > 1 ? "were" : "was"} scaled at a time that Kubernetes does not keep`,
    );
  }
  return { changes, unread: [...unread] };
}

/** A CronJob's Jobs are derived too. Another Job, such as a migration, is a change. */
function isDerived(object: KubeObject): boolean {
  const isRun = object.kind === "Job" && object.metadata.ownerReferences?.[0]?.kind === "CronJob";
  return isRun || DERIVED.includes(groupKind(object));
}

function identityOf(type: ResourceType): Pick<KubeObject, "apiVersion" | "kind"> {
  return { apiVersion: joinApiVersion(type), kind: type.kind };
}
