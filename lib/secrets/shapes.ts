// What a value's shape says about it.

export const HIDDEN = "(hidden)";
/** In the new side of a changed string, a credential that the old side did not have. */
export const HIDDEN_NEW = "(hidden, new)";

/** Whether a change's new side says that a credential in it changed. */
export function marksNew(value: unknown): boolean {
  return typeof value === "string" && value.includes(HIDDEN_NEW);
}

/** Whether `marked` is `value`, with some of its credentials marked as new. */
export function isMarkedCopy(marked: unknown, value: unknown): boolean {
  return marksNew(marked) && String(marked).replaceAll(HIDDEN_NEW, HIDDEN) === value;
}

/** A variable, a template, or a place in a file system or a secret store. */
const REFERENCES = [
  /^[a-z][a-z._-]{0,64}\.(?:json|pem|key|crt|p12|jks|txt|ya?ml)$/,
  /^\$(?:\([\w.-]+\)|\{[\w.]+\}|\{(?:env|file|secrets?|vault):[\w./:-]+\}|[A-Z_][A-Z\d_]*|__\w+\{[\w./-]+\})$/,
  /^\$?\{\{[\w .|$()/-]+\}\}$/,
  /^\$\(cat [\w./-]+\)$/,
  /^(?:file:\/{0,2})?\/(?:app|certs?|conf|config|creds|credentials|data|etc|home|keys|mnt|opt|root|run|secrets?|srv|tls|tmp|usr|var|vault)\/[\w./-]+$/,
  /^(?:vault:|ref\+\w+:\/\/|op:\/\/|arn:aws[\w-]*:|projects\/|os\.environ\/|<path:)[\w./:#@>*-]+$/,
];
const PUBLIC =
  /^(?:-----BEGIN (?:CERTIFICATE|(?:RSA |PGP )?PUBLIC KEY)|(?:ssh-(?:rsa|ed25519)|ecdsa-sha2-\w+) AAAA)/;
const SWITCH =
  /^(?:|~|true|false|yes|no|on|off|null|none|auto|always|never|enabled|disabled|include|omit|RBAC)$/i;
const MAX_NAME_LENGTH = 512;

/** Whether the text gives nothing away even in a field named `password`. */
export function isHarmless(text: string): boolean {
  if (text === HIDDEN || text === HIDDEN_NEW || SWITCH.test(text) || PUBLIC.test(text)) return true;
  return text.length <= MAX_NAME_LENGTH && REFERENCES.some((pattern) => pattern.test(text));
}

const WORD =
  /^(?:[A-Z]{1,16}\d{0,4}|[A-Z]?[a-z]{0,20}(?:\d{1,4}[a-z]{0,8})?(?:[A-Z][a-z]{1,20}\d{0,3}){0,6}(?:(?<=[a-z])(?:ID|URL|DB|TLS|CA))?|\d{1,10})$/;

/** What kustomize and `generateName` append to a name. Neither uses vowels. */
const GENERATED_SUFFIX = /(?<=[a-z]{2})-[b-df-hj-np-tv-xz\d]{5,10}$/;

/** Whether it is made of words, as `db-login`, `kubernetes.io/hostname`, `SecretStore` and `24h` are. */
export function looksLikeName(text: string): boolean {
  if (text.length > MAX_NAME_LENGTH || looksRandom(text)) return false;
  return text
    .replace(/^\w{1,16}:\/\/([\w.-]*)(?::\d+)?/, "$1")
    .replace(GENERATED_SUFFIX, "")
    .split(/[-_./, ]/)
    .every((word) => word.length <= 40 && WORD.test(word));
}

/**
 * Whether it looks like a generated key: letters of both cases and digits that alternate as those of words do not.
 * Hexadecimal is left out, as digests, commits and uids are far more common in a spec than such keys.
 */
export function looksRandom(text: string): boolean {
  if (!/^[\w+/-]{24,256}={0,2}$/.test(text) || ![/[a-z]/, /[A-Z]/, /\d/].every((kind) => kind.test(text)))
    return false;
  const runs = text.match(/[A-Z]?[a-z]+|[A-Z]+|\d+/g) ?? [];
  // Random base64 averages 2.3 characters a run, and camelCase about 5.
  return text.length / runs.length < 3 && (text.match(/[-_/]/g) ?? []).length < text.length / 8;
}

/** The text that a whole value encodes in base64, if it does. */
export function decodedBase64(text: string, minLength = 16): string | undefined {
  if (text.length < minLength || text.length % 4 !== 0 || /[^A-Za-z\d+/=]/.test(text)) return undefined;
  const decoded = Buffer.from(text, "base64").toString("latin1");
  return /[^\t\n\r -~]/.test(decoded.slice(0, 24)) ? undefined : decoded;
}
