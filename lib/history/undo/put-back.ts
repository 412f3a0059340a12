// What an object is once an earlier spec from its record is put back.

import { contentOf } from "../../diff/content.ts";
import { equalButForDefaults } from "../../diff/defaults.ts";
import { viewOf, withoutMetadata } from "../../diff/view.ts";
import type { ViewRules } from "../../diff/view-rules.ts";
import { equalJson, type JsonObject } from "../../json/json.ts";
import type { KubeObject } from "../../json/object.ts";
import { parsePath } from "../../json/path.ts";
import { omit } from "../../json/select.ts";
import { isSpecOnly } from "../../record/compare.ts";
import type { Snapshot } from "../../record/record.ts";
import type { Assessed } from "../../status/assess.ts";
import { switchPaths } from "../../status/pause-note.ts";
import { listed, revisionName } from "../../text/words.ts";
import { rolloutUndo } from "./caveats.ts";
import type { Earlier } from "./earlier.ts";
import { type Kept, withKept } from "./kept.ts";
import { outcomeOf, type UndoPlan } from "./outcome.ts";
import { restore } from "./restore.ts";

/** Putting a revision back would change nothing. It may differ in what an undo keeps. */
export type Unchanged = { kept: Kept[] };
/** A string says why all that differs cannot be put back. */
export type PutBack = UndoPlan | Unchanged | string;

export function isUnchanged(plan: PutBack): plan is Unchanged {
  return typeof plan !== "string" && "kept" in plan;
}

export function putBack(item: Assessed, current: Snapshot, earlier: Earlier): PutBack {
  const { object, tracker, schema } = item;
  const listKeys = tracker?.kind.listKeys;
  // A view of format 1 ends at `spec`, so it does not show that a field beside it was absent.
  const unrecorded = isSpecOnly(earlier.view)
    ? Object.keys(withoutMetadata(current.view)).filter((key) => key !== "spec")
    : [];
  // An undo neither pauses nor resumes.
  const leftAlone = [...switchPaths(item), ...unrecorded.map((key) => [key])];
  // A field is put back only if it was tracked then, and is now. An inferred revision says nothing of metadata.
  const narrow = (view: JsonObject, rules: ViewRules): JsonObject => {
    const tracked = omit(viewOf(view, repeatable(rules)).view, leftAlone) as JsonObject;
    return earlier.evidence === "inferred" ? withoutMetadata(tracked) : tracked;
  };
  const [seen, wanted] = [narrow(current.view, earlier.rules), narrow(earlier.view, current.rules)];
  const partialItems = current.rules.include.length + earlier.rules.include.length > 0;
  const { value, unrestored } = restore(
    { live: object as JsonObject, seen, wanted },
    { listKeys, partialItems },
  );
  const { restored, kept } = withKept(item, value as KubeObject);

  const name = revisionName(earlier.generation, "its earlier content");
  const redacted = [...new Set([...current.redacted, ...earlier.redacted])];
  const stays = (paths: string[], why: string): string[] =>
    paths.length > 0 ? [`the current value of ${listed(paths, 10)} stays, as ${why}`] : [];
  const lost = [
    ...stays(earlier.masked, "history masks it"),
    ...(earlier.absent.length > 0
      ? [`${listed(earlier.absent, 10)} is left out, as history masks it and it has no current value`]
      : []),
    ...stays(unrestored, "the rules track only a part of it"),
  ];
  const [before, after] = [contentOf(object), contentOf(restored)];
  const isSame =
    equalJson(before.metadata, after.metadata) &&
    equalButForDefaults(withoutMetadata(after), withoutMetadata(before), schema);
  const isPartial = lost.length > 0;
  if (isPartial) lost.push(...rolloutUndo(object));
  if (isSame) return isPartial ? `nothing of ${name} can be put back: ${lost.join("; ")}` : { kept };

  const outcome = outcomeOf(item, restored, earlier.at);
  return {
    ...outcome,
    name,
    currentName: revisionName(object.metadata.generation, "content"),
    hash: earlier.hash,
    risks: [
      ...lost,
      ...stays(unrecorded, "the record may have left it out"),
      ...stays(redacted, "it is redacted"),
      ...(earlier.recast
        ? [`the schema or the rules have changed since ${name}, so it may lack fields`]
        : []),
      ...outcome.risks,
    ],
    caveats: [...kept.map(({ words }) => words), ...outcome.caveats],
    isPartial,
  };
}

/** A rule that hides a list position would hide another item if it were applied to a view again. */
function repeatable(rules: ViewRules): ViewRules {
  const byName = (path: string): boolean => typeof parsePath(path).at(-1) !== "number";
  return { ...rules, ignore: rules.ignore.filter(byName), redact: rules.redact.filter(byName) };
}
