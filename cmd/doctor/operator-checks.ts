import { isAlive, leaseName, type ProblemCause } from "../../lib/api/lease.ts";
import { EVENT_RIGHT, recordRights, subjectRights } from "../../lib/api/rights.ts";
import { watchedNamespaces } from "../../lib/api/scope.ts";
import type { KubeObject } from "../../lib/json/object.ts";
import type { KubeClient } from "../../lib/kube/client.ts";
import { resourceName } from "../../lib/kube/resource.ts";
import { age, ago, commandLine, objectName, quoted } from "../../lib/text/words.ts";
import { READER_RIGHTS, readerRoleName } from "../inject/companions.ts";
import { accountOf, podOf } from "../inject/pod-spec.ts";
import { SIDECAR } from "../inject/sidecar.ts";
import { isStandalone } from "../inject/standalone.ts";
import { serverNow } from "../kubectl/clock.ts";
import { describeRights, review, rightsIn } from "./access.ts";
import { INSTALL_CRD } from "./cluster-checks.ts";
import { type Check, type CheckResult, failed, ok, skipped, warning } from "./result.ts";
import type { Installed } from "./survey.ts";

/** `blind` says why the user may be unable to see a Lease that exists. */
type OperatorCase = Installed & { client: KubeClient; blind?: string };

export const OPERATOR_CHECKS: Record<string, Check<OperatorCase>> = {
  heartbeat,
  problems,
  "sidecar-rights": sidecarRights,
  "sidecar-events": eventRight,
  "your-rights": readerRights,
};

const GRANT =
  "grant the sidecar's account that right, or run kubectl reconcile inject again and apply all that it prints";

function heartbeat(examined: OperatorCase): CheckResult[] {
  const { name, namespace, lease, blind } = examined;
  const now = serverNow();
  const look = `${commandLine("kubectl", "get", "pods", "-n", namespace)}, then ${logsOf(examined)}`;
  if (!lease && blind) return [skipped(blind)];
  if (!lease)
    return [failed("the sidecar has written no Lease: it has not started, or may not write one", look)];
  if (isAlive(lease, now))
    return [
      ok(`${lease.pod} runs version ${lease.version}, and renewed its Lease ${ago(lease.renewedAt, now)}`),
    ];
  const silence = lease.holder
    ? `has not renewed its Lease for ${age(now - lease.renewedAt)}`
    : `shut down ${ago(lease.renewedAt, now)}, and no other has taken over`;
  const forget = commandLine("kubectl", "delete", "lease", leaseName(name), "-n", namespace);
  return [failed(`the sidecar in ${lease.pod} ${silence}`, `${look}; if it is gone for good, ${forget}`)];
}

/** What the sidecar itself reports. This shows a missing right even to a user who may not review the sidecar's rights. */
function problems(examined: OperatorCase): CheckResult[] {
  const { lease } = examined;
  if (!lease || !isAlive(lease, serverNow())) return [];
  if (lease.problems.length === 0) return [ok("the sidecar reports no problem")];
  return lease.problems.map((problem, index) => failed(problem, fixOf(lease.problemCauses[index], examined)));
}

function fixOf(cause: ProblemCause | undefined, examined: OperatorCase): string {
  switch (cause?.code) {
    case "record-refused":
      return refusedRecordFix(cause, examined);
    case "forbidden":
      return GRANT;
    case "no-record-crd":
      return INSTALL_CRD;
    case "storage":
      return "give the sidecar's data volume more room, as with kubectl reconcile inject --disk";
    case "steps":
      return "correct the steps in the operator's code, or install the CRD that it was written for";
    case "rules":
      return `correct the rules for ${cause.resource}, or install its CRD`;
    default:
      return logsOf(examined);
  }
}

