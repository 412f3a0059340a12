import type { Evidence } from "../api/protocol.ts";
import { type Change, type DiffOptions, diffViews } from "../diff/diff.ts";
import { equalJson, type JsonObject } from "../diff/json.ts";
import { parsePath } from "../diff/path.ts";
import { type Schema, schemaAt } from "../diff/schema.ts";
import { viewOf, withoutMetadata } from "../diff/view.ts";
import type { Snapshot } from "./record.ts";

/** Why a snapshot differs from an earlier one of the same uid. */
export type Comparison = {
  /** A user changed it, or may have changed a redacted value. */
  edited: boolean;
  /** The user's edits alone. */
  changes: Change[];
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

  const differences = before.hash === after.hash ? [] : diffViews(old, current, options);
  const changes = differences.filter((change) => {
    if (parsePath(change.path)[0] === "metadata") return true;
    return !sameGeneration && !isNewDefault(change, options.schema);
  });
  return {
    edited: changes.length > 0 || redacted.length > 0,
    changes,
    redacted,
    schemaChanged: !sameVersion || changes.length < differences.length,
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

/** Had the default existed when the old snapshot was read, the field would be in it. */
function isNewDefault({ op, path, new: value }: Change, schema: Schema | undefined): boolean {
  if (op !== "add" || !schema) return false;
  const segments = parsePath(path);
  const parent = schemaAt(schema, segments.slice(0, -1));
  const name = segments.at(-1);
  return typeof name === "string" && equalJson(parent?.properties?.[name]?.default, value);
}
