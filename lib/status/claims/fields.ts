// What the plain fields of a status claim: phases, flags and errors.
import { isObject, type Json, type JsonObject } from "../../json/json.ts";
import { integer, text } from "../signals.ts";
import type { Claim } from "./claim.ts";
import { ERROR_MESSAGE, type Meaning, meaningOf, namesWork, wordsOf } from "./vocabulary.ts";

/** A field that is about the past or the goal, and not about now. */
export const NOT_NOW =
  /\b(last|previous|past|old|history|events|attempts|desired|target|expected|spec|template)\b/;
const MAIN_PHASE = /^((current|overall) )?(phase|state|status|health)$/;
const OTHER_PHASE = / (phase|state|status|health)$|^(result|stage)$/;
/** In a field with any name, these are bad news if they are its whole value. */
const BAD_VALUE = /^(failed|faulted|degraded|unhealthy|broken|corrupt(ed)?|crash loop back off)$/;
/** Fields that hold a name or a setting, which may be any word. */
const FREE_TEXT = /\b(name|id|key|type|kind|policy|mode|level|on|when|reason|message)$/;
const DONE = /^(ready|healthy|available|succeeded|success(ful)?|completed?|deployed)$/;
// Words that are a verdict only when they are the whole phase.
const WHOLE_PHASES = new Map<string, Meaning>([
  ["red", "failing"],
  ["warning", "failing"],
  ["health warn", "failing"],
  ["yellow", "busy"],
  ["new", "busy"],
  ["missing", "busy"],
  ["started", "good"],
  ["exists", "good"],
  ["enabled", "good"],
  ["approved", "good"],
]);

/** `main` is the claim of the object's own phase. Beside that or Ready, one such as `backupStatus` counts only if it fails. */
export function phaseClaims(
  status: JsonObject,
  { isReady, isPart }: { isReady: boolean; isPart?: boolean },
): { main?: Claim; claims: Claim[] } {
  const message = ["message", "reason", "description", "trace"].map((key) => text(status, key)).find(Boolean);
  const phases = Object.entries(status).flatMap(([key, value]) => {
    const name = wordsOf(key);
    const meaning = NOT_NOW.test(name) ? undefined : meaningOfField(key, name, value);
    return meaning ? { key, name, value: String(value), meaning, isMain: MAIN_PHASE.test(name) } : [];
  });
  const hasMain = phases.some(({ isMain }) => isMain);
  const claimOf = ({ key, name, value, meaning, isMain }: (typeof phases)[number]): Claim => {
    const bare = `its ${key} is ${value}`;
    const why = message && isPart ? `${bare}: ${message}` : (message ?? bare);
    if (meaning === "good")
      return { says: DONE.test(isMain ? wordsOf(value) : name) ? "done" : "running", why: bare };
    if (meaning === "paused") return { says: "paused", why };
    // A pod that cannot start stays Pending, and only its message says so.
    if (meaning === "busy" && /^\w*(BackOff|ErrImagePull|Unschedulable|ConfigError)\b/.test(message ?? ""))
      return { says: "broken", why, explicit: true, detail: 2 };
    if (meaning === "busy") return { says: "working", why, detail: message ? 1 : 0 };
    const isOwn = isMain || (!hasMain && OTHER_PHASE.test(name) && phases.length === 1);
    const isWork = (isOwn && !name.endsWith("health")) || namesWork(`${key} ${value}`);
    const isSpecific = message !== undefined || wordsOf(value).includes(" ");
    return {
      says: isWork ? "failed" : "broken",
      why: message ? why : bare + failureCount(status),
      explicit: true,
      detail: isSpecific ? 2 : 0,
    };
  };
  const claims = phases
    .filter(({ key, value, isMain, meaning }) => {
      if (isMain || meaning === "failing" || meaning === "negative") return true;
      return (
        !hasMain && (!isReady || meaning !== "busy" || namesWork(`${key} ${value}`) || value === "false")
      );
    })
    .sort((a, b) => rank(a.name) - rank(b.name))
    .map(claimOf);
  return { main: hasMain || phases.length === 1 ? claims[0] : undefined, claims };
}

