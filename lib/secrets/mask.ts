// Hides credentials in values and text. docs/reference/credentials.md gives the rules.
import { isObject, type Json, type JsonObject, nestsDeeper, parseJson, stringifyJson } from "../json/json.ts";
import { COMMANDS, POSITIONAL, TAKES_PASSWORD } from "./commands.ts";
import { kindOfName } from "./names.ts";
import { matchedSpans, type Span } from "./patterns.ts";
import { enter, hides, type MaskRules, PLAIN, rootScope, type Scope } from "./scope.ts";
import { decodedBase64, HIDDEN, HIDDEN_NEW, isHarmless, looksLikeName, looksRandom } from "./shapes.ts";
import { type Hide, hideSpans, secretSpans } from "./text.ts";

/** JSON in base64 in JSON is real (a Docker configuration). Each further layer would cost another pass. */
const MAX_LAYERS = 3;
/** Embedded JSON that nests deeper is treated as any other text. */
const MAX_EMBEDDED_DEPTH = 50;
/** How many arguments before a flag the program's name is looked for. */
const PROGRAM_DISTANCE = 12;

export type MaskRun = {
  /** Called for each credential. */
  hide?: Hide;
  /** Lets views that share parts, as those of one record do, be masked for the cost of their differences. */
  seen?: Map<Json, { kind: Scope["kind"]; masked: Json }>;
  layers?: number;
};

/** Hides credentials at any depth of a view or an object. */
export function maskValue(value: Json, options: MaskRules = {}, run: MaskRun = {}): Json {
  return maskIn(rootScope(options), value, run);
}

/** Hides credentials in a message or any other text. */
export function maskText(text: string): string {
  return hideSpans(text, secretSpans(text));
}

/** The result shares with `value` every part that holds no credential. */
export function maskIn(scope: Scope, value: Json, run: MaskRun = {}): Json {
  if (typeof value === "boolean" || value === null) return value;
  if (typeof value !== "object") {
    if (hides(scope, value)) return hideWhole(String(value), run);
    return typeof value === "string" ? maskString(scope, value, run) : value;
  }
  const known = run.seen?.get(value);
  if (known?.kind === scope.kind) return known.masked;
  const masked = isObject(value) ? maskFields(scope, value, run) : maskItems(scope, value, run);
  run.seen?.set(value, { kind: scope.kind, masked });
  return masked;
}

/** The field or item `place` of `parent`, whose own scope is `scope`. */
export function maskChild(scope: Scope, parent: Json, place: string | number, run: MaskRun = {}): Json {
  const value = (parent as JsonObject)[place] as Json;
  const inner = enter(scope, parent, place);
  const spans =
    Array.isArray(parent) && typeof value === "string" ? argumentSpans(parent, place as number) : [];
  return maskIn(inner, spans.length > 0 ? hideSpans(value as string, spans, run.hide) : value, run);
}

/**
 * Masks the two sides of a change. Where a string changed in more than a credential, the credential's own change
 * would go unseen, so it is marked.
 */
export function maskChange(maskOld: (run: MaskRun) => Json, maskNew: (run: MaskRun) => Json): [Json, Json] {
  const secrets = new Set<string>();
  const old = maskOld({ hide: collectInto(secrets) });
  const value = maskNew({});
  if (typeof value !== "string" || secrets.size === 0 || old === value) return [old, value];
  return [old, maskNew({ hide: (secret) => (secrets.has(secret) ? HIDDEN : HIDDEN_NEW) })];
}

export function collectInto(secrets: Set<string>): Hide {
  return (secret) => {
    secrets.add(secret);
    return HIDDEN;
  };
}

/** A map's key shows in paths. It may be a URL, or in a map such as `apiKeys` the credential itself. */
export function maskKey(scope: Scope, key: string, run: MaskRun = {}): string {
  const isKey =
    scope.kind === "secret" && /^[\w+/=-]{8,}$/.test(key) && !/[a-z]{3}[A-Z]{2}/.test(key.slice(0, 24));
  if (
    (isKey && !looksLikeName(key) && kindOfName(key) === "other") ||
    (scope.kind === "secret" && looksRandom(key))
  ) {
    return hideWhole(key, run);
  }
  return hideSpans(key, secretSpans(key), run.hide);
}

