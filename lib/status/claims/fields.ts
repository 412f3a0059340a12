// What the plain fields of a status claim: phases, flags and errors.
import { isObject, type Json, type JsonObject } from "../../json/json.ts";
import { integer, listOf, text } from "../signals.ts";
import { bestClaim, type Claim } from "./claim.ts";
import {
  ACHIEVED,
  ERROR_MESSAGE,
  type Meaning,
  meaningOf,
  namesFailure,
  namesWork,
  wordsOf,
} from "./vocabulary.ts";

/** A field that is about the past or the goal, and not about now. */
export const NOT_NOW =
  /\b(last|previous|past|old|history|events|attempts|desired|target|expected|spec|template)\b/;
const MAIN_PHASE = /^((current|overall) )?(phase|state|status|health)$/;
const OTHER_PHASE = / (phase|state|status|health|progress)$|^(result|stage|outcome)$/;
/** In a field with any name, these are bad news if they are its whole value. */
const BAD_VALUE =
  /^(failed|error(ed)?|faulted|degraded|unhealthy|unreachable|broken|corrupt(ed)?|crash loop back off)$/;
/** Fields that hold a name or a setting, which may be any word. */
const FREE_TEXT =
  /\b(name|id|key|type|kind|policy|mode|level|severity|verbosity|log|logging|action|on|when|reason|message)$/;
const MESSAGES = ["message", "reason", "description", "trace", "errorMessage"];
const DONE = /^(ready|healthy|available|succeeded|success(ful)?|completed?|deployed)$/;
// Words that are a verdict only when they are the whole phase.
const WHOLE_PHASES: [RegExp, Meaning][] = [
  [/^(red|warning|health warn|blocked)$/, "failing"],
  [/^(yellow|new|missing|upgrade)$/, "busy"],
  [/^(started|exists|enabled|approved|live|alive|idle|current|good|pass|steady|in use)$/, "good"],
];
/** Kubernetes' own words for a pod that cannot be made or started, which operators pass on. */
const CANNOT_START =
  /^\w*(BackOff|ErrImage\w+|InvalidImageName|Unschedulable|(Config|Container)Error)\b|^pods "\S+" is forbidden/;
const STACK_FRAME = /\n[ \t]+(at |\.\.\. \d).*/g;

