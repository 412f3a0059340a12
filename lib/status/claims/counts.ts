// What a status claims by counting its replicas, instances or the like.
import { field, type Json, type JsonObject } from "../../json/json.ts";
import { integer, text } from "../signals.ts";
import type { Claim } from "./claim.ts";
import { wordsOf } from "./vocabulary.ts";

/** The names that Deployment and DaemonSet use, which most operators copy. */
const COUNTS = [
  { wanted: ["desiredNumberScheduled"], ready: ["numberReady", "numberAvailable"] },
  {
    wanted: ["desiredReplicas", "replicas", "size"],
    ready: ["readyReplicas", "availableReplicas", "updatedReadyReplicas", "ready"],
  },
];
const QUALIFIERS = /\b(ready|healthy|available|desired|expected|total|current|number|num|count)\b/g;

export function countClaim(status: JsonObject, spec: Json | undefined): Claim | undefined {
  const first = (names: string[]): number | undefined =>
    names.map((name) => integer(field(status, name))).find((count) => count !== undefined);
  for (const names of COUNTS) {
    const [wanted, ready] = [integer(field(spec, "replicas")) ?? first(names.wanted), first(names.ready)];
    if (wanted === undefined || ready === undefined) continue;
    // A strategy may leave old replicas on purpose, and a count of 0 may be one that is never filled in.
    const updated = field(spec, "updateStrategy") ? undefined : first(["updatedReplicas"]);
    if (updated && updated < wanted && ready >= wanted)
      return claimOf(updated, wanted, `${updated} of ${wanted} replicas are updated`);
    return claimOf(ready, wanted, `${ready} of ${wanted} replicas are ready`);
  }
  // Kubernetes leaves out a count of 0, so this may be all that says that none is ready.
  const unavailable = first(["unavailableReplicas", "numberUnavailable"]);
  if (unavailable) return { says: "working", why: `${unavailable} of its replicas are not available` };
  return otherCount(status) ?? ratio(status);
}

/** `readyInstances` of `instances`, `readyMachineCount` of `machineCount`, or `currentHealthy` of `expectedNodes`. */
function otherCount(status: JsonObject): Claim | undefined {
  const counts = Object.entries(status).flatMap(([key, value]) => {
    if (typeof value !== "number") return [];
    const name = wordsOf(key);
    const noun = name.replace(QUALIFIERS, "").trim();
    return {
      key,
      value,
      noun,
      isReady: /\b(ready|healthy|available)\b/.test(name),
      isGoal: /\b(desired|expected)\b/.test(name),
    };
  });
  for (const ready of counts.filter(({ isReady, isGoal }) => isReady && !isGoal)) {
    const alike = counts.filter(({ isReady, isGoal, noun }) => (isGoal || !isReady) && noun === ready.noun);
    const totals = alike.length > 0 || ready.noun ? alike : counts.filter(({ isGoal }) => isGoal);
    // What is available of a total, such as addresses or bytes, may be what is left.
    const wanted =
      totals.find(({ isGoal }) => isGoal) ?? (/available/i.test(ready.key) ? undefined : totals[0]);
    if (wanted)
      return claimOf(
        ready.value,
        wanted.value,
        `its ${ready.key} is ${ready.value}, and its ${wanted.key} is ${wanted.value}`,
      );
  }
  return undefined;
}

/** Such as `1/3`, as `kubectl get` prints it. */
function ratio(status: JsonObject): Claim | undefined {
  for (const [key, value] of Object.entries(status)) {
    const [, ready, wanted] = /^(\d+)\/(\d+)$/.exec(text(value) ?? "") ?? [];
    if (wanted && /\b(ready|replicas)\b/.test(wordsOf(key)))
      return claimOf(Number(ready), Number(wanted), `its ${key} is ${value}`);
  }
  return undefined;
}

function claimOf(ready: number, wanted: number, why: string): Claim {
  return { says: ready < wanted ? "working" : "running", why };
}
