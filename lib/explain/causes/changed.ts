// What was edited before a failure.
import { changesSince } from "../../history/recent.ts";
import { planTemplateUndo } from "../../history/undo/from-workload.ts";
import {
  type ConfigWrite,
  configEditedBefore,
  configsUsedBy,
  configWrittenAfter,
} from "../../history/workloads/configs.ts";
import { workloadKindOf } from "../../history/workloads/kinds.ts";
import { revisionsOf } from "../../history/workloads/revisions.ts";
import { lastTemplateEdit, type TemplateEdit } from "../../history/workloads/template-edit.ts";
import { field } from "../../json/json.ts";
import { type KubeObject, splitApiVersion } from "../../json/object.ts";
import type { Masker } from "../../masker/masker.ts";
import { assess } from "../../status/assess.ts";
import { childSelector } from "../../status/children.ts";
import { isReady } from "../../status/containers.ts";
import type { ObjectReader } from "../../status/related.ts";
import { timeOf } from "../../status/signals.ts";
import { isBuiltIn } from "../../status/well-known-types.ts";
import type { Root } from "./advice.ts";
import type { SearchOptions } from "./follow.ts";
import { readWhole } from "./references.ts";
import type { Cause } from "./tree.ts";

const MAX_CONFIGS = 8;

/** An edit that has worked for longer than this is no news. */
const RECENT_EDIT_MS = 3_600_000;

export type Changed = {
  edit?: TemplateEdit & { workload: KubeObject; canUndo: boolean };
  configs: ConfigWrite[];
  /** The last write to a failing object that keeps no revisions. `fields` are all that its managers own. */
  write?: { object: KubeObject; at: number; managers: string[]; fields: string[] };
};

type ChangeOptions = SearchOptions & { maskerFor(object: KubeObject): Masker };

/** `chain` ends at the root cause. */
export async function readChanged(
  chain: Cause[],
  { cause, owners }: Root,
  reader: ObjectReader,
  options: ChangeOptions,
): Promise<Changed> {
  const { now } = options;
  // A node or a scheduler fails whatever the workload above it asks for.
  const isOutside = cause.id.kind === "Node" || cause.problem?.sharedBy;
  // Its template does not matter while it is scaled to zero.
  const isIdle = cause.problem?.code === "Broken" && workloadKindOf(cause.id);
  const lastJump = chain.findLastIndex(({ relation }) => relation === "controller" || relation === "backend");
  const near = [...chain.slice(Math.max(lastJump, 0)).flatMap(({ object }) => object ?? []), ...owners];
  const workload = isOutside || isIdle ? undefined : near.findLast(workloadKindOf);
  const [edit, configs] = await Promise.all([
    workload && readEdit(workload, cause, reader, options),
    cause.object && cause.problem?.log ? readConfigWrites(cause.object, owners[0], reader) : [],
  ]);
  // A pod of an earlier revision did not fail after this edit. Both times are whole seconds.
  const madeAt = cause.id.kind === "Pod" ? timeOf(cause.object?.metadata.creationTimestamp) : undefined;
  const isBefore = (edit?.at ?? 0) <= (madeAt ?? now) + 1000;
  const isNews = edit && isBefore && (!edit.isRolledOut || now - (edit.at ?? 0) < RECENT_EDIT_MS);
  return { edit: isNews ? edit : undefined, configs, write: lastWrite(cause, options) };
}

function lastWrite({ id, object, problem }: Cause, { now, known }: ChangeOptions): Changed["write"] {
  if (!object || problem?.code !== "Failing" || isBuiltIn(splitApiVersion(id.apiVersion).group))
    return undefined;
  // A record or a revision says more.
  if (workloadKindOf(id) || known?.(object)?.tracker || object.metadata.generation === 1) return undefined;
  const [last] = changesSince(now - RECENT_EDIT_MS, object).sort((a, b) => b.at - a.at);
  return last?.source === "managedFields" && !last.isCreation ? { ...last, object } : undefined;
}

async function readEdit(
  outline: KubeObject,
  cause: Cause,
  reader: ObjectReader,
  { now, known, maskerFor }: ChangeOptions,
): Promise<Changed["edit"]> {
  const { namespace } = outline.metadata;
  const labels = childSelector(outline);
  const keptIn = { kinds: [workloadKindOf(outline)?.keptIn ?? ""], group: "apps" };
  const [workload, ...lists] = await Promise.all([
    readWhole(outline, reader),
    reader.list(keptIn, namespace, { labels }),
    outline.kind === "DaemonSet"
      ? reader.list({ kinds: ["Pod"], group: "" }, namespace, { labels })
      : undefined,
  ]);
  const related = lists.flatMap((list) => list?.objects ?? []);
  const edit = lastTemplateEdit(workload, related, maskerFor(workload));
  if (!edit) return undefined;
  const revisions = revisionsOf(workload, related);
  // Once every pod is replaced, nothing says that the last template worked. One that still has pods never did.
  const earlier = revisions.all.find(({ revision }) => revision === edit.from);
  const mayHaveWorked = cause.id.kind === "Pod" && !field(earlier?.keptIn.spec, "replicas");
  // With a sidecar, `undo` goes by the record.
  const plan =
    (edit.isFromApplied || mayHaveWorked) && !known?.(workload)?.tracker
      ? planTemplateUndo(assess({ object: workload }, now), revisions)
      : undefined;
  return { ...edit, workload, canUndo: typeof plan === "object" && plan.risks.length === 0 };
}

/** A sibling that is ready may be so only because it started before the write. */
async function readConfigWrites(
  pod: KubeObject,
  owner: KubeObject | undefined,
  reader: ObjectReader,
): Promise<ConfigWrite[]> {
  const used = configsUsedBy(pod).slice(0, MAX_CONFIGS);
  if (used.length === 0) return [];
  const { namespace } = pod.metadata;
  const born = ({ metadata }: KubeObject): string => metadata.creationTimestamp ?? "";
  const siblings = owner ? (await reader.children(owner)).objects.filter((each) => each.kind === "Pod") : [];
  const [oldest] = siblings.filter(isReady).sort((a, b) => born(a).localeCompare(born(b)));
  const [survivor, ...configs] = await Promise.all([
    oldest && readWhole(oldest, reader),
    ...used.map((config) => reader.writesTo({ apiVersion: "v1", namespace, ...config })),
  ]);
  const found = configs.filter((each) => each !== undefined);
  const after = configWrittenAfter(survivor ? [survivor, pod] : [pod], found);
  // An edit shows only when a pod next starts, which may be weeks later. So any that is newer than its owner counts.
  const madeAt = ({ metadata }: KubeObject): number => timeOf(metadata.creationTimestamp) ?? Infinity;
  const since = Math.min(madeAt(owner ?? pod), madeAt(pod) - RECENT_EDIT_MS);
  const before = configEditedBefore(pod, found, since).filter(
    ({ kind, name }) => !after.some((write) => write.kind === kind && write.name === name),
  );
  return [...after, ...before];
}
