// When an object waits and nothing answers: whether its operator is scaled to zero, crashing or forbidden.

import { LEASE_TYPE } from "../../../api/lease.ts";
import { field } from "../../../json/json.ts";
import { type KubeObject, splitApiVersion } from "../../../json/object.ts";
import type { Assessed } from "../../../status/assess.ts";
import { lastEdit } from "../../../status/edits.ts";
import { foundObject, type ObjectReader } from "../../../status/related.ts";
import { count, hasStatus, integer, listOf, text, timeOf } from "../../../status/signals.ts";
import { isOnlyHeld } from "../../../status/steps.ts";
import { isBuiltIn } from "../../../status/well-known-types.ts";
import { ago, kubectl, quoted } from "../../../text/words.ts";
import { broken } from "../kinds/examination.ts";
import { scaledToZero } from "../kinds/service.ts";
import { type Link, linkTo } from "../link.ts";
import { logTail } from "../log-line.ts";
import type { Problem } from "../problem.ts";
import { selectorText } from "../selectors.ts";
import { accountOf, findOperator } from "./find.ts";

/** A working operator has answered by then, even across a change of leader. */
const ANSWERED_WITHIN_MS = 30_000;
const MAX_REPLICAS = 2;
const RECENT_LINES = 20;

/** Whether it is the operator's turn. */
export function awaitsOperator({ object, assessment, tracker }: Assessed): boolean {
  const { state, inference, bySource } = assessment;
  if (inference.code === "NotReconciled" || inference.code === "NeedsAction") return false;
  if (isOwnWorkload(object)) return inference.behind === true;
  if (isBuiltIn(splitApiVersion(object.apiVersion).group) && !tracker) return false;
  if (bySource && bySource !== "NewRevision") return false;
  return ["Pending", "Applying", "Deleting"].includes(state) || (state === "Unknown" && !hasStatus(object));
}

/** Whether the operator has had time to answer, and has written nothing. */
export function isUnanswered({ object, assessment }: Assessed, now: number): boolean {
  const since = assessment.since ?? lastEdit(object).at ?? timeOf(object.metadata.creationTimestamp) ?? 0;
  return assessment.state !== "Applying" && !isOnlyHeld(assessment.steps) && now - since > ANSWERED_WITHIN_MS;
}

/** `running` is the operator's workload, where it is known and nothing is seen to be wrong with it. */
export async function readOperator(
  item: Assessed,
  reader: ObjectReader,
  now: number,
): Promise<{ links: Link[]; running?: KubeObject }> {
  if (isOwnWorkload(item.object))
    return { links: isUnanswered(item, now) ? await readControllerManager(item, reader, now) : [] };
  const { workloads, lease, holdsLease } = await findOperator(item, reader);
  const what = `it is the operator of ${item.object.kind}s, and`;
  const lapse = lease && lapseOf(lease, now);
  // Of several that may be the operator, one that runs may be the one.
  const running = workloads.filter((workload) => count(workload, "readyReplicas") > 0);
  const mentioned = item.assessment.state !== "Applying";
  if (running.length > 0) {
    const [only] = workloads.length === 1 ? running : [];
    const problem = lapse && broken(`${what} runs, but ${lapse}`);
    if (!only || !problem) return { links: [], running: only };
    const action = kubectl("logs", only, "--all-containers");
    return { links: [{ ...linkTo("controller", only, { ...problem, action }), mentioned }] };
  }
  // It may run elsewhere, as on its author's machine.
  if (lease && !lapse && !holdsLease && text(lease.spec, "holderIdentity")) return { links: [] };
  const links = workloads.map((workload) => {
    const isOff = integer(field(workload.spec, "replicas")) === 0;
    const waiting: Problem = { code: "Waiting", message: `${what} has no pod that is ready`, stuck: false };
    return { ...linkTo("controller", workload, isOff ? scaledToZero(workload, what) : waiting), mentioned };
  });
  if (links.length > 0 || !lease || !lapse) return { links };
  const action = `start the operator of ${quoted(item.object.kind)}s, as no workload in ${quoted(lease.metadata.namespace ?? "")} is seen to run it`;
  return {
    links: [
      {
        ...linkTo("controller", lease, broken(`the operator of ${item.object.kind}s ${lapse}`, { action })),
        mentioned,
      },
    ],
  };
}

