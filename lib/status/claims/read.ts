// Reads the status of any kind into what it claims. State and health are both derived from that one list.
import { isObject, isTooLarge, type Json, type JsonObject, stringifyJson } from "../../json/json.ts";
import type { KubeObject } from "../../json/object.ts";
import { condition, hasStatus, readConditions, text, timeOf } from "../signals.ts";
import { bestClaim, type Claim } from "./claim.ts";
import { conditionClaims } from "./conditions.ts";
import { countClaim } from "./counts.ts";
import { errorClaim, failedPartsClaim, hintOfError, NOT_NOW, phaseClaims } from "./fields.ts";
import { wordsOf } from "./vocabulary.ts";

// Enough for `status.connectors[0].tasks[1].state`.
const MAX_PART_DEPTH = 4;
/** Kinds that run once. */
const RUN = /(?<!Cron|Scheduled|Scaled)(Run|Job|Workflow|Backup|Restore|Build|Experiment)$/;
const END_TIME = /^(completion|completed|finish(ed)?|end) (time|timestamp|at)$/;

export function claimsOf(object: KubeObject, now?: number): Claim[] {
  if (!hasStatus(object)) return [];
  const status = object.status as JsonObject;
  const found = ownClaims(status, { spec: object.spec });
  const end = endOfRun(object, found);
  const own = found.map((claim) => (claim === end ? { ...claim, final: true } : claim));
  // The parts of a run that succeeded are history, as are the tries that it took.
  if (end && end.says !== "failed") return own;
  const parts = isTooLarge(status) ? [] : partClaims(status, own);
  const hint = own.length + parts.length === 0 ? hintOfError(status) : undefined;
  return [...own, ...parts, hint, expiry(object, now), unaskedPause(object)].filter(
    (claim) => claim !== undefined,
  );
}

function ownClaims(status: JsonObject, { spec, isPart }: { spec?: Json; isPart?: boolean }): Claim[] {
  const listed = readConditions(status.conditions);
  const isReady = listed.some((each) => each.type === "Ready" && each.status === "True");
  const phases = phaseClaims(status, { isReady, isPart });
  const conditions = conditionClaims(listed, phases.main?.says);
  const error = errorClaim(status);
  // Not every operator clears its error field once it has recovered.
  const isOld = bestClaim(conditions, "applied", "done") !== undefined;
  const claims: (Claim | undefined)[] = [
    ...conditions,
    ...phases.claims,
    error && isOld ? { ...error, says: "warning" } : error,
    countClaim(status, spec),
  ];
  return claims.filter((claim) => claim !== undefined);
}

/** An object is no better than a part of it that fails. A status that says nothing itself is as good as its parts. */
function partClaims(status: JsonObject, own: Claim[]): Claim[] {
  const isSilent = own.every(({ says }) => says === "warning");
  const isAtWork = bestClaim(own, "working") !== undefined;
  const isWell = bestClaim(own, "applied", "done", "running") && !bestClaim(own, "failed");
  const all = [...parts(status, "", MAX_PART_DEPTH)].flatMap(({ path, part, depth }) => {
    // What has ended, as a past rollout or a try has, is history to an object that is well.
    if (isWell && hasEndTime(part)) return [];
    // Far down, an error's text is as often a note that was left behind.
    const isFar = MAX_PART_DEPTH - depth >= 2;
    const claims = ownClaims(part, { isPart: true }).filter(
      ({ why }) => !isFar || why !== errorClaim(part)?.why,
    );
    return claims.flatMap((claim): Claim | [] => {
      const why = claim.why.startsWith("its ")
        ? `its ${path}.${claim.why.slice(4)}`
        : `${path}: ${claim.why}`;
      if (claim.says === "failed" || claim.says === "broken") {
        const counts = claim.explicit || (!isAtWork && !isFar);
        return counts ? { ...claim, why, says: "broken", action: undefined } : [];
      }
      if (!isSilent || claim.says === "blocked") return [];
      return {
        ...claim,
        why,
        says: claim.says === "applied" || claim.says === "done" ? "running" : claim.says,
      };
    });
  });
  // A part that was last written for an earlier generation than another may no longer be in the spec.
  const newest = all.reduce((max, { generation = 0 }) => Math.max(max, generation), 0);
  const current = all.filter(({ generation = newest }) => generation === newest);
  // A count of failures may be of tries that are over.
  const failed = bestClaim(own, "applied", "done") ? undefined : failedPartsClaim(status, isAtWork);
  return failed ? [failed, ...current] : current;
}

/** Every object within the status, such as one for each parent, cluster or component. */
function* parts(
  whole: JsonObject | Json[],
  prefix: string,
  depth: number,
): Generator<{ path: string; part: JsonObject; depth: number }> {
  if (depth === 0) return;
  for (const [key, part] of Object.entries(whole)) {
    if (typeof part !== "object" || part === null || /conditions$/i.test(key) || NOT_NOW.test(wordsOf(key)))
      continue;
    // The API version that a status keeps for old clients repeats the rest.
    if (key === "deprecated") continue;
    const path = Array.isArray(whole) ? `${prefix}[${key}]` : prefix ? `${prefix}.${key}` : key;
    if (isObject(part)) yield { path, part, depth };
    yield* parts(part, path, depth - 1);
  }
}

/** The claim with which a run has ended. What has a Ready condition lives on, and may be tried again. */
function endOfRun(object: KubeObject, claims: Claim[]): Claim | undefined {
  if (condition(object, "Ready") || bestClaim(claims, "working")) return undefined;
  const isRun = RUN.test(object.kind);
  if (!hasEndTime(object.status as JsonObject) && (!isRun || bestClaim(claims, "running"))) return undefined;
  return bestClaim(claims, "failed") ?? (isRun ? bestClaim(claims, "done") : undefined);
}

function hasEndTime(status: JsonObject): boolean {
  return Object.entries(status).some(([key, value]) => END_TIME.test(wordsOf(key)) && timeOf(text(value)));
}

/** An operator that is stuck goes on saying Ready of a certificate that has run out. */
function expiry({ kind, status }: KubeObject, now = 0): Claim | undefined {
  for (const [key, value] of Object.entries(status as JsonObject)) {
    const isExpiry = key === "notAfter" || (/Cert/.test(kind) && /^(expir|validUntil)/.test(key));
    const since = isExpiry ? timeOf(text(value)) : undefined;
    if (since && since > 0 && since < now)
      return { says: "broken", why: `it expired at ${value}`, since, detail: 2 };
  }
  return undefined;
}

/** A Paused condition that outlives the field, annotation or label that asked for it. */
function unaskedPause(object: KubeObject): Claim | undefined {
  const paused = condition(object, "Paused");
  if (paused?.status !== "True") return undefined;
  const { annotations, labels } = object.metadata;
  const keys = Object.entries({ ...annotations, ...labels }).flatMap(([key, value]) =>
    value === "false" ? [] : key,
  );
  const asked = `${keys} ${stringifyJson(object.spec ?? null)}`;
  if (/(pause|suspend)\w*\b(?!":false)/i.test(asked)) return undefined;
  return {
    says: "blocked",
    why: "its Paused condition is True, though nothing in its spec, annotations or labels pauses it",
    since: paused.since,
    action:
      "see whether its owner is paused; if not, pause it and resume it, so that the operator looks again",
  };
}
