// With no sidecar: what is remembered of a step that never resyncs or is disruptive. docs/reference/formats.md has the format.
import { type StepDeclaration, UNREADABLE_INPUT } from "../../api/protocol.ts";
import { canonicalJson, sha256 } from "../../diff/hash.ts";
import { field, isObject, type Json } from "../../json/json.ts";
import { type Path, parsePath, selects } from "../../json/path.ts";
import type { Resource } from "../scheme.ts";

/** A hash for each path, input and the version. With one each, a release may name more or fewer and run nothing. */
export type Causes = Record<string, string>;

/** `was`: the causes that the step was done for, before it began on those in `for`. */
export type StepMemory = { state: "done" | "owed" | "doubt"; for: Causes; was?: Causes };

/** An input that cannot be read keeps the hash that it had. */
export function causesOf(step: StepDeclaration, object: Resource, old: Causes | undefined): Causes {
  const hash = (value: Json): string =>
    sha256(canonicalJson([object.metadata.uid ?? "", value])).slice(0, 16);
  const inputs = Object.entries(step.inputs ?? {}).map(([name, value]) => [
    `input ${name}`,
    value === UNREADABLE_INPUT ? field(old, `input ${name}`) : hash(value),
  ]);
  const paths = (step.on ?? []).map((path) => [path, hash(valuesAt(object as Json, parsePath(path)))]);
  return Object.fromEntries(
    [["version", hash(step.version ?? "")], ...paths, ...inputs].filter(([, value]) => value),
  );
}

/** What to remember now. `changed`: the step has a new cause, and has not begun on it. */
export function recall(memory: StepMemory, now: Causes): { memory: StepMemory; changed?: boolean } {
  const changed = differ(memory.for, now);
  if (memory.state !== "owed")
    return changed ? { memory, changed } : { memory: { state: memory.state, for: now } };
  const isTakenBack = changed && memory.was && !differ(memory.was, now);
  return { memory: isTakenBack ? { state: "doubt", for: now } : { ...memory, for: now } };
}

function differ(old: Causes, now: Causes): boolean {
  return Object.keys(now).some((cause) => (field(old, cause) ?? now[cause]) !== now[cause]);
}

function valuesAt(value: Json, [head, ...rest]: Path): Json[] {
  if (head === undefined) return [value];
  const children: [string | number, Json][] = isObject(value)
    ? Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1))
    : [...(Array.isArray(value) ? value.entries() : [])];
  return children
    .filter(([place, child]) => selects(head, place, child))
    .flatMap(([place, child]) =>
      valuesAt(child, rest).map((found) => (isObject(value) ? [place, found] : found)),
    );
}
