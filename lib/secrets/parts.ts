// A value that is hidden whole may be more than the password, and a message may quote the password alone.
import { collectInto, maskValue } from "./mask.ts";
import { decodedBase64, isHarmless, looksLikeName } from "./shapes.ts";
import { unquoted } from "./yaml-outline.ts";

/** A Docker configuration has four: base64, JSON, base64 again, and `user:password`. */
const MAX_LAYERS = 4;
/** That of `a:pass` in base64. */
const MIN_BASE64_LENGTH = 8;
/** Browsers allow a cookie this long. A longer value is not split into pairs. */
const MAX_PAIRS_LENGTH = 4096;

/** The group is a password whatever its shape: after a user, as a variable's default, or after a header's scheme. */
const PASSWORDS = [
  /^[\w.@$+-]{0,128}:(?!\/\/)(\S+)$/,
  /^(?:neo4j|admin|root|sys|system)\/(\S+)$/i,
  /^\$\{[\w.-]{1,128}:[-=]?(.+)\}$/,
  /^(?:Bearer|Basic|Token|Bot|ApiKey) (\S+)$/i,
];

/** The credentials, and the credentials within each. */
export function withParts(credentials: Iterable<string>): Set<string> {
  const found = new Set(credentials);
  let layer = [...found];
  for (let depth = 0; depth < MAX_LAYERS; depth++) {
    layer = [...new Set(layer.flatMap(partsOf))].filter((part) => !found.has(part) && !isHarmless(part));
    for (const part of layer) found.add(part);
  }
  return found;
}

function partsOf(credential: string): string[] {
  const text = unquoted(credential.trim());
  const parts = new Set(PASSWORDS.flatMap((pattern) => pattern.exec(text)?.[1] ?? []));
  // A URL or a file that is hidden by its name has credentials that would be hidden under any name.
  maskValue(text, {}, { hide: collectInto(parts) });
  const decoded = decodedBase64(text, MIN_BASE64_LENGTH);
  if (decoded !== undefined) parts.add(Buffer.from(decoded, "latin1").toString().trim());
  if (/%[\da-f]{2}/i.test(text)) parts.add(percentDecoded(text));
  return [...parts, ...(text.length <= MAX_PAIRS_LENGTH ? pairedValues(text) : [])];
}

/** Unlike `decodeURIComponent`, this accepts a stray `%`. */
function percentDecoded(text: string): string {
  return new URLSearchParams(`_=${text.replace(/[&+]/g, encodeURIComponent)}`).get("_") ?? text;
}

/** Of `user/x` and `a=x; b=y`. Words are left out, as in `default/db-login` and `theme=default`. */
function pairedValues(text: string): string[] {
  return text.split(/[;,&] ?/).flatMap((pair) => {
    const [, name = "", sign, value = ""] = /^([\w.-]{1,128})([=/])(\S+)$/.exec(pair) ?? [];
    const isSession = sign === "=" && /sess|sid$/i.test(name);
    return isSession || !looksLikeName(unquoted(value)) ? [unquoted(value)] : [];
  });
}
