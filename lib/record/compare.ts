// Why two snapshots of one object differ: a user edited it, the CRD changed, or the rules did.
import type { Evidence } from "../api/protocol.ts";
import { equalButForDefaults, gainsDefault, isNewDefault } from "../diff/defaults.ts";
import { type Change, type DiffOptions, diffViews } from "../diff/diff.ts";
import type { Schema } from "../diff/schema.ts";
import { fitsSchema } from "../diff/shape.ts";
import { isIntent, viewOf, withoutMetadata } from "../diff/view.ts";
import { equalJson, field, type JsonObject } from "../json/json.ts";
import type { Snapshot } from "./record.ts";

export type Comparison = {
  /** A user changed it, or may have changed a redacted value. */
  edited: boolean;
  /** The user's edits alone. The diff is made at the first read, so do not read it just to learn `edited`. */
  readonly changes: Change[];
  /** `redact` rules whose value may have changed. */
  redacted: string[];
  schemaChanged: boolean;
  rulesChanged: boolean;
  /** There is a new generation, in an API version of another shape, so an edit cannot be ruled out. */
  hidesEdit: boolean;
  /** The parts of the two views in which a difference is an edit or a new default. */
  before: JsonObject;
  after: JsonObject;
};

export type CompareOptions = DiffOptions & {
  /** Lets a new default be told from an edit even when both arrive together. */
  schema?: Schema;
  statusSubresource?: boolean;
};

export function compareSnapshots(
  { snapshot: before, evidence }: { snapshot: Snapshot; evidence?: Evidence },
  after: Snapshot,
  options: CompareOptions = {},
): Comparison {
  const rulesChanged = !equalJson(before.rules, after.rules);
  const { schema } = options;
  const sameGeneration = after.generation !== undefined && before.generation === after.generation;
  const redacted = sameGeneration ? [] : [...new Set([...before.redacted, ...after.redacted])];

  // If the rules have changed, a field that only one of the views may hold is no edit, so it is left out of both.
  let old = rulesChanged ? viewOf(before.view, after.rules).view : before.view;
  let current = rulesChanged ? viewOf(after.view, before.rules).view : after.view;
  if (evidence === "inferred") [old, current] = [withoutMetadata(old), withoutMetadata(current)];
  if (sameGeneration) current = withoutUnrecorded(current, old, schema);
  const sameShape =
    before.apiVersion === after.apiVersion ||
    before.hash === after.hash ||
    (sameGeneration
      ? equalButForDefaults(withoutMetadata(old), withoutMetadata(current), schema)
      : schema !== undefined && fitsSchema(old, schema));
  if (!sameShape) [old, current] = [onlyMetadata(old), onlyMetadata(current)];
  if (before.hash === after.hash) current = old;

  const [oldContent, content] = [withoutMetadata(old), withoutMetadata(current)];
  const contentDiffers = old !== current && !equalJson(oldContent, content);
  // Without a new generation, only the API server can have changed the content.
  const contentEdited =
    contentDiffers && !sameGeneration && !equalButForDefaults(oldContent, content, schema);
  const findChanges = (): Change[] =>
    contentEdited
      ? diffViews(old, current, options).filter((change) => !isNewDefault(change, schema))
      : diffViews(onlyMetadata(old), onlyMetadata(current), options);
  let changes: Change[] | undefined;
  return {
    edited:
      contentEdited ||
      !equalJson(old.metadata, current.metadata) ||
      redacted.length > 0 ||
      (evidence === "reported" && mayHaveLostField(before, after, options)),
    get changes(): Change[] {
      changes ??= findChanges();
      return changes;
    },
    redacted,
    schemaChanged: !sameShape || (contentEdited ? gainsDefault(oldContent, content, schema) : contentDiffers),
    rulesChanged,
    hidesEdit: !sameShape && !sameGeneration,
    before: contentEdited ? old : onlyMetadata(old),
    after: contentEdited ? current : onlyMetadata(current),
  };
}

/**
 * A record of format 1 stored only `spec`, and today's view also has fields beside it, such as `data`. If the generation
 * is the same, nobody has added those, so they are left out of the comparison. One that has its default may be new.
 */
function withoutUnrecorded(current: JsonObject, old: JsonObject, schema: Schema | undefined): JsonObject {
  if (!isSpecOnly(old) || isSpecOnly(current)) return current;
  const kept = Object.entries(current).filter(
    ([key, value]) =>
      key === "spec" || key === "metadata" || equalJson(field(schema?.properties, key, "default"), value),
  );
  return Object.fromEntries(kept);
}

/**
 * Whether the generation rose although the views are equal, and the earlier one holds only `spec`. A user may then have
 * removed a field beside `spec`, which a record of format 1 did not store.
 */
function mayHaveLostField(
  before: Snapshot,
  after: Snapshot,
  { schema, statusSubresource }: CompareOptions,
): boolean {
  const { include, ignore } = after.rules;
  return (
    statusSubresource === true &&
    (after.generation ?? 0) > (before.generation ?? Infinity) &&
    before.hash === after.hash &&
    include.length + ignore.length === 0 &&
    isSpecOnly(before.view) &&
    Object.keys(schema?.properties ?? {}).some((key) => key !== "spec" && isIntent(key))
  );
}

export function isSpecOnly(view: JsonObject): boolean {
  return Object.keys(withoutMetadata(view)).join() === "spec";
}

/**
 * Whether the two snapshots have the same content for certain, whatever their API versions. A redacted value is in
 * neither view, so with one the generations must be equal too.
 */
export function sameContent(a: Snapshot, b: Snapshot): boolean {
  const provable = a.generation === b.generation || a.redacted.length + b.redacted.length === 0;
  return provable && a.hash === b.hash && equalJson(a.rules, b.rules);
}

function onlyMetadata({ metadata }: JsonObject): JsonObject {
  return metadata === undefined ? {} : { metadata };
}
