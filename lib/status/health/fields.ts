// What the plain fields of a status say of an object's health: phases, flags, errors and counts.
import { field, isObject, type Json, type JsonObject } from "../../json/json.ts";
import { integer, text } from "../signals.ts";
import { type Health, type HealthReading, reading } from "./reading.ts";
import { type Meaning, meaningOf, meaningOfName, wordsOf } from "./vocabulary.ts";

const MAIN_PHASE = /^(phase|state|status|health)$/;
const OTHER_PHASE = / (phase|state|status|health)$|^result$/;
/** A field that is about the past or the goal, and not about now. */
export const NOT_NOW = /\b(last|previous|history|desired|target|expected)\b/;
const ERROR_FIELD = /^(errors?|(error|failure) (message|reason|msg))$/;
const CONCLUSIVE = /^(ready|healthy|available|succeeded|success(ful)?|completed?|deployed)$/;
// Words that are a verdict only when they are the whole phase.
const WHOLE_PHASES = new Map<string, Meaning>([
  ["red", "failing"],
  ["warning", "failing"],
  ["yellow", "busy"],
  ["new", "busy"],
]);
const HEALTH: Record<Meaning, Health> = {
  paused: "Suspended",
  failing: "Degraded",
  negative: "Degraded",
  busy: "Progressing",
  good: "Healthy",
};

/** One reading for each phase, and for each flag such as `ready: true`. The object's own phase comes first. */
export function readPhases(status: JsonObject): HealthReading[] {
  const message = text(status, "message") ?? text(status, "reason") ?? text(status, "description");
  const found = Object.entries(status).flatMap(([key, value]) => {
    const name = wordsOf(key);
    const meaning = NOT_NOW.test(name) ? undefined : meaningOfField(name, value);
    if (!meaning) return [];
    const main = MAIN_PHASE.test(name);
    const why = meaning !== "good" && message ? message : `its ${key} is ${value}`;
    const conclusive = meaning === "good" && CONCLUSIVE.test(main ? wordsOf(String(value)) : name);
    return [{ main, found: { ...reading(HEALTH[meaning], why), conclusive } }];
  });
  const hasMain = found.some(({ main }) => main);
  // Beside the object's own phase, that of a part counts only if it fails.
  return found
    .filter((each) => each.main || !hasMain || each.found.health === "Degraded")
    .sort((a, b) => Number(b.main) - Number(a.main))
    .map((each) => each.found);
}

function meaningOfField(name: string, value: Json): Meaning | undefined {
  const flag = /^(true|false)$/i.test(typeof value === "object" ? "" : String(value));
  if (flag) {
    const meaning = meaningOf(name.split(" ")[0]);
    if (meaning === "failing" && meaningOfName(name) === "good") return undefined;
    if (/^true$/i.test(String(value))) return meaning;
    return CONCLUSIVE.test(name.split(" ")[0] ?? "") ? "busy" : undefined;
  }
  const isPhase =
    MAIN_PHASE.test(name) || OTHER_PHASE.test(name) || (/^\w+$/.test(name) && meaningOf(name) === "good");
  if (typeof value !== "string" || !isPhase) return undefined;
  const words = wordsOf(value);
  const meaning = WHOLE_PHASES.get(words) ?? meaningOf(value);
  if (meaning === "negative" && /\bnot\b/.test(words)) return "busy";
  return meaning ?? (MAIN_PHASE.test(name) && /^\w+ing\b/.test(words) ? "busy" : undefined);
}

export function readError(status: JsonObject): HealthReading | undefined {
  for (const [key, value] of Object.entries(status)) {
    if (!ERROR_FIELD.test(wordsOf(key))) continue;
    const first = Array.isArray(value) ? value[0] : value;
    const message = isObject(first) ? text(first, "message") : text(first);
    if (message) return reading("Degraded", message);
  }
  return undefined;
}

/** A count or a list of parts that have failed, such as `failedTasks`. */
export function readFailedParts(status: JsonObject): HealthReading | undefined {
  for (const [key, value] of Object.entries(status)) {
    const parts = typeof value === "object" ? Object.keys(value ?? {}).length : integer(value);
    if (parts && /^failed \w/.test(wordsOf(key))) return reading("Degraded", `its ${key} has ${parts}`);
  }
  return undefined;
}

/** The names that Deployment and DaemonSet use, which most operators copy. */
const COUNTS = [
  { wanted: ["desiredNumberScheduled"], ready: ["numberReady", "numberAvailable"] },
  {
    wanted: ["desiredReplicas", "replicas", "size"],
    ready: ["readyReplicas", "availableReplicas", "updatedReadyReplicas", "ready"],
  },
];

export function readCounts(status: JsonObject, spec: Json | undefined): HealthReading | undefined {
  const first = (names: string[]): number | undefined =>
    names.map((name) => integer(field(status, name))).find((count) => count !== undefined);
  for (const names of COUNTS) {
    const [wanted, ready] = [integer(field(spec, "replicas")) ?? first(names.wanted), first(names.ready)];
    if (wanted === undefined || ready === undefined) continue;
    return reading(ready < wanted ? "Progressing" : "Healthy", `${ready} of ${wanted} replicas are ready`);
  }
  const short = readShortfall(status);
  if (short) return short;
  // A ratio as `kubectl get` prints it.
  for (const [key, value] of Object.entries(status)) {
    const [, ready, wanted] = /^(\d+)\/(\d+)$/.exec(text(value) ?? "") ?? [];
    if (wanted && /\b(ready|replicas)\b/.test(wordsOf(key))) {
      return reading(Number(ready) < Number(wanted) ? "Progressing" : "Healthy", `its ${key} is ${value}`);
    }
  }
  return undefined;
}

/** Counts of other things than replicas: `readyInstances` of `instances`, or `currentHealthy` of `expectedNodes`. */
function readShortfall(status: JsonObject): HealthReading | undefined {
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
  if (!wanted || ready.value >= wanted.value) return undefined;
  return reading(
    "Progressing",
    `its ${ready.key} is ${ready.value}, and its ${wanted.key} is ${wanted.value}`,
  );
}