function isOwnWorkload({ apiVersion }: KubeObject): boolean {
  return splitApiVersion(apiVersion).group === "apps";
}

/** A managed control plane shows no pods, but its Lease can be read. */
async function readControllerManager(
  { object }: Assessed,
  reader: ObjectReader,
  now: number,
): Promise<Link[]> {
  const name = "kube-controller-manager";
  const reference = {
    from: object,
    kinds: [LEASE_TYPE.kind],
    group: LEASE_TYPE.group,
    namespace: "kube-system",
    name,
  };
  const lease = foundObject((await reader.get([reference]))[0]);
  const lapse = lease && lapseOf(lease, now);
  const action = `see why ${name} does not run on the control plane`;
  return lease && lapse ? [linkTo("controller", lease, broken(`${name} ${lapse}`, { action }))] : [];
}

function lapseOf(lease: KubeObject, now: number): string | undefined {
  const renewedAt = timeOf(text(lease.spec, "renewTime"));
  if (renewedAt === undefined || now < leaseEndOf(lease) + ANSWERED_WITHIN_MS) return undefined;
  return `last renewed its Lease ${lease.metadata.name} ${ago(renewedAt, now)}`;
}

export function leaseEndOf({ spec }: KubeObject): number {
  return (timeOf(text(spec, "renewTime")) ?? 0) + 1000 * (integer(field(spec, "leaseDurationSeconds")) ?? 0);
}

const FORBIDDEN =
  /User \\*"system:serviceaccount:([\w-]+):([\w.-]+)\\*" cannot (\w+) resource \\*"([\w./-]+)\\*" in API group \\*"([\w.-]*)\\*"(?: in the namespace \\*"([\w-]+))?/;

/** The ServiceAccount in the API server's refusal, as a status, an Event or a log quotes it. */
export function forbiddenAccount(messages: string): Link | undefined {
  const [, namespace = "", name, verb = "", resource, group, where] = FORBIDDEN.exec(messages) ?? [];
  if (!name) return undefined;
  const [plural, subresource] = (resource ?? "").split("/");
  const what = `${plural}${group ? `.${group}` : ""}${subresource ? `/${subresource}` : ""}`;
  const problem = broken(`it is forbidden to ${verb} ${what}${where ? ` in ${where}` : ""}`, {
    action: `allow ${quoted(verb)} on ${quoted(what)} in a role that is bound to ${quoted(`serviceaccount/${name}`)} in ${quoted(namespace)}`,
  });
  return {
    relation: "controller",
    id: { apiVersion: "v1", kind: "ServiceAccount", namespace, name },
    problem,
    mentioned: true,
  };
}

/** An operator that may not list or watch its kind runs, and tells only its log. */
export async function readRefusal(workload: KubeObject, reader: ObjectReader): Promise<Link[]> {
  const labels = selectorText(field(workload.spec, "selector"));
  const { objects } = await reader.list({ kinds: ["Pod"], group: "" }, workload.metadata.namespace, {
    labels,
  });
  const logs = await Promise.all(
    objects
      .slice(0, MAX_REPLICAS)
      .flatMap((pod) =>
        listOf(field(pod.spec, "containers")).map((container) =>
          reader.log(pod, text(container, "name") ?? "", { previous: false }),
        ),
      ),
  );
  // It tries again and again, so a refusal that is not near the end is over.
  const lines = logs.flatMap((log) =>
    logTail(log.text ?? "")
      .split("\n")
      .slice(-RECENT_LINES),
  );
  const link = lines
    .map(forbiddenAccount)
    .findLast(
      (each) => each?.id.name === accountOf(workload) && !/ events\b/.test(each.problem?.message ?? ""),
    );
  return link?.problem ? [{ ...link, problem: { ...link.problem, likely: true } }] : [];
}
