import { field } from "../../../json/json.ts";
import type { KubeObject } from "../../../json/object.ts";
import type { Claim } from "../../claims/claim.ts";
import { type Condition, condition, conditionsOf, said, text } from "../../signals.ts";
import {
  applied,
  failedBy,
  type Inference,
  needsAction,
  notCurrent,
  notReconciled,
  unknown,
  working,
  workingOn,
} from "../../verdict.ts";
import { defaultRule, negative } from "../default-rule.ts";
import type { Profile } from "../profile.ts";

export const CROSSPLANE: Profile = {
  name: "Crossplane",
  owns: ["*.crossplane.io", "*.upbound.io"],
  recognises: (object) => /^Reconcile(Success|Error|Paused)$/.test(condition(object, "Synced")?.reason ?? ""),
  judge,
};

const SETTINGS =
  /^(Composition|(Cluster)?ProviderConfig(Usage)?|(Environment|DeploymentRuntime|Controller|Image|Store)Config)$/;
/** What packages, their revisions and definitions report in place of Synced and Ready. */
const PACKAGE_CONDITIONS = /^(Installed|(Revision|Runtime)?Healthy|Established|Offered)$/;

function judge(object: KubeObject, claims: Claim[]): Inference {
  if (/^(pkg|apiextensions)\.crossplane\.io\//.test(object.apiVersion)) {
    const found = conditionsOf(object).filter(({ type }) => PACKAGE_CONDITIONS.test(type));
    if (found.length > 0) return installed(object, found);
  }
  const [synced, ready] = [condition(object, "Synced"), condition(object, "Ready")];
  if (!synced) {
    const isSetting = SETTINGS.test(object.kind) && !ready && !field(object.spec, "forProvider");
    return isSetting ? notReconciled() : defaultRule(object, claims);
  }
  const stale = notCurrent(object, synced.generation);
  if (stale) return stale;
  if (synced.reason === "ReconcilePaused") return unknown(said(synced));
  if (synced.status !== "True") return negative(synced);
  // Upjet providers say Synced as soon as they have started a call, and report its result here.
  const call = condition(object, "LastAsyncOperation");
  if (call?.status === "False") return failedBy(call);
  const running = condition(object, "AsyncOperation");
  if (running?.status === "False") return workingOn(running);
  if (ready?.status !== "True") return ready ? workingOn(ready) : working("it is not Ready yet");
  if (!mayApply(object)) {
    const why =
      "its management policies allow no update, and the provider says Synced whether or not it matches";
    return needsAction(unknown(why), "add Update to spec.managementPolicies, if edits should be applied");
  }
  return applied(`Synced is True for generation ${synced.generation}, and Ready`, synced.since);
}

function installed(object: KubeObject, conditions: Condition[]): Inference {
  const stale = conditions.map(({ generation }) => notCurrent(object, generation)).find(Boolean);
  if (stale) return stale;
  const unhealthy = conditions.find(({ reason }) => reason === "UnhealthyPackageRevision");
  if (unhealthy) return failedBy(unhealthy);
  const unmet = conditions.find(({ status }) => status !== "True");
  if (unmet) return workingOn(unmet);
  if (conditions.every(({ type }) => type === "Installed")) return working("it is not Healthy yet");
  return applied(conditions.map(({ type }) => type).join(" and "), conditions[0]?.since);
}

function mayApply(object: KubeObject): boolean {
  const enough = ["*", "Update", ...(object.metadata.generation === 1 ? ["Create"] : [])];
  return policiesOf(object)?.some((policy) => enough.includes(policy)) ?? true;
}

function policiesOf({ spec }: KubeObject): string[] | undefined {
  // The field's first form, in Crossplane 1.12.
  if (text(spec, "managementPolicy") === "ObserveOnly") return ["Observe"];
  const policies = field(spec, "managementPolicies");
  return Array.isArray(policies) ? policies.map((policy) => text(policy) ?? "") : undefined;
}
