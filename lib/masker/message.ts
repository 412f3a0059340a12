// Operators quote the values that they reject, so a message can hold what masking and `redact` keep out.

import { viewOf } from "../diff/view.ts";
import { DEFAULT_VIEW_RULES } from "../diff/view-rules.ts";
import { getOrCreate } from "../json/get-or-create.ts";
import { type Json, MAX_DEPTH, nestsDeeper } from "../json/json.ts";
import type { KubeObject } from "../json/object.ts";
import { parsePath } from "../json/path.ts";
import { pick } from "../json/select.ts";
import { collectInto, maskIn, maskText, maskValue } from "../secrets/mask.ts";
import { withParts } from "../secrets/parts.ts";
import { ALWAYS, type MaskRules } from "../secrets/scope.ts";
import { HIDDEN } from "../secrets/shapes.ts";
import { unquoted } from "../secrets/yaml-outline.ts";

export const MAX_MESSAGE_LENGTH = 1024;
/** Masking comes before the last cut, which could otherwise split a credential from what gives it away. */
const MASKED_LENGTH = 4 * MAX_MESSAGE_LENGTH;
/** Hiding every `1` or `app` in a message would make it unreadable, and give the value away. */
const MIN_SECRET_LENGTH = 6;
/** A shorter run that a message shares with a redacted value is more likely a common word than a quotation. */
const MIN_PART_LENGTH = 12;

/** A baseline or an attempt. */
type WithView = { snapshot: { view: Json } };

/** Where the values that a message may quote are to be found. Only `object` has the redacted ones. */
export type Sources = MaskRules & {
  record?: { applied?: WithView; attempts: WithView[] };
  object?: KubeObject;
  redact: string[];
};

export function storedMessage(message: string, sources: Sources): string {
  return scrubbed(message, sources, MASKED_LENGTH).slice(0, MAX_MESSAGE_LENGTH);
}

/** The first `length` characters, without credential-like and redacted values, even one that the cut splits. */
export function scrubbed(message: string, sources: Sources, length = message.length): string {
  if (message === "") return message;
  const hidden = new Uint8Array(Math.min(length, message.length));
  const { guessed, redacted, short } = getOrCreate(known, sources, () => findSecrets(sources));
  for (const secret of new Set([...guessed, ...redacted])) {
    const text = message.slice(0, hidden.length + secret.length);
    for (let at = text.indexOf(secret); at >= 0; at = text.indexOf(secret, at + secret.length)) {
      const end = at + secret.length;
      const inWord = /\w/.test(text.charAt(at - 1) + text.charAt(end));
      if (secret.length >= MIN_SECRET_LENGTH || !inWord) hidden.fill(1, at, end);
    }
  }
  // This is how the API server refuses a password for being too short.
  for (const { 0: value, index } of message.matchAll(/(?<= value: ")[^"]+(?=")/g)) {
    if (short.has(value)) hidden.fill(1, index, index + value.length);
  }
  // Only for redacted values. A value that masking took for a credential may share a host or a word with the message.
  hideParts(message, redacted, hidden);
  const parts = Array.from(hidden, (hide, at) => (hide ? (hidden[at - 1] ? "" : HIDDEN) : message[at]));
  return maskText(parts.join(""));
}

/** An error often quotes one line of a value, or its start. */
function hideParts(message: string, secrets: string[], hidden: Uint8Array): void {
  if (secrets.length === 0) return;
  const partAt = (text: string, at: number): string => text.slice(at, at + MIN_PART_LENGTH);
  const parts = Array.from(hidden, (_, at) => partAt(message, at));
  const innocent = new Set(parts);
  for (const secret of secrets) {
    for (let at = 0; at + MIN_PART_LENGTH <= secret.length; at++) innocent.delete(partAt(secret, at));
  }
  for (const [at, part] of parts.entries()) if (!innocent.has(part)) hidden.fill(1, at, at + MIN_PART_LENGTH);
}

type Secrets = { guessed: string[]; redacted: string[]; short: Set<string> };

/** A command scrubs many messages of one object, and its views are read for the first alone. */
const known = new WeakMap<Sources, Secrets>();

function findSecrets({ record, object: given, redact, secretPaths }: Sources): Secrets {
  const object = given && !nestsDeeper(given, MAX_DEPTH) ? given : undefined;
  const views = [record?.applied, ...(record?.attempts ?? [])].map((work) => work?.snapshot.view ?? null);
  const content = object && { ...viewOf(object, DEFAULT_VIEW_RULES).view, kind: object.kind ?? null };
  const found = new Set<string>();
  const run = { hide: collectInto(found), seen: new Map() };
  for (const view of [content ?? null, ...views]) maskValue(view, { secretPaths }, run);
  // A message may quote a value without its quotes, or one line of it.
  const credentials = [...withParts(found)]
    .flatMap((secret) => [secret, unquoted(secret), ...secret.split("\n").map((line) => line.trim())])
    .filter((secret) => secret.length >= MIN_SECRET_LENGTH);

  // These are known to be secret, so even a short one goes where it is a whole word.
  const redacted = new Set<string>();
  const picked = (object && pick(object as Json, redact.map(parsePath))) ?? null;
  maskIn(ALWAYS, picked, { hide: collectInto(redacted) });
  const parts = [...withParts(redacted)].filter((part) => part.length >= MIN_SECRET_LENGTH);
  return {
    guessed: [...new Set([...credentials, ...parts])].flatMap(spellings),
    redacted: [...redacted].flatMap(spellings),
    short: new Set([...found].filter((secret) => secret.length < MIN_SECRET_LENGTH)),
  };
}

/** As it is, in a JSON string, in a URL's query and in base64. */
function spellings(secret: string): string[] {
  const inJson = JSON.stringify(secret).slice(1, -1);
  // Go escapes these too.
  const inGoJson = inJson.replace(/[<>&]/g, (sign) => `\\u00${sign.charCodeAt(0).toString(16)}`);
  const inQuery = new URLSearchParams({ "": secret }).toString().slice(1);
  const inBase64 = Buffer.from(secret).toString("base64").replace(/=+$/, "");
  return [...new Set([secret, inJson, inGoJson, inQuery, inQuery.replaceAll("+", "%20"), inBase64])];
}
