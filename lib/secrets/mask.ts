import { field, type Json } from "../diff/json.ts";
import { mapChildren } from "../diff/select.ts";

export const HIDDEN = "(hidden)";

const CREDENTIAL =
  /passw(or)?d|passphrase|secret|token|credential|authorization|(^|_)(pwd|pass|(api|access|private|ssh)?keys?)(_|$)/;
// These name or describe a credential that is kept elsewhere.
const REFERENCE = /_(names?|refs?|namespace|selector|policy|type)$/;
const IN_URL = /(:\/\/[^\s/:@]{0,256}:)[^\s/@]{1,512}@/g;
const IN_TEXT =
  /((?:passw(?:or)?d|token|secret|(?:api|access|private|secret)[-_]?key)["']?[ \t]{0,8}[=:][ \t]{0,8})("[^"\n]*"|'[^'\n]*'|[^\s&;]+)/gi;

/** Hides credential-like values at any depth. `hidden` says that `value` itself sits in such a field. */
export function maskValue(value: Json, hidden = false): Json {
  if (typeof value === "boolean" || value === null) return value;
  if (typeof value !== "object") {
    if (hidden) return HIDDEN;
    return typeof value === "string" ? maskText(value) : value;
  }
  return mapChildren(value, (place, child) =>
    maskValue(child, hidden || (typeof place === "string" && isCredential(place, value))),
  ) as Json;
}

/** Hides a password in a URL, and the value in text such as `--token=abc`. */
export function maskText(text: string): string {
  return text.replace(IN_URL, `$1${HIDDEN}@`).replace(IN_TEXT, `$1${HIDDEN}`);
}

/** Whether the field `key` of `parent` is named like a credential, as is `value` in `{name: DB_PASSWORD, value}`. */
export function isCredential(key: string, parent?: Json): boolean {
  if (key !== "value") return isCredentialName(key);
  return [field(parent, "name"), field(parent, "key")].some(
    (name) => typeof name === "string" && isCredentialName(name),
  );
}

function isCredentialName(name: string): boolean {
  const words = name.replace(/([a-z\d])([A-Z])|[^A-Za-z\d]/g, "$1_$2").toLowerCase();
  return CREDENTIAL.test(words) && !REFERENCE.test(words);
}
