import { field, type Json } from "../../../json/json.ts";
import type { KubeObject } from "../../../json/object.ts";
import { healthByClaims, healthByVerdict } from "../../claims/health.ts";
import { claimsOf } from "../../claims/read.ts";
import {
  type Condition,
  conditionsOf,
  listOf,
  observedGeneration,
  readConditions,
  text,
} from "../../signals.ts";
import { applied, type Inference, notCurrent, notReconciled, working } from "../../verdict.ts";
import { negative } from "../default-rule.ts";
import type { Profile } from "../profile.ts";

export const GATEWAY_API: Profile = {
  name: "Gateway API",
  owns: ["gateway.networking.k8s.io"],
  judge,
  // The general rules would count a parent that the route has left.
  health: (object, inference, now) =>
    inference.verdict === "applied"
      ? healthByVerdict(inference)
      : healthByClaims(claimsOf(object, now), inference),
};

/** A route has conditions for each parent, a policy for each ancestor, and a Gateway its own and its listeners'. */
function judge(object: KubeObject): Inference {
  if (object.kind === "ReferenceGrant") return notReconciled();
  const { spec, status, metadata } = object;
  const conditionsIn = (parts: Json[]): Condition[][] =>
    parts.map((part) => readConditions(field(part, "conditions"), observedGeneration(object)));
  const wanted = listOf(field(spec, "parentRefs")).map((ref) => parentKey(ref, metadata.namespace));
  const keyOf = (parent: Json): string => parentKey(field(parent, "parentRef"), metadata.namespace);
  // A controller that no longer handles the route may leave its entry behind.
  const parents = listOf(field(status, "parents")).filter(
    (each) => wanted.length === 0 || wanted.includes(keyOf(each)),
  );
  const answers = conditionsIn([...parents, ...listOf(field(status, "ancestors"))]);
  if (answers.length === 0 && listOf(field(status, "parents")).length > 0) {
    return { ...working("no parent that its spec names has answered"), behind: true };
  }
  const parts = answers.length > 0 ? answers : [conditionsOf(object)];
  // Scheduled and Ready are what a Gateway had before Accepted and Programmed.
  const accepted = parts.map((part) => part.find(({ type }) => type === "Accepted" || type === "Scheduled"));
  const stale = accepted.map((found) => notCurrent(object, found?.generation)).find(Boolean);
  if (stale) return stale;
  const refusal = [...parts, ...conditionsIn(listOf(field(status, "listeners")))]
    .flat()
    .find(
      ({ type, status }) =>
        /^(Accepted|Scheduled|Programmed|Ready|ResolvedRefs)$/.test(type) && status !== "True",
    );
  if (refusal) return notCurrent(object, refusal.generation) ?? negative(refusal);
  const answered = wanted.filter((key) => parents.some((each) => keyOf(each) === key)).length;
  if (answered < wanted.length) return working(`${answered} of ${wanted.length} parents have answered`);
  return applied(`Accepted for generation ${metadata.generation}`, accepted[0]?.since);
}

/** Without the port, which not every controller repeats. */
function parentKey(ref: Json | undefined, namespace = ""): string {
  return [
    text(ref, "kind") ?? "Gateway",
    text(ref, "namespace") ?? namespace,
    text(ref, "name"),
    text(ref, "sectionName"),
  ].join("/");
}
