// What a value's place says about it: its own name, the fields above and beside it, and the schema.
import { field, type Json } from "../json/json.ts";
import { type Path, parsePath, pathsWithin } from "../json/path.ts";
import { isPasswordName, kindOfName, MAX_NAME_LENGTH, mayNameCredential, wordsOf } from "./names.ts";
import { HIDDEN, isHarmless, looksLikeName } from "./shapes.ts";

export type Scope = {
  /**
   * `secret` and `ambiguous` are as for a name. `always` is known to be secret, from the schema or as a Secret's
   * data. `labels` is in a selector or reference, where names such as `key` and `secret` mean nothing.
   */
  kind: "always" | "secret" | "ambiguous" | "labels" | "plain";
  /** The nearest field's name. */
  name: string;
  /** What remains of each of the schema's secret paths that lead through here. */
  paths: readonly Path[];
};

export type MaskRules = {
  /** The fields that the schema marks as secret, such as `spec.users[*].pin`. */
  secretPaths?: readonly string[];
};

export const PLAIN: Scope = { kind: "plain", name: "", paths: [] };
export const ALWAYS: Scope = { ...PLAIN, kind: "always" };

const LABELS = /^(?:labels|matchLabels|matchExpressions|matchFields|nodeSelector|tolerations|taints)$/;
const VALUE = /^(?:values?|default|defaultValue|stringValue)$/i;
const NAMING_FIELDS = ["name", "key", "header", "Name", "Key", "path", "OptionName", "optionName"];
const TELLING_FIELDS = [...NAMING_FIELDS, "kind", "operator", "remoteKey", "remoteRef", "secretName"];
/** The endings of two fields of which the first names the second, as `ParameterKey` does `ParameterValue`. */
const PAIRS = [
  { names: ["Key", "Name"], values: ["Value", "Values"] },
  { names: ["key", "name"], values: ["value", "values"] },
  { names: ["KEY", "NAME"], values: ["VALUE", "VALUES"] },
];
/** These hold settings when they are objects, as `authorization: {type: simple}` does. */
const SETTINGS_OBJECT = /^(?:authorization|auth|cookie|jwt|signature|seed|bearer)$/;
const SECRET_NAME = /(?:^|-)(?:tls|certs?|creds|credentials)(?:-|$)|-secret$/;
const FLAG = /^--?[\w.-]{2,64}$/;

export function rootScope({ secretPaths }: MaskRules = {}): Scope {
  return secretPaths?.length ? { ...PLAIN, paths: secretPaths.map(parsePath) } : PLAIN;
}

/** The scope of the field or item `place` of `parent`, whose own scope is `scope`. */
export function enter(scope: Scope, parent: Json, place: string | number): Scope {
  if (scope.kind === "always") return scope;
  const inner =
    typeof place === "string" ? fieldScope(scope, parent, place) : itemScope(scope, parent, place);
  if (scope.paths.length === 0) return inner;
  const child = (typeof place === "string" ? field(parent, place) : (parent as Json[])[place]) ?? null;
  const paths = pathsWithin(scope.paths, place, child);
  return paths.some(({ length }) => length === 0) ? ALWAYS : { ...inner, paths };
}

/** All the fields that bear on the scope of the field `key` beside them. */
export function tellingFields(key: string): string[] {
  return [
    ...TELLING_FIELDS,
    ...pairedFields(key, "values", "names"),
    ...pairedFields(key, "names", "values"),
  ];
}

function pairedFields(key: string, from: "names" | "values", to: "names" | "values"): string[] {
  for (const pair of PAIRS) {
    const ending = pair[from].find((text) => key.endsWith(text));
    if (ending) return pair[to].map((other) => key.slice(0, -ending.length) + other);
  }
  return [];
}

/** The name that a field beside it gives to the field `key`. `secretValue` is secret whatever `secretName` says. */
function labelOf(parent: Json, key: string): string | undefined {
  const fields = VALUE.test(key) ? NAMING_FIELDS : pairedFields(key, "values", "names");
  const labels = fields.map((name) => field(parent, name)).filter(isText);
  if (labels.length === 0 || VALUE.test(key)) return labels[0];
  return kindOfName(key) === "secret" ? undefined : labels.find(mayHoldCredential);
}