function maskFields(scope: Scope, object: JsonObject, run: MaskRun): Json {
  const keys = Object.keys(object);
  const values = keys.map((key) =>
    object[key] === undefined ? undefined : maskChild(scope, object, key, run),
  );
  const shown = keys.map((key) => maskKey(scope, key, run));
  if (keys.every((key, index) => key === shown[index] && object[key] === values[index])) return object;
  // Two keys may be masked alike, and neither field may be lost.
  const repeats = new Map<string, number>();
  return Object.fromEntries(
    shown.map((key, index) => {
      if (!key.includes(HIDDEN)) return [key, values[index]];
      const count = (repeats.get(key) ?? 0) + 1;
      repeats.set(key, count);
      return [count > 1 ? `${key} ${count}` : key, values[index]];
    }),
  ) as JsonObject;
}

function maskItems(scope: Scope, items: Json[], run: MaskRun): Json {
  const masked = items.map((_, index) => maskChild(scope, items, index, run));
  return masked.every((item, index) => item === items[index]) ? items : masked;
}

/** An argument such as `-pabc` is a password only after a program such as `mysql`, so the command is put together. */
function argumentSpans(items: Json[], index: number): Span[] {
  const [previous, item] = [items[index - 1], items[index] as string];
  const isFlag = typeof previous === "string" && /^(?:-[apuwP]|--(?:proxy-)?user)$/.test(previous);
  const words = items.slice(Math.max(0, index - PROGRAM_DISTANCE), index);
  const isPositional = words.some((word) => typeof word === "string" && TAKES_PASSWORD.test(word.slice(-32)));
  if (!isFlag && !isPositional && !/^-p./.test(item)) return [];
  // The program is often in another field. `-p` is also a port, a path or a profile, which all look like names.
  if (previous === "-p" && /^[^-/:$][^/:]*$/.test(item) && !looksLikeName(item)) return [[0, item.length]];
  if (/^-p[^\s/:=]+$/.test(item) && !looksLikeName(item) && !looksLikeName(item.slice(2)))
    return [[2, item.length]];
  const before = `${words.map((word) => (typeof word === "string" ? word.slice(-32) : "")).join(" ")} `;
  return [...matchedSpans(before + item, [...COMMANDS, ...POSITIONAL])]
    .filter(([start]) => start >= before.length && !item.endsWith(HIDDEN_NEW))
    .map(([start]) => [start - before.length, item.length]);
}

function maskString(scope: Scope, text: string, run: MaskRun): string {
  const { layers = 0 } = run;
  if (layers < MAX_LAYERS) {
    const within = { hide: run.hide, layers: layers + 1 };
    const embedded = embeddedJson(text);
    if (embedded !== undefined) {
      const masked = maskIn(PLAIN, embedded, within);
      return masked === embedded ? text : stringifyJson(masked, text.trim().includes("\n") ? 2 : undefined);
    }
    const decoded = decodedBase64(text);
    if (decoded !== undefined)
      return maskString(PLAIN, decoded, within) === decoded ? text : hideWhole(text, run);
  }
  // With no scheme or port, only the password's shape tells this from `user:alice@example.com`.
  const [, user, password, host] = /^([\w.-]{1,64}):([^\s/]{1,256})@([\w.-]{1,253})$/.exec(text) ?? [];
  if (password && !looksLikeName(password) && !isHarmless(password) && /proxy|dsn|ur[il]/i.test(scope.name)) {
    return `${user}:${hideWhole(password, run)}@${host}`;
  }
  if (scope.kind === "plain" && looksRandom(text) && kindOfName(scope.name) !== "descriptive") {
    return hideWhole(text, run);
  }
  return hideSpans(text, secretSpans(text, scope.name), run.hide);
}

/** The object or list that a whole string holds as JSON, if it does. */
export function embeddedJson(text: string): Json | undefined {
  if (!/^\s*(?:\{\s*["}]|\[\s*["{[\]\d])/.test(text) || !/[}\]]/.test(text.trimEnd().slice(-1)))
    return undefined;
  try {
    const value = parseJson(text);
    return nestsDeeper(value, MAX_EMBEDDED_DEPTH) ? undefined : value;
  } catch {
    return undefined;
  }
}

function hideWhole(secret: string, { hide }: MaskRun): string {
  return hide?.(secret) ?? HIDDEN;
}
