import type { Evidence } from "../api/protocol.ts";
import { equalButForDefaults, gainsDefault, isNewDefault } from "../diff/defaults.ts";
import { type Change, type DiffOptions, diffViews } from "../diff/diff.ts";
import type { Schema } from "../diff/schema.ts";
import { fitsSchema } from "../diff/shape.ts";
import { isIntent, viewOf, withoutMetadata } from "../diff/view.ts";
import { equalJson, field, type JsonObject } from "../json/json.ts";
import type { Snapshot } from "./record.ts";

/** Why a snapshot differs from an earlier one of the same uid. */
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

  // Only what both sets of rules see can show an edit.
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
 * A view of format 1 ends at `spec`. At the same generation, the fields beside it were there all along,
 * unless they are new defaults.
 */
function withoutUnrecorded(current: JsonObject, old: JsonObject, schema: Schema | undefined): JsonObject {
  if (!isSpecOnly(old) || isSpecOnly(current)) return current;
  const kept = Object.entries(current).filter(
    ([key, value]) =>
      key === "spec" || key === "metadata" || equalJson(field(schema?.properties, key, "default"), value),
  );
  return Object.fromEntries(kept);
}

/** A new generation that shows in neither view may have removed a field that a view of format 1 left out. */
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

/** Whether work on one snapshot is work on the other. Equal views have one shape, whatever their API versions. */
export function sameContent(a: Snapshot, b: Snapshot): boolean {
  const provable = a.generation === b.generation || a.redacted.length + b.redacted.length === 0;
  return provable && a.hash === b.hash && equalJson(a.rules, b.rules);
}

function onlyMetadata({ metadata }: JsonObject): JsonObject {
  return metadata === undefined ? {} : { metadata };
}
