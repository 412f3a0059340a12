import { isPaused, PAUSED_ANNOTATION } from "../../../lib/api/annotations.ts";
import type { Difference } from "../../../lib/history/difference.ts";
import { waitingOf } from "../../../lib/history/waiting.ts";
import { field, type JsonObject } from "../../../lib/json/json.ts";
import type { KubeObject } from "../../../lib/json/object.ts";
import { formatPath } from "../../../lib/json/path.ts";
import { PAUSE_NOTE_ANNOTATION, pauseNoteOf, pauseProfileOf } from "../../../lib/status/pause-note.ts";
import { pausePatch } from "../../../lib/status/profiles/pause.ts";
import type { Inspected } from "../../cluster/reader.ts";
import { refusal } from "../patch.ts";
import { type SwitchPlan, switchPlan } from "./switch.ts";

/** Turns off every switch that is on. `object` may be newer than `item`. Undefined if it is not paused. */
export function planResume(
  item: Inspected,
  object: KubeObject,
  options: { force?: boolean },
): SwitchPlan | undefined {
  const profile = pauseProfileOf(item);
  const own = pausePatch(object, false, profile);
  const annotated = isPaused(object.metadata.annotations);
  if (!own && !annotated) {
    const other = profile.pausedOtherwise?.(object);
    if (other)
      throw refusal(object, `it is paused by ${other}, which is not a switch that resume can turn off`);
    return undefined;
  }
  // `false` in the place of an absent field would be an edit for the operator to apply.
  const fields = Object.keys(field(own, "spec") ?? {}).map((name) => [
    name,
    pauseNoteOf(object, formatPath(["spec", name]))?.added === name ? null : false,
  ]);
  const annotations = {
    ...(field(own, "metadata", "annotations") as JsonObject | undefined),
    ...(annotated && { [PAUSED_ANNOTATION]: null }),
    [PAUSE_NOTE_ANNOTATION]: null,
  };
  const spec = fields.length > 0 ? Object.fromEntries(fields) : undefined;
  const caveats = object.metadata.deletionTimestamp ? ["an object that is being deleted can now go"] : [];
  return switchPlan(object, { spec, annotations, caveats }, options);
}

/** The edits that wait, without the switch itself. Undefined if there are none. */
export function letThrough(item: Inspected, { paths }: SwitchPlan): Difference | undefined {
  const waiting = waitingOf(item);
  const changes = waiting.changes.filter(({ path }) => !paths.includes(path));
  const count = changes.length + waiting.redacted.length + waiting.halfApplied.length;
  return waiting.verdict === "unknown" || count > 0 ? { ...waiting, changes } : undefined;
}
