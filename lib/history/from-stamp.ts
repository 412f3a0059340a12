import { readStamp } from "../api/stamp.ts";
import { waitingFields } from "../api/stamp-fields.ts";
import { viewOf } from "../diff/view.ts";
import { DEFAULT_VIEW_RULES } from "../diff/view-rules.ts";
import { equalJson, field, type JsonObject } from "../json/json.ts";
import { formatPath } from "../json/path.ts";
import { type Assessed, currentHash } from "../status/assess.ts";
import { type Edit, withWriters } from "../status/edits.ts";
import { capitalised } from "../text/words.ts";
import { type Difference, differenceOf, sideOf } from "./difference.ts";

/** For a user who may not read the record: the fields whose hash differs from the stamp's, with their current values. */
export function differenceFromStamp(item: Assessed): Difference | undefined {
  const { object, tracker, missingRecord, mask, assessment } = item;
  const stamp = tracker?.shared || missingRecord?.cause === "absent" ? undefined : readStamp(object);
  const { generation } = object.metadata;
  if (!stamp || (stamp.generation ?? 0) > (generation ?? 0)) return undefined;
  const rules = tracker?.kind.rules.view ?? DEFAULT_VIEW_RULES;
  const view = viewOf(object, rules).view;
  const shown = mask.view(view);

  const changes: Edit[] = [];
  const unsure: string[] = [];
  for (const name of waitingFields(object, stamp) ?? []) {
    const path = formatPath(["spec", name]);
    const [value, hashed] = [field(shown, "spec", name), field(stamp.fields, name) !== undefined];
    // The stamp leaves out what the rules ignore or redact. Without the rules, that looks just like a new field.
    if (!hashed && (!tracker || !isWhole(name, view, item))) unsure.push(path);
    else
      changes.push(
        value === undefined ? { path, op: "remove" } : { path, op: hashed ? "replace" : "add", new: value },
      );
  }
  const redacted = unsure.filter((path) => !rules.ignore.includes(path));
  if (changes.length + redacted.length === 0) return undefined;
  const waiting = new Set(changes.map(({ path }) => path));
  const unchanged = Object.entries(shown.spec ?? {}).filter(
    ([name]) => !waiting.has(formatPath(["spec", name])),
  );
  return differenceOf("changes", {
    from: sideOf("applied", stamp, { ...shown, spec: Object.fromEntries(unchanged) }),
    to: sideOf("current", { generation, hash: currentHash(item, assessment) }, shown),
    changes: withWriters(object, changes),
    redacted,
    notes: [
      `${capitalised(missingRecord?.why ?? "there is no record")}, so this comes from the stamp, which has no old values.`,
      ...(redacted.length > 0 && !tracker
        ? ["A field with no hash in the stamp is new, ignored or redacted."]
        : []),
    ],
  });
}

/** Whether the rules leave all of the field in the view. */
function isWhole(name: string, view: JsonObject, { object }: Assessed): boolean {
  return equalJson(field(view, "spec", name), field(object.spec, name));
}
