// Reads the status of any kind into what it claims. State and health are both derived from that one list.

import { isObject, isTooLarge, type Json, type JsonObject, stringifyJson } from "../../json/json.ts";
import type { KubeObject } from "../../json/object.ts";
import { condition, hasStatus, readConditions, text, timeOf } from "../signals.ts";
import { bestClaim, type Claim } from "./claim.ts";
import { conditionClaims } from "./conditions.ts";
import { countClaim } from "./counts.ts";
import {
  errorClaim,
  failedPartsClaim,
  messageClaim,
  NOT_NOW,
  phaseClaims,
  waitingClaim,
  warningClaim,
} from "./fields.ts";
import { needClaim } from "./needs.ts";
import { wordsOf } from "./vocabulary.ts";

// Enough for `status.connectors[0].tasks[1].state`.
const MAX_PART_DEPTH = 4;
/** Kinds that run once. */
const RUN = /(?<!Cron|Scheduled|Scaled)(Run|Job|Workflow|Backup|Restore|Build|Experiment)$/;
const EXPIRY = /\b(expir\w+|valid (until|to)|not after)( (time|timestamp|date|at|on))?$/;
/** A part that reports the operator's work on the whole, such as `reconciliationStatus`. */
const WORK_PART = /^(reconcil\w+|rollout|upgrade|update)( (status|state))?$/;
const END_TIME = /^(completion|completed|finish(ed)?|end) (time|timestamp|at)$/;

type Part = { path: string; part: JsonObject; depth: number };

export function claimsOf(object: KubeObject, now?: number): Claim[] {
  if (!hasStatus(object)) return [];
  const status = object.status as JsonObject;
  const found = ownClaims(status, object);
  const end = endOfRun(object, found);
  const own = found.map((claim) => (claim === end ? { ...claim, final: true } : claim));
  // The parts of a run that succeeded are history, as are the tries that it took.
  if (end && end.says !== "failed") return own;
  const inner = isTooLarge(status) ? [] : [...parts(status, "", MAX_PART_DEPTH)];
  const present = [...own, ...partClaims(status, inner, own)];
  const claims = present.length > 0 ? present : [messageClaim(status) ?? lastClaim(status, inner)];
  // Beside what is not known, a count or a part that is fine does not speak for the whole.
  const isUnclear = [status.phase, status.state, status.health].some((each) =>
    /^unknown$/i.test(text(each) ?? ""),
  );
  return [...claims, expiry(object, inner, now), unaskedPause(object)].flatMap((claim) =>
    !claim || (isUnclear && claim.says === "running") ? [] : claim,
  );
}

/** Without `object`, the status is that of a part. */
function ownClaims(status: JsonObject, object?: KubeObject): Claim[] {
  const listed = readConditions(status.conditions);
  const isReady = listed.some((each) => each.type === "Ready" && each.status === "True");
  const phases = phaseClaims(status, { isReady, isPart: !object });
  const conditions = conditionClaims(listed, phases.main?.says, object?.kind);
  const error = errorClaim(status);
  // Not every operator clears its error field once it has recovered.
  const isOld = bestClaim(conditions, "applied", "done") !== undefined;
  const claims: (Claim | undefined)[] = [
    ...conditions,
    needClaim(status),
    warningClaim(status),
    ...phases.claims,
    error && isOld ? { ...error, says: "warning" } : error,
    countClaim(status, object?.spec),
  ];
  return claims.filter((claim) => claim !== undefined);
}

