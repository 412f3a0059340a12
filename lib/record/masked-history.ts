// History outlives the rules that masked it, and an earlier release stored many credentials in the clear.
import { sha256 } from "../diff/hash.ts";
import { field, type Json, type JsonObject } from "../json/json.ts";
import { formatPath, type Path, parsePath, type Segment, selects } from "../json/path.ts";
import { type Sources, scrubbed } from "../masker/message.ts";
import { maskChild, maskKey, maskText, maskValue } from "../secrets/mask.ts";
import { enter, type MaskRules, rootScope, tellingFields } from "../secrets/scope.ts";
import type { Revision } from "./record.ts";

/** Raise it when masking learns a new form, so that stored history is masked again. */
const MASKING_VERSION = 3;

type StoredChange = Revision["changes"][number];

/** What a revision's `maskedBy` is, once it has been masked with these options. */
export function maskingId({ secretPaths = [] }: MaskRules): string {
  return secretPaths.length > 0
    ? `${MASKING_VERSION}-${sha256(secretPaths.join()).slice(0, 8)}`
    : `${MASKING_VERSION}`;
}

/**
 * The history as today's rules mask it. It is the same list if they have masked all of it already.
 * `record` has unmasked views, whose credentials an old message may quote.
 */
export function maskedHistory(
  history: Revision[],
  options: MaskRules = {},
  record?: Sources["record"],
): Revision[] {
  const maskedBy = maskingId(options);
  if (history.every((revision) => revision.maskedBy === maskedBy)) return history;
  const { secretPaths } = options;
  const sources = {
    record: {
      applied: record?.applied,
      attempts: [...(record?.attempts ?? []), ...history.map((snapshot) => ({ snapshot }))],
    },
    redact: [],
    secretPaths,
  };
  const run = { seen: new Map() };
  return history.map((revision) => {
    if (revision.maskedBy === maskedBy) return revision;
    const { view, changes, message, previousHash } = revision;
    const before = history.find(({ hash }) => hash === previousHash)?.view ?? view;
    const masked = (change: StoredChange): StoredChange => {
      const path = parsePath(change.path);
      const side = (value: Json, within: JsonObject): Json => {
        const found = maskAt(within, path, value, options);
        // A long value was stored as the start of its JSON, which has lost what tells a credential.
        return typeof found === "string" && found.endsWith("…") ? scrubbed(found, sources) : found;
      };
      return {
        ...change,
        path: formatPath(path.map(maskSegment)),
        ...(change.op !== "move" && change.old !== undefined && { old: side(change.old, before) }),
        ...(change.op !== "move" && change.new !== undefined && { new: side(change.new, view) }),
      };
    };
    return {
      ...revision,
      view: maskValue(view, options, run) as JsonObject,
      changes: changes.map(masked),
      message: message && scrubbed(message, sources),
      maskedBy,
    };
  });
}

/** Masks `value` as if it stood at `path` in `view`. Where the view lacks that place, the path alone tells. */
function maskAt(view: JsonObject, path: Path, value: Json, options: MaskRules): Json {
  let scope = rootScope(options);
  let parent: Json | undefined = view;
  for (const [depth, segment] of path.entries()) {
    const isLast = depth === path.length - 1;
    let place: string | number;
    if (typeof segment === "string") {
      place = segment;
      // Only the fields that can say what a value is are copied, as a map may be large.
      const beside: [string, Json][] = tellingFields(segment).flatMap((name): [string, Json][] => {
        const found = field(parent, name);
        return found === undefined ? [] : [[name, found]];
      });
      const child: Json = isLast ? value : (field(parent, segment) ?? null);
      parent = Object.fromEntries([...beside, [segment, child]]) as JsonObject;
    } else {
      const items: Json[] = Array.isArray(parent) ? parent : [];
      const index = items.findIndex((item, at) => selects(segment, at, item));
      const named =
        typeof segment === "object" && "match" in segment ? Object.fromEntries(segment.match) : {};
      place = index < 0 ? items.length : index;
      parent = items.toSpliced(place, 1, isLast ? value : (items[index] ?? named));
    }
    if (isLast) return maskChild(scope, parent, place);
    scope = enter(scope, parent, place);
    parent = (parent as JsonObject)[place];
  }
  return value;
}

function maskSegment(segment: Segment): Segment {
  if (typeof segment === "string") return maskKey(rootScope(), segment);
  if (typeof segment === "number" || "any" in segment) return segment;
  return { match: segment.match.map(([key, value]) => [key, maskText(value)]) };
}