function refusedRecordFix({ resource }: ProblemCause, examined: OperatorCase): string {
  const { namespace, lease } = examined;
  const refusal = lease?.kinds
    .filter(({ type }) => resource === undefined || resourceName(type) === resource)
    .flatMap(({ refusedWrites = [] }) => refusedWrites)
    .find(({ write }) => write === "record");
  switch (refusal?.code) {
    case "quota":
      return `raise the quota on reconcilerecords, as each tracked object has one: ${commandLine("kubectl", "describe", "resourcequota", "-n", namespace)}`;
    case "admission":
      return `exempt reconcilerecords in ${quoted(namespace)} from the admission webhook or policy that denies them`;
    case "forbidden":
      return GRANT;
    case "invalid":
      return `bring the CRD up to date: ${INSTALL_CRD}`;
    default:
      return logsOf(examined);
  }
}

async function sidecarRights(examined: OperatorCase): Promise<CheckResult[]> {
  const { client, name, namespace, lease, workload } = examined;
  if (!workload) return [skipped("its workload was not found, so its ServiceAccount is unknown")];
  const account = serviceAccountOf(workload);
  const needed = [
    ...rightsIn(recordRights(name), namespace),
    ...(lease?.kinds ?? []).flatMap(({ type, stamp }) =>
      watchedNamespaces(type, lease).flatMap((scope) =>
        rightsIn(subjectRights(type, stamp.place !== "none"), scope),
      ),
    ),
  ];
  const { denied, unasked } = await review(client, needed, account);
  const who = `the ServiceAccount ${account.name}`;
  if (denied.length > 0) return [failed(`${who} may not ${describeRights(denied)}`, GRANT)];
  if (unasked.length === needed.length) return [skipped(`you may not ask about the rights of ${who}`)];
  if (unasked.length > 0) return [skipped(`you may not ask whether ${who} may ${describeRights(unasked)}`)];
  return [ok(`${who} has every right that ${lease ? "the sidecar needs" : "its records and Lease need"}`)];
}

/** Events are about steps, which no operator sends to a sidecar in a pod of its own. */
async function eventRight({ client, lease, workload }: OperatorCase): Promise<CheckResult[]> {
  if (!workload || !lease?.kinds.length || isStandalone(workload)) return [];
  const account = serviceAccountOf(workload);
  // The Events of an object that has no namespace go to `default`.
  const scopes = lease.kinds.flatMap(({ type }) =>
    type.namespaced ? watchedNamespaces(type, lease) : ["default"],
  );
  const needed = [...new Set(scopes)].flatMap((scope) => rightsIn([EVENT_RIGHT], scope));
  const { denied, unasked } = await review(client, needed, account);
  const who = `the ServiceAccount ${account.name}`;
  if (denied.length > 0) {
    return [
      warning(
        `${who} may not ${describeRights(denied)}, so no Event says when a step fails or is held`,
        GRANT,
      ),
    ];
  }
  if (unasked.length > 0) return [skipped(`you may not ask whether ${who} may ${describeRights(unasked)}`)];
  return [ok(`${who} may create Events`)];
}

function serviceAccountOf(workload: KubeObject): { namespace: string; name: string } {
  return { namespace: workload.metadata.namespace ?? "", name: accountOf(podOf(workload)) };
}

async function readerRights({ client, name, namespace }: OperatorCase): Promise<CheckResult[]> {
  const { denied, unasked } = await review(client, rightsIn(READER_RIGHTS, namespace));
  if (unasked.length > 0) return [skipped("you may not ask about your own rights")];
  if (denied.length === 0) return [ok("you may read its records")];
  const role = readerRoleName(name);
  const bind = commandLine("kubectl", "create", "rolebinding", role, "--role", role, "-n", namespace);
  return [
    warning(
      `you may not ${describeRights(denied)}, so you get no old values or history`,
      `whoever may see every tracked object's spec can be given the reader role: ${bind} --user USER`,
    ),
  ];
}

function logsOf({ namespace, lease, workload }: Installed): string {
  const where = ["-n", workload?.metadata.namespace ?? namespace, "-c", SIDECAR];
  return commandLine("kubectl", "logs", workload ? objectName(workload) : (lease?.pod ?? ""), ...where);
}