export function mayHoldCredential(name: string): boolean {
  return mayNameCredential(name) && ["secret", "ambiguous"].includes(kindOfName(name));
}

/** Whether the text of a field such as `ParameterKey` is a name. `DBPassword` is one, for all its capitals. */
export function isLabel(text: Json | undefined): boolean {
  return isText(text) && looksLikeName(text.replace(/(?<=[A-Z]{2})(?=[A-Z][a-z]{2})/, "-"));
}

/** The argument after `--password` is judged as a field of that name. */
function itemScope(scope: Scope, list: Json, index: number): Scope {
  const [flag, item] = [(list as Json[])[index - 1], (list as Json[])[index]];
  // A list of `secrets` names them.
  if (scope.name === "secrets" && typeof item === "string") return { ...scope, kind: "ambiguous" };
  if (typeof flag !== "string" || !FLAG.test(flag) || String(item).startsWith("--")) return scope;
  const kind = kindOfName(flag);
  return kind === "secret" || kind === "ambiguous" ? { ...scope, kind, name: flag } : scope;
}

function fieldScope(scope: Scope, parent: Json, key: string): Scope {
  const has = (name: string): boolean => field(parent, name) !== undefined;
  const as = (kind: Scope["kind"], name = key): Scope => ({
    kind,
    name: name.slice(-MAX_NAME_LENGTH),
    paths: [],
  });
  if (key === "stringData" || (key === "data" && field(parent, "kind") === "Secret")) return ALWAYS;
  if (scope.kind === "labels" || LABELS.test(key)) return as("labels");

  const label = labelOf(parent, key);
  const name = label !== undefined && mayNameCredential(label) ? label : key;
  const inherited =
    scope.kind === "plain" || SETTINGS_OBJECT.test(lastWord(scope.name)) ? "plain" : scope.kind;
  if (!mayNameCredential(name) && inherited === "plain") return as("plain", label ?? key);
  const kind = kindOfName(name);
  if (kind === "descriptive") {
    // In `passwords: {user: …}` and `password: {hash: …}`, the field says which credential, or in what form.
    const mayHold = inherited === "secret" && /^(?:hash|api|url|id)$/.test(key);
    const isOwner = lastWord(scope.name) === "passwords" && key === "user";
    return isOwner ? as("secret", scope.name) : as(mayHold ? "ambiguous" : "plain", name);
  }
  if (kind === "other") return as(inherited, inherited === "plain" ? name : scope.name);

  const namesValue = kind === "ambiguous" && pairedFields(key, "names", "values").some(has);
  if (namesValue && inherited === "plain" && isLabel(field(parent, key))) return as("plain");
  // Kubernetes' SecretKeySelector and KeyToPath, and the like in other APIs, name a key of a Secret.
  const inReference = /Refs?$|Selector$/.test(scope.name);
  if (key === "key" && (inReference || has("operator"))) return as("plain");
  const besideReference =
    has("remoteRef") ||
    has("remoteKey") ||
    (/key$/i.test(key) && (has("secretName") || inReference)) ||
    (key === "key" && (has("name") || has("path"))) ||
    (has("secretName") && /Secret$/.test(scope.name));
  if (besideReference) return as("ambiguous", name);
  return as(key === "key" && inherited === "secret" ? "secret" : kind, name);
}

/** Whether a string or number in this scope is hidden whole. */
export function hides({ kind, name }: Scope, value: string | number | bigint): boolean {
  const text = String(value);
  if (kind === "always") return text !== "" && text !== HIDDEN;
  if (kind === "plain" || kind === "labels" || isHarmless(text)) return false;
  if (kind === "ambiguous") return !looksLikeName(text);
  if (isPasswordName(name)) return true;
  // `tokens: 1024` is a count, and `secret: web-tls` names a Secret.
  if (lastWord(name) === "tokens" && /^\d{1,9}$/.test(text)) return false;
  return !(
    /^-{0,2}secrets?$/.test(name) &&
    SECRET_NAME.test(text) &&
    !/super|very|top|change/.test(text) &&
    looksLikeName(text)
  );
}

function lastWord(name: string): string {
  return wordsOf(name).at(-1) ?? "";
}

function isText(value: Json | undefined): value is string {
  return typeof value === "string";
}
