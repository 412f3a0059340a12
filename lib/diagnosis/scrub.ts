import { field, type Json } from "../spec/json.ts";
import { HIDDEN, maskText, maskValue } from "../spec/mask.ts";
import { parsePath } from "../spec/path.ts";
import { DEFAULT_VIEW_RULES } from "../spec/rules.ts";
import { mapChildren, pick } from "../spec/select.ts";
import { viewOf } from "../spec/view.ts";
import { type Facts, isTooDeep, recordOf } from "./facts.ts";

// Hiding every `1` or `app` in a message would make it unreadable, and give the value away.
const MIN_SECRET_LENGTH = 6;

/** Operators quote the values that they reject, so a message can hold what the spec's masking hides. */
export function scrub(message: string, facts: Facts): string {
  if (message === "" || isTooDeep(facts.object)) return maskText(message);
  const { object, tracker } = facts;
  const record = recordOf(facts);
  const views = [record?.applied, ...(record?.attempts ?? [])].map((work) => work?.snapshot.view ?? null);
  const secrets = new Set<string>();
  for (const content of [viewOf(object, DEFAULT_VIEW_RULES).view, ...views])
    collect(content, maskValue(content), secrets);
  const redacted = pick(object as Json, tracker?.kind.rules.view.redact.map(parsePath) ?? []);
  if (redacted) collect(redacted, maskValue(redacted, true), secrets);
  const longestFirst = [...secrets].sort((a, b) => b.length - a.length);
  return maskText(longestFirst.reduce((text, secret) => text.replaceAll(secret, HIDDEN), message));
}

function collect(value: Json, masked: Json | undefined, secrets: Set<string>): void {
  if (typeof value === "string" && masked === HIDDEN && value.length >= MIN_SECRET_LENGTH) secrets.add(value);
  mapChildren(value, (place, child) => {
    collect(child, Array.isArray(masked) ? masked[place as number] : field(masked, String(place)), secrets);
    return undefined;
  });
}
