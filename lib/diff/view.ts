import { getOrCreate } from "../json/get-or-create.ts";
import { field, isObject, type JsonObject } from "../json/json.ts";
import { formatPath, type Path, parsePath } from "../json/path.ts";
import { omit, pick } from "../json/select.ts";
import type { ViewRules } from "./view-rules.ts";

export const OWN_PREFIX = "kubectl-reconcile.dev/";
const LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration";
const NOT_INTENT = ["apiVersion", "kind", "metadata", "status"];

/**
 * The object's intent, in the object's own shape, and the `redact` rules that found a value.
 * A view can itself be viewed, which narrows it by a second set of rules.
 */
export function viewOf(object: object, rules: ViewRules): { view: JsonObject; redacted: string[] } {
  const { include, ignore, redact } = parsed(rules);
  const redacted = new Set<string>();
  const source = omit(object as JsonObject, redact, (path) => redacted.add(formatPath(path))) as JsonObject;
  const { metadata, ...content } = omit(
    { ...contentOf(source, include), metadata: trackedMetadata(source, rules) },
    ignore,
  ) as JsonObject;
  const maps = Object.entries(metadata ?? {}).filter(([, map]) => Object.keys(map).length > 0);
  return {
    view: maps.length > 0 ? { ...content, metadata: Object.fromEntries(maps) } : content,
    redacted: [...redacted].sort(),
  };
}

export function withoutMetadata({ metadata: _, ...content }: JsonObject): JsonObject {
  return content;
}

function contentOf(object: JsonObject, include: Path[]): JsonObject {
  if (include.length > 0) return (pick(object, include) ?? {}) as JsonObject;
  return Object.fromEntries(Object.entries(object).filter(([key]) => isIntent(key)));
}

/** Whether a top-level field is the user's to set. Some kinds have such fields beside `spec`, or instead of it. */
export function isIntent(key: string): boolean {
  return !NOT_INTENT.includes(key);
}

/** Like `parsePath`, but refuses a path at which no view can have a value. */
export function parseViewPath(text: string): Path {
  const path = parsePath(text);
  const [root] = path;
  if (typeof root === "string" && (root === "metadata" || isIntent(root))) return path;
  throw new Error(`${text} is never part of a view; start the path with a field such as spec`);
}

function trackedMetadata(object: JsonObject, rules: ViewRules): JsonObject {
  const tracked = (name: "annotations" | "labels"): JsonObject => {
    const map = field(object, "metadata", name);
    const entries = isObject(map) ? Object.entries(map) : [];
    return Object.fromEntries(entries.filter(([key]) => tracksKey(rules[name], key)));
  };
  return { annotations: tracked("annotations"), labels: tracked("labels") };
}

/** Whether the `annotations` or `labels` patterns name this key. */
export function tracksKey(patterns: string[], key: string): boolean {
  if (key === LAST_APPLIED || key.startsWith(OWN_PREFIX)) return false;
  return patterns.some((pattern) =>
    pattern.endsWith("*") ? key.startsWith(pattern.slice(0, -1)) : key === pattern,
  );
}

type ParsedRules = Record<"include" | "ignore" | "redact", Path[]>;
const parsedRules = new WeakMap<ViewRules, ParsedRules>();

function parsed(rules: ViewRules): ParsedRules {
  return getOrCreate(parsedRules, rules, () => ({
    include: rules.include.map(parsePath),
    ignore: rules.ignore.map(parsePath),
    redact: rules.redact.map(parsePath),
  }));
}
