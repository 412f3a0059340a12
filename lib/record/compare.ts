import type { Evidence } from "../api/protocol.ts";
import { equalButForDefaults, gainsDefault, isNewDefault } from "../diff/defaults.ts";
import { type Change, type DiffOptions, diffViews } from "../diff/diff.ts";
import { equalJson, type JsonObject } from "../diff/json.ts";
import type { Schema } from "../diff/schema.ts";
import { viewOf, withoutMetadata } from "../diff/view.ts";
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
};

export type CompareOptions = DiffOptions & {
  /** Lets a new default be told from an edit even when both arrive together. */
  schema?: Schema;
};

export function compareSnapshots(
  { snapshot: before, evidence }: { snapshot: Snapshot; evidence?: Evidence },
  after: Snapshot,
  options: CompareOptions = {},
): Comparison {
  const rulesChanged = !equalJson(before.rules, after.rules);
  const sameVersion = before.apiVersion === after.apiVersion;
  const sameGeneration = after.generation !== undefined && before.generation === after.generation;
  const redacted = sameGeneration ? [] : [...new Set([...before.redacted, ...after.redacted])];

  // Only what both sets of rules see can show an edit.
  let old = rulesChanged ? viewOf(before.view, after.rules).view : before.view;
  let current = rulesChanged ? viewOf(after.view, before.rules).view : after.view;
  if (evidence === "inferred") [old, current] = [withoutMetadata(old), withoutMetadata(current)];
  if (!sameVersion) [old, current] = [onlyMetadata(old), onlyMetadata(current)];
  if (before.hash === after.hash) current = old;

  const { schema } = options;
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
    edited: contentEdited || !equalJson(old.metadata, current.metadata) || redacted.length > 0,
    get changes(): Change[] {
      changes ??= findChanges();
      return changes;
    },
    redacted,
    schemaChanged:
      !sameVersion || (contentEdited ? gainsDefault(oldContent, content, schema) : contentDiffers),
    rulesChanged,
  };
}

/** Whether work on one snapshot is work on the other. */
export function sameContent(a: Snapshot, b: Snapshot): boolean {
  const provable = a.generation === b.generation || a.redacted.length + b.redacted.length === 0;
  return provable && a.hash === b.hash && a.apiVersion === b.apiVersion && equalJson(a.rules, b.rules);
}

function onlyMetadata({ metadata }: JsonObject): JsonObject {
  return metadata === undefined ? {} : { metadata };
}
