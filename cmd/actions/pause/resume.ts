import { isPaused, PAUSED_ANNOTATION } from "../../../lib/api/annotations.ts";
import { PAUSE_MANAGER } from "../../../lib/api/managers.ts";
import { writerOf } from "../../../lib/diff/writers.ts";
import { controlledByOwner, ownedBySource } from "../../../lib/history/appliers.ts";
import type { Difference } from "../../../lib/history/difference.ts";
import type { Json } from "../../../lib/json/json.ts";
import type { KubeObject } from "../../../lib/json/object.ts";
import { formatPath } from "../../../lib/json/path.ts";
import { edited } from "../../../lib/json/with-value.ts";
import type { Assessed } from "../../../lib/status/assess.ts";
import { honouredSwitches, PAUSE_NOTE_ANNOTATION, pauseNoteOf } from "../../../lib/status/pause-note.ts";
import { pathOf, switchesOn } from "../../../lib/status/switches/pause.ts";
import type { PauseSwitch, Switches } from "../../../lib/status/switches/switches.ts";
import type { InCluster } from "../../cluster/reader.ts";
import type { ReadRevisions } from "../../history/read-revisions.ts";
import { waitingEdits } from "../../history/waiting.ts";
import { serverNow } from "../../kubectl/clock.ts";
import { type Action, annotationPath, clauses, refuseIfEdited, type Write } from "../action.ts";
import type { Views } from "../objects.ts";
import { refusal } from "../refusal.ts";
import { RESUMED_ANNOTATION, resumeNote } from "./resume-note.ts";

/** Turns off every switch that is on. `resumedAt` is noted on the object, for a paced run that is started again. */
export function resumeAction(views: Views, resumedAt?: number): Action {
  const item = viewToResume(views);
  return { item, plan: (object) => planResume(item, object, resumedAt) };
}

/** An operator without steps may honour a switch that one with steps does not. */
export function viewToResume(views: Views): InCluster {
  return views.find(({ record }) => !record?.declared) ?? views[0];
}

/** The switches that `resume` turns off. */
export function switchesToClear(item: Assessed, object = item.object): PauseSwitch[] {
  const own = switchesOn(object, honouredSwitches({ ...item, object }));
  return isPaused(object.metadata.annotations) ? [...own, { annotation: PAUSED_ANNOTATION }] : own;
}

/** The edits that wait, without the switches themselves. Undefined if there are none, or it is not paused. */
export function letThrough(item: Assessed, kept: ReadRevisions | undefined): Difference | undefined {
  const paths = switchesToClear(item).map((pause) => formatPath(pathOf(pause)));
  if (paths.length === 0) return undefined;
  const waiting = waitingEdits(item, serverNow(), kept);
  const changes = waiting.changes.filter(({ path }) => !paths.includes(path));
  const count = changes.length + waiting.redacted.length + waiting.halfApplied.length;
  return waiting.verdict === "unknown" || count > 0 ? { ...waiting, changes } : undefined;
}

function planResume(item: InCluster, object: KubeObject, resumedAt?: number): Write | string {
  const switches = honouredSwitches({ ...item, object });
  const on = switchesToClear(item, object);
  if (on.length === 0) return notPaused(item, switches);
  // That edit would be let through unseen.
  refuseIfEdited(item, object, "it stays paused");

  const paths = on.map((pause) => formatPath(pathOf(pause)));
  const isOurs = paths.every(
    (path) => writerOf(object.metadata.managedFields, path)?.manager === PAUSE_MANAGER,
  );
  const other = switches.pausedOtherwise;
  const note = resumedAt === undefined || switches.triggerHarm ? undefined : resumeNote(object, resumedAt);
  return {
    meant: edited(object, [
      ...on.map((pause): [string[], Json | undefined] => [pathOf(pause), offValue(object, pause)]),
      [annotationPath(PAUSE_NOTE_ANNOTATION), undefined],
      [annotationPath(RESUMED_ANNOTATION), note],
    ]),
    manager: PAUSE_MANAGER,
    // Ending a pause that `pause` made gives the object back to its owner.
    risks: [
      ...(isOurs ? [] : [...clauses(switches.setBy), ...controlledByOwner(object)]),
      ...ownedBySource(object, paths),
    ],
    caveats: clauses(
      switches.resumeCaveat,
      object.metadata.deletionTimestamp && "an object that is being deleted can now go",
      other && `${other.by} pauses it too; to end that, ${other.toEnd}`,
    ),
    done: other ? `resumed, but still paused by ${other.by}` : "resumed",
  };
}

/** `false` in the place of a field that was absent would be an edit for the operator to apply. */
function offValue(object: KubeObject, pause: PauseSwitch): Json | undefined {
  if (!("spec" in pause)) return undefined;
  return pauseNoteOf(object, formatPath(pathOf(pause)))?.added === pause.spec
    ? undefined
    : (pause.off ?? false);
}

/** Whatever `status` calls Paused or Suspended is never said not to be. */
function notPaused(
  { object, assessment: { health }, mask }: Assessed,
  { pausedOtherwise }: Switches,
): string {
  if (pausedOtherwise) {
    const { by, toEnd } = pausedOtherwise;
    throw refusal(object, `it is paused by ${by}, which resume cannot turn off; ${toEnd}`);
  }
  if (health.health !== "Suspended") return "is not paused";
  throw refusal(
    object,
    `its status says that it is suspended (${mask.text(health.why)}), but no switch that is known is on; if its operator has one, name it in a profile (--profiles)`,
  );
}
