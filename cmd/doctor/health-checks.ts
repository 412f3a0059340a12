// Health checks that make Flux and Argo CD wait for the stamp. They follow `readStamp` and `stateInStamp`.
import { ATTEMPT_CONDITION, STAMP_CONDITION, type StampPlace } from "../../lib/api/stamp.ts";
import { joinApiVersion } from "../../lib/json/object.ts";
import { type ResourceType, resourceName } from "../../lib/kube/resource.ts";

export type GitOpsTool = "flux" | "argocd";

type StampedType = {
  type: Pick<ResourceType, "group" | "version" | "kind" | "plural">;
  place: StampPlace | "none";
};

/** What to merge into a Kustomization, or into the ConfigMap argocd-cm. */
export function healthChecks(tool: GitOpsTool, types: StampedType[]): object {
  if (types.length === 0)
    throw new Error("no sidecar is known to track a type; name one, as in `doctor TYPE`");
  const placed = types.map(({ type, place }) => {
    if (place !== "none") return { type, place };
    const name = resourceName(type);
    throw new Error(
      `${name} has no place for the stamp; \`kubectl reconcile doctor ${name}\` says how to make one`,
    );
  });
  if (tool === "flux") {
    const healthCheckExprs = placed.map(({ type, place }) => ({
      apiVersion: joinApiVersion(type),
      kind: type.kind,
      ...FLUX[place],
    }));
    // Flux evaluates the expressions only for objects that it waits for.
    return { spec: { wait: true, healthCheckExprs } };
  }
  const keyOf = ({ group, kind }: StampedType["type"]): string =>
    `resource.customizations.health.${group ? `${group}_` : ""}${kind}`;
  return { data: Object.fromEntries(placed.map(({ type }) => [keyOf(type), ARGO_CD])) };
}

const hasCondition = (type: string, test: string): string =>
  `status.?conditions.orValue([]).exists(c, c.type == '${type}' && c.?observedGeneration.orValue(0) == metadata.generation && ${test})`;
const stamp = (name: string, absent: string): string => `status.?lastApplied.?${name}.orValue(${absent})`;

const FIELD_APPLIED = `${stamp("generation", "0")} == metadata.generation && ${stamp("evidence", "''")} in ['reported', 'inferred']`;
const CONDITION_APPLIED = hasCondition(STAMP_CONDITION, "c.status == 'True'");

/** Flux tries `failed` first, so it must not match a failure that an operator's own patch of the stamp left behind. */
const FLUX = {
  field: {
    current: FIELD_APPLIED,
    failed:
      `!(${FIELD_APPLIED}) && (${stamp("state", "''")} == 'Failed' && ${stamp("observedGeneration", "0")} == metadata.generation` +
      ` || ${stamp("evidence", "''")} == 'failed' && ${stamp("generation", "0")} == metadata.generation)`,
  },
  condition: {
    current: CONDITION_APPLIED,
    failed: `!${CONDITION_APPLIED} && (${[STAMP_CONDITION, ATTEMPT_CONDITION].map((type) => hasCondition(type, "c.reason == 'Failed'")).join(" || ")})`,
  },
};

/** Argo CD runs this without Lua's string library. */
const ARGO_CD = `local status = obj.status or {}
local generation = obj.metadata.generation
local stamp = status.lastApplied or {}
local applied = stamp.generation == generation and (stamp.evidence == "reported" or stamp.evidence == "inferred")
local failed = (stamp.state == "Failed" and stamp.observedGeneration == generation)
  or (stamp.evidence == "failed" and stamp.generation == generation)
for _, c in ipairs(status.conditions or {}) do
  if (c.type == "${STAMP_CONDITION}" or c.type == "${ATTEMPT_CONDITION}") and c.observedGeneration == generation then
    applied = applied or (c.type == "${STAMP_CONDITION}" and c.status == "True")
    failed = failed or c.reason == "Failed"
  end
end
if applied then
  return { status = "Healthy", message = "The current spec is applied" }
elseif failed then
  return { status = "Degraded", message = "The operator failed to apply the current spec" }
end
return { status = "Progressing", message = "Waiting for the operator to apply the current spec" }
`;
