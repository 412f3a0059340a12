// The verdict on an object that no profile knows better, from the claims of its status.
import type { KubeObject } from "../../json/object.ts";
import { bestClaim, type Claim } from "../claims/claim.ts";
import { isUnderWay } from "../claims/condition-types.ts";
import { lastEdit } from "../edits.ts";
import { type Condition, claimedGenerations, observedGeneration } from "../signals.ts";
import {
  applied,
  failed,
  failedBy,
  type Inference,
  needsAction,
  notCurrent,
  unknown,
  working,
  workingOn,
} from "../verdict.ts";

/** Something says that this generation is applied, and nothing says otherwise. */
export function defaultRule(object: KubeObject, claims: Claim[]): Inference {
  const { generation } = object.metadata;
  const named = claimedGenerations(object);
  const stale = notCurrent(object, named.length > 0 ? Math.max(...named) : undefined);
  const blocked = bestClaim(claims, "blocked");
  if (stale && !stale.behind) return stale;
  const current = stale ? [] : currentClaims(object, claims);
  const failure = failureIn(current);
  if (failure) return failure;
  if (blocked && (blocked.action || current.includes(blocked))) {
    const pending = { ...working(blocked.why, blocked.since), behind: true, observed: stale?.observed };
    return blocked.action ? needsAction(pending, blocked.action) : pending;
  }
  if (stale) return refusal(object, claims, stale) ?? stale;

  const veto = bestClaim(claims, "working") ?? bestClaim(claims, "failed");
  const proof = claims.find(({ says }) => says === "applied");
  const paused = bestClaim(claims, "paused");
  // What is stopped is not Ready, and that is no failure. Nothing says whether its spec asks for the stop.
  if (paused && (veto || !proof)) return unknown(`it is not running: ${paused.why}`);
  if (veto) return working(veto.why, veto.since);
  if (proof) {
    const observed = observedGeneration(object);
    if ((proof.generation ?? observed) === undefined) return unknown("its status names no generation");
    const why = proof.why.endsWith(" is True") ? `${proof.why} for generation ${generation}` : proof.why;
    return current.includes(proof) && (observed ?? generation) === generation
      ? ended(applied(why, proof.since), proof)
      : working(`generation ${generation} was seen, and is not yet confirmed`);
  }
  // A phase may be left over from the last spec, so it shows success only for the first, or at the end of a run.
  const done = current.find(({ says, final }) => says === "done" && (generation === 1 || final));
  const broken = bestClaim(claims, "broken");
  if (done && !broken) return ended(applied(done.why, done.since), done);
  return unknown(broken?.why ?? "its status does not say that this spec is applied");
}

/** Those that are about the object's generation, by their own or else by the status's. */
function currentClaims(object: KubeObject, claims: Claim[]): Claim[] {
  const observed = observedGeneration(object);
  return claims.filter(({ generation = observed }) => generation === object.metadata.generation);
}

/** In the words of whichever claim tells the most, which may be that of a part. */
export function failureIn(claims: Claim[]): Inference | undefined {
  const failures = claims.filter(({ says }) => says === "failed");
  const cause = bestClaim(claims, "failed", "broken");
  if (failures.length === 0 || !cause) return undefined;
  const stalled = failures.find(({ action }) => action);
  if (stalled?.action) return needsAction(failed(stalled.why, stalled.since), stalled.action);
  return ended(
    failed(cause.why, cause.since ?? failures[0]?.since),
    failures.find(({ final }) => final),
  );
}

function ended(inference: Inference, claim: Claim | undefined): Inference {
  return claim?.final ? { ...inference, code: "Final" } : inference;
}

/** Many operators raise `observedGeneration` only on success, so a failure since the edit is their answer to it. */
function refusal(object: KubeObject, claims: Claim[], behind: Inference): Inference | undefined {
  const failure = bestClaim(
    claims.filter(({ generation }) => generation === undefined),
    "failed",
  );
  if (!failure) return undefined;
  const [failedAt, editedAt] = [failure.since, lastEdit(object).at];
  if (failedAt === undefined || editedAt === undefined)
    return {
      ...behind,
      why: `${failure.why}; its status is not yet about generation ${object.metadata.generation}`,
    };
  // Both times are whole seconds, and an operator answers within one.
  return failedAt < editedAt ? undefined : failed(failure.why, failedAt);
}

/** The verdict of a condition that says no, for the current generation. Many operators say no while they work. */
export function negative(found: Condition): Inference {
  return found.status === "Unknown" || isUnderWay(found) ? workingOn(found) : failedBy(found);
}