function rank(name: string): number {
  return MAIN_PHASE.test(name) ? Number(name.endsWith("health")) : 2;
}

function meaningOfField(key: string, name: string, value: Json): Meaning | undefined {
  if (typeof value === "object" || typeof value === "number") return undefined;
  const [firstWord = ""] = name.split(" ");
  if (/^(true|false)$/i.test(String(value))) {
    // A longer name is as often that of a setting, such as `retryOnError`.
    if (!/^\w+( to use)?$|^failed /.test(name) || /^(retry|timeout|fail|backoff|critical)$/.test(name))
      return undefined;
    if (/^true$/i.test(String(value))) return meaningOf(firstWord);
    if (name === "valid" || name === "healthy") return "negative";
    return DONE.test(firstWord) ? "busy" : undefined;
  }
  const words = wordsOf(String(value));
  const isPhase =
    MAIN_PHASE.test(name) || OTHER_PHASE.test(name) || (name === firstWord && meaningOf(name) === "good");
  if (!isPhase)
    return BAD_VALUE.test(words) && /^\w+$/.test(key) && !FREE_TEXT.test(name) ? "failing" : undefined;
  const meaning = WHOLE_PHASES.get(words) ?? meaningOf(words);
  if (meaning === "negative" && /\b(not|out of)\b/.test(words)) return "busy";
  return meaning ?? (MAIN_PHASE.test(name) && /^\w+ing\b/.test(words) ? "busy" : undefined);
}

/** Such as ` (startFailure.consecutiveFailCount is 5)`. */
function failureCount(status: JsonObject): string {
  const fields = Object.entries(status).flatMap(([key, value]): [string, Json][] =>
    isObject(value)
      ? Object.entries(value).map(([inner, count]) => [`${key}.${inner}`, count])
      : [[key, value]],
  );
  const found = fields.find(
    ([path, value]) => integer(value) && /\bfail(ure)? count$|\bfailures$/.test(wordsOf(path)),
  );
  return found ? ` (${found[0]} is ${found[1]})` : "";
}

/** A field such as `error`, `syncErrors` or `failureMessage`. */
export function errorClaim(status: JsonObject): Claim | undefined {
  for (const [key, value] of Object.entries(status)) {
    const name = wordsOf(key);
    if (!/(^| )(errors?|(err|error|failure) (message|reason|msg))$/.test(name) || NOT_NOW.test(name))
      continue;
    const first = Array.isArray(value) ? value[0] : value;
    const why = isObject(first) ? text(first, "message") : text(first);
    if (why && !/^(none|null|nil|false|0|no errors?)$/i.test(why))
      return { says: "failed", why, explicit: true, detail: 2 };
  }
  return undefined;
}

/** For a status that says nothing else: a `lastError`, or a message that begins as an error does. */
export function hintOfError(status: JsonObject): Claim | undefined {
  const message = text(status, "message");
  const why = text(status, "lastError") ?? (ERROR_MESSAGE.test(message ?? "") ? message : undefined);
  return why ? { says: "broken", why, explicit: true, detail: 2 } : undefined;
}

/** A count or a list of parts that have failed, such as `failedTasks`. During work, a count may be of tries. */
export function failedPartsClaim(status: JsonObject, isAtWork: boolean): Claim | undefined {
  for (const [key, value] of Object.entries(status)) {
    const parts = typeof value === "object" ? Object.keys(value ?? {}).length : !isAtWork && integer(value);
    if (parts && /^(failed|unhealthy|degraded) \w/.test(wordsOf(key)) && !NOT_NOW.test(wordsOf(key)))
      return { says: "broken", why: `its ${key} has ${parts}`, explicit: true };
  }
  return undefined;
}
