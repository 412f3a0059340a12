import type { Stamp } from "../api/stamp.ts";
import { fieldHashes, metadataHashes } from "../api/stamp-fields.ts";
import type { Schema } from "../diff/schema.ts";
import { tracksKey } from "../diff/view.ts";
import { DEFAULT_VIEW_RULES } from "../diff/view-rules.ts";
import { getOrCreate } from "../json/get-or-create.ts";
import { overlaps, parsePath } from "../json/path.ts";
import { secretPathsOf } from "../masker/schema.ts";
import { type RecordState, type Snapshot, stampOf } from "./record.ts";
import { rulesFor } from "./step-metadata.ts";
import type { Declaration } from "./steps.ts";

/** An object is evaluated several times for each edit, and finding its credentials is slow. */
const hashed = new WeakMap<Snapshot, { fields: Stamp["fields"] }>();

/** The stamp of the last success, with the trigger that it acknowledged. Undefined before the first. */
export function appliedStamp(
  { applied, trigger, declared }: RecordState,
  schema?: Schema,
): Stamp | undefined {
  if (!applied) return undefined;
  const { snapshot } = applied;
  const { fields: ofSpec } = getOrCreate(hashed, snapshot, () => ({
    fields: fieldHashes(snapshot.view, snapshot.rules, { secretPaths: secretPathsOf(schema) }),
  }));
  const fields = { ...ofSpec, ...metadataHashes(snapshot.view, namedKeys(declared, snapshot)) };
  return {
    ...stampOf(applied),
    ...(Object.keys(fields).length > 0 && { fields }),
    ...(trigger && { trigger }),
  };
}

/** The labels and annotations that the steps name, as far as the applied view has all of their values. */
function namedKeys(
  declared: Declaration | undefined,
  { rules }: Snapshot,
): Parameters<typeof metadataHashes>[1] {
  const named = rulesFor(declared, DEFAULT_VIEW_RULES);
  const inView = (map: "labels" | "annotations"): string[] =>
    named[map].filter((key) => {
      const path = key === "*" ? ["metadata", map] : ["metadata", map, key];
      const isHidden = [...rules.ignore, ...rules.redact].some((hidden) => overlaps(parsePath(hidden), path));
      return tracksKey(rules[map], key) && !isHidden;
    });
  return { labels: inView("labels"), annotations: inView("annotations") };
}