/** `main` is the claim of the object's own phase. Beside that or Ready, one such as `backupStatus` counts only if it fails. */
export function phaseClaims(
  status: JsonObject,
  { isReady, isPart }: { isReady: boolean; isPart?: boolean },
): { main?: Claim; claims: Claim[] } {
  const message = MESSAGES.map((key) => text(status, key))
    .find(Boolean)
    ?.replace(STACK_FRAME, "");
  const hasEnded = ["phase", "state"].some((key) =>
    /^(completed?|finished|done)$/i.test(text(status, key) ?? ""),
  );
  const phases = Object.entries(status).flatMap(([key, value]) => {
    const name = wordsOf(key);
    if (!isPart && MAIN_PHASE.test(name) && /^(terminated|deleted|scaled down)$/.test(wordsOf(text(value))))
      return { key, name, value: String(value), meaning: "paused" as Meaning, isMain: true };
    const didNotPass = hasEnded && value === false && /^(pass(ed)?|success(ful)?|succeeded)$/.test(name);
    const meaning = didNotPass
      ? "negative"
      : NOT_NOW.test(name)
        ? undefined
        : meaningOfField(key, name, value);
    return meaning ? { key, name, value: String(value), meaning, isMain: MAIN_PHASE.test(name) } : [];
  });
  const hasMain = phases.some(({ isMain }) => isMain);
  const claimOf = ({ key, name, value, meaning, isMain }: (typeof phases)[number]): Claim => {
    const bare = `its ${key} is ${value}`;
    const why = message && isPart ? `${bare}: ${message}` : (message ?? bare);
    if (meaning === "good")
      return { says: DONE.test(isMain ? wordsOf(value) : name) ? "done" : "running", why: bare };
    if (meaning === "paused") return { says: "paused", why };
    // What cannot start stays Pending or not ready, and only its message says so.
    const isStuck = /^false$|^not.?ready$/i.test(value)
      ? namesFailure(message)
      : CANNOT_START.test(message ?? "") || ERROR_MESSAGE.test(message ?? "");
    if (meaning === "busy" && isStuck) return { says: "broken", why, explicit: true, detail: 2 };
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
    .filter(({ key, name, value, isMain, meaning }) => {
      if (isMain || meaning === "failing" || meaning === "negative") return true;
      return (
        !hasMain &&
        (!isReady ||
          meaning !== "busy" ||
          namesWork(`${key} ${value}`) ||
          (value === "false" && !/ ready$/.test(name)))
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
  if (/^(true|false)$/i.test(String(value))) return meaningOfFlag(name, /^true$/i.test(String(value)));
  const words = wordsOf(String(value));
  const isPhase =
    MAIN_PHASE.test(name) || OTHER_PHASE.test(name) || (!name.includes(" ") && meaningOf(name) === "good");
  if (!isPhase)
    return BAD_VALUE.test(words) && /^\w+$/.test(key) && !FREE_TEXT.test(name) ? "failing" : undefined;
  const meaning = WHOLE_PHASES.find(([whole]) => whole.test(words))?.[1] ?? meaningOf(words);
  if (meaning === "negative" && /\b(not|out of)\b/.test(words)) return "busy";
  if (meaning) return meaning;
  if (MAIN_PHASE.test(name) && /^\w+ing\b/.test(words)) return "busy";
  return ACHIEVED.test(words) ? "good" : undefined;
}

/** A long name is as often that of a setting, such as `retryOnError`. */
function meaningOfFlag(name: string, isSet: boolean): Meaning | undefined {
  if (isSet && /^(failed|no matching) |^has (errors?|failures?)$| (failed|degraded|expired)$/.test(name))
    return /^(allow|ignore|skip|retry|include|keep|delete)\b|\b(on|if|when)\b/.test(name)
      ? undefined
      : meaningOf(name);
  const flag = /^(?:is |\w+ (?=ready$))?(\w+)(?: to use)?$/.exec(name)?.[1];
  if (!flag || /^(retry|timeout|fail|backoff|critical|init)$/.test(flag)) return undefined;
  if (isSet) return meaningOf(flag);
  if (flag === "valid" || flag === "healthy") return "negative";
  return DONE.test(flag) || flag === "synced" ? "busy" : undefined;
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

/** A container's `waiting` state, as an operator has copied it from a pod. */
export function waitingClaim(part: JsonObject): Claim | undefined {
  const reason = text(part, "reason") ?? "";
  if (!CANNOT_START.test(reason)) return undefined;
  return {
    says: "broken",
    why: [reason, text(part, "message")].filter(Boolean).join(": "),
    explicit: true,
    detail: 2,
  };
}

export function warningClaim({ warning, warnings }: JsonObject): Claim | undefined {
  const why = text(warning) ?? text(listOf(warnings)[0]) ?? text(listOf(warnings)[0], "message");
  return why ? { says: "warning", why } : undefined;
}

/** For a status that says nothing else: a message or a reason that names a failure. */
export function messageClaim(status: JsonObject): Claim | undefined {
  const why = [text(status, "message"), text(status, "reason")].find((each) =>
    namesFailure(each?.replace(/timeout|retry\b/gi, "")),
  );
  return why ? { says: "broken", why, explicit: true, detail: 2 } : undefined;
}

/** A count or a list of bad parts. `failedTasks` may be tries, during work or after success. `unhealthyNodes` is about now. */
export function failedPartsClaim(status: JsonObject, own: Claim[]): Claim | undefined {
  const isAtWork = bestClaim(own, "working") !== undefined;
  const bad = bestClaim(own, "applied", "done")
    ? /^(unhealthy|degraded) \w+s$/
    : /^(failed|unhealthy|degraded) \w/;
  for (const [key, value] of Object.entries(status)) {
    const parts = typeof value === "object" ? Object.keys(value ?? {}).length : !isAtWork && integer(value);
    if (parts && bad.test(wordsOf(key)) && !NOT_NOW.test(wordsOf(key)))
      return { says: "broken", why: `its ${key} has ${parts}`, explicit: true };
  }
  return undefined;
}
