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

export function countClaim(status: JsonObject, spec: Json | undefined): Claim | undefined {
  const first = (names: string[]): number | undefined =>
    names.map((name) => integer(field(status, name))).find((count) => count !== undefined);
  for (const names of COUNTS) {
    const [wanted, ready] = [integer(field(spec, "replicas")) ?? first(names.wanted), first(names.ready)];
    if (wanted !== undefined && ready !== undefined)
      return claimOf(ready, wanted, `${ready} of ${wanted} replicas are ready`);
  }
  return otherCount(status) ?? ratio(status);
}

/** `readyInstances` of `instances`, or `currentHealthy` of `expectedNodes`. */
function otherCount(status: JsonObject): Claim | undefined {
  const counts = Object.entries(status).flatMap(([key, value]) =>
    typeof value === "number" ? { key, name: wordsOf(key), value } : [],
  );
  const ready = counts.find(({ name }) => /^(current )?(ready|healthy)( \w+)?$/.test(name));
  if (!ready) return undefined;
  const noun = ready.name.split(" ").at(-1);
  const named = (name: string): typeof ready | undefined => counts.find((each) => each.name === name);
  const wanted =
    named(`desired ${noun}`) ??
    named(`expected ${noun}`) ??
    (noun === "ready" || noun === "healthy"
      ? counts.find(({ name }) => /^(desired|expected) \w+s$/.test(name))
      : named(`${noun}`));
  return (
    wanted &&
    claimOf(
      ready.value,
      wanted.value,
      `its ${ready.key} is ${ready.value}, and its ${wanted.key} is ${wanted.value}`,
    )
  );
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