/** An object is no better than a part of it that fails. A status that says nothing itself is as good as its parts. */
function partClaims(status: JsonObject, inner: Part[], own: Claim[]): Claim[] {
  const isSilent = own.every(({ says }) => says === "warning");
  const isAtWork = bestClaim(own, "working") !== undefined;
  const isWell = bestClaim(own, "applied", "done", "running") && !bestClaim(own, "failed");
  let isUnclear = isSilent && hasOnlyUnknownConditions(status, own);
  const all = inner.flatMap(({ path, part, depth }) => {
    // What has ended, as a past rollout or a try has, is history to an object that is well.
    if (isWell && hasEndTime(part)) return [];
    // Far down, an error's text is as often a note that was left behind.
    const isFar = MAX_PART_DEPTH - depth >= 2;
    const waiting = path.endsWith(".waiting") && waitingClaim(part);
    const claims = waiting
      ? [waiting]
      : ownClaims(part).filter(({ why }) => !isFar || why !== errorClaim(part)?.why);
    isUnclear ||= isSilent && hasOnlyUnknownConditions(part, claims);
    return claims.flatMap((claim): Claim | [] => {
      const why = claim.why.startsWith("its ")
        ? `its ${path}.${claim.why.slice(4)}`
        : `${path}: ${claim.why}`;
      const isOwnWork = WORK_PART.test(wordsOf(path));
      if (isOwnWork && (claim.says === "failed" || claim.says === "working")) return { ...claim, why };
      if (claim.says === "failed" || claim.says === "broken") {
        const counts = claim.explicit || (!isAtWork && !isFar);
        return counts ? { ...claim, why, says: "broken", action: undefined } : [];
      }
      if (claim.says === "blocked" || !(isSilent || / is (\w*OutOfSync|restarting)\b/i.test(why))) return [];
      return {
        ...claim,
        why,
        says: claim.says === "applied" || claim.says === "done" ? "running" : claim.says,
      };
    });
  });
  // A part that was last written for an earlier generation than another may no longer be in the spec.
  const newest = all.reduce((max, { generation = 0 }) => Math.max(max, generation), 0);
  const current = all.filter(
    ({ says, generation = newest }) => generation === newest && !(isUnclear && says === "running"),
  );
  const failed = failedPartsClaim(status, own);
  return failed ? [failed, ...current] : current;
}

function hasOnlyUnknownConditions(status: JsonObject, claims: Claim[]): boolean {
  return claims.length === 0 && readConditions(status.conditions).some((each) => each.status === "True");
}

/** A status that says nothing of now is as good as its last try, in a field such as `lastOperation` or `lastError`. */
function lastClaim(status: JsonObject, inner: Part[]): Claim | undefined {
  const claims = [status, ...inner.map(({ part }) => part)]
    .flatMap((each) => Object.entries(each))
    // `lastSuccessfulRun` is good whatever has happened since.
    .filter(([key]) =>
      /^last (?!success|succeeded|good|stable|applied|completed|failed|failure)/.test(wordsOf(key)),
    )
    .flatMap(([key, value]) =>
      ownClaims(isObject(value) ? value : { [key.slice(4)]: value }).map((claim) => ({
        ...claim,
        why: claim.why.replace(/^its /, isObject(value) ? `its ${key}.` : "its last"),
      })),
    );
  const [bad, good] = [
    bestClaim(claims, "failed", "broken"),
    bestClaim(claims, "applied", "done", "running"),
  ];
  if (bad) return { ...bad, says: "broken" };
  return bestClaim(claims, "working") ?? (good && { ...good, says: "running" });
}

/** Every object within the status, such as one for each parent, cluster or component. */
function* parts(whole: JsonObject | Json[], prefix: string, depth: number): Generator<Part> {
  if (depth === 0) return;
  for (const [key, part] of Object.entries(whole)) {
    if (typeof part !== "object" || part === null || key === "conditions" || NOT_NOW.test(wordsOf(key)))
      continue;
    // The API version that a status keeps for old clients repeats the rest.
    if (key === "deprecated") continue;
    const path = Array.isArray(whole) ? `${prefix}[${key}]` : prefix ? `${prefix}.${key}` : key;
    const isConditions = key.endsWith("Conditions");
    if (isConditions || isObject(part))
      yield { path, part: isObject(part) && !isConditions ? part : { conditions: part }, depth };
    if (!isConditions) yield* parts(part, path, depth - 1);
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
function expiry({ kind, status }: KubeObject, inner: Part[], now = 0): Claim | undefined {
  // A list may keep the certificates that were replaced.
  const places = [
    { path: "", part: status as JsonObject },
    ...inner.filter(({ path }) => !path.includes("[")),
  ];
  for (const { path, part } of places) {
    for (const [key, value] of Object.entries(part)) {
      const isExpiry =
        (EXPIRY.test(wordsOf(key)) || path.endsWith("expirations")) && /cert|tls/i.test(kind + path + key);
      const since = key === "notAfter" || isExpiry ? timeOf(text(value)) : undefined;
      if (since && since > 0 && since < now)
        return {
          says: "broken",
          why: `${path ? `its ${path}` : "it"} expired at ${value}`,
          since,
          detail: 2,
        };
    }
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
