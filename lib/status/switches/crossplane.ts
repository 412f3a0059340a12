import { field } from "../../json/json.ts";
import { type KubeObject, splitApiVersion } from "../../json/object.ts";
import { condition } from "../signals.ts";
import { ANY_ANNOTATION, ignoresPause, type Switches } from "./switches.ts";

const PAUSES = [{ annotation: "crossplane.io/paused", value: "true" }];
/** Crossplane's own API. The kinds of every other group are managed resources, composites and claims. */
const CORE_GROUP = /^(apiextensions|pkg|ops|protection|secrets)\.crossplane\.io$/;
const CORE_THAT_PAUSES =
  /^((Provider|Configuration|Function)(Revision)?|ManagedResource(Definition|ActivationPolicy)|(Cron|Watch)Operation)$/;
const PROVIDER_SETTINGS = /^((Cluster)?ProviderConfig(Usage)?|StoreConfig)$/;

/** Composites, claims and other providers' resources can be in any group. */
export function isCrossplanes(object: KubeObject): boolean {
  return /^Reconcile(Success|Error|Paused)$/.test(condition(object, "Synced")?.reason ?? "");
}

export function crossplane(object: KubeObject): Switches {
  if (CORE_GROUP.test(splitApiVersion(object.apiVersion).group)) return core(object);
  if (PROVIDER_SETTINGS.test(object.kind))
    return { noPause: ignoresPause(object, "the resources that use it") };
  const policies = field(object.spec, "managementPolicies");
  return {
    pauses: PAUSES,
    pausedOtherwise:
      Array.isArray(policies) && policies.length === 0
        ? { by: "spec.managementPolicies", toEnd: "list the actions that Crossplane may take in that field" }
        : undefined,
    trigger: {
      annotation: "crossplane.io/reconcile-requested-at",
      acknowledgement: { by: "echo", statusField: "lastHandledReconcileAt", sometimes: true },
    },
  };
}

/** None of these echoes a request. */
function core(object: KubeObject): Switches {
  const { kind } = object;
  const instead = /^Composit/.test(kind) ? "the composite resources that use it" : undefined;
  const pause = CORE_THAT_PAUSES.test(kind) ? { pauses: PAUSES } : { noPause: ignoresPause(object, instead) };
  if (kind !== "CronOperation" && kind !== "Operation") return { ...pause, trigger: ANY_ANNOTATION };
  return {
    ...pause,
    resumeCaveat: "Crossplane notices that a CronOperation is resumed only when its spec is next edited",
    triggerIgnored: "it ignores annotations: only a new generation wakes it",
  };
}
