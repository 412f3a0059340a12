// Which switches pause an object, if any would be honoured.

import { isPaused, PAUSED_ANNOTATION } from "../../../lib/api/annotations.ts";
import { PAUSE_MANAGER } from "../../../lib/api/managers.ts";
import { controlledByOwner, ownedBySource } from "../../../lib/history/appliers.ts";
import { field } from "../../../lib/json/json.ts";
import type { KubeObject } from "../../../lib/json/object.ts";
import { formatPath } from "../../../lib/json/path.ts";
import { edited } from "../../../lib/json/with-value.ts";
import type { Assessed } from "../../../lib/status/assess.ts";
import { PAUSE_NOTE_ANNOTATION, type PauseNote } from "../../../lib/status/pause-note.ts";
import { withoutGuess } from "../../../lib/status/switches/amendment.ts";
import { findPause, onValue, pathOf, switchesOn } from "../../../lib/status/switches/pause.ts";
import type { PauseSwitch, Switches } from "../../../lib/status/switches/switches.ts";
import { listed } from "../../../lib/text/words.ts";
import type { ClusterReader } from "../../cluster/reader.ts";
import { type Action, annotationPath, clauses, type Write } from "../action.ts";
import type { Views } from "../objects.ts";
import { refusal } from "../refusal.ts";
import { switchesFor } from "../switches.ts";
import { conventionOf } from "../trigger/request.ts";
import { booleanFields } from "./boolean-fields.ts";
import { RESUMED_ANNOTATION } from "./resume-note.ts";

/** `declared` are the boolean fields of `spec`, with their descriptions. */
type Known = { note: PauseNote; declared?: Map<string, string> };

export async function pauseAction(reader: ClusterReader, views: Views, note: PauseNote): Promise<Action> {
  const [item] = views;
  const declared = switchesFor(item).isGuess ? await booleanFields(reader.session, item.type) : undefined;
  return { item, plan: (object) => planPause(views, object, { note, declared }) };
}

/** `object` may be newer than the views. */
function planPause(views: Views, object: KubeObject, known: Known): Write | string {
  const hasSteps = views.some(({ record }) => record?.declared);
  const withoutSteps = views.filter((view) => !view.record?.declared && conventionOf(view).reported);
  const annotationSuffices = hasSteps && withoutSteps.length === 0;
  const all = switchesFor(views[0], object);
  const switches = annotationSuffices ? withoutGuess(all) : all;
  if (switches.setBy && switchesOn(object, switches).length > 0) {
    throw refusal(object, `it waits, and is not paused: ${switches.setBy}`);
  }
  const isOwnOn = findPause(object, switches) !== undefined;
  const own = isOwnOn ? undefined : switchToSet(object, switches, known);

  const unknown = withoutSteps.find(({ record }) => !record);
  if (!isOwnOn && unknown && (all.isGuess || !own)) throw refusal(object, whyUnknown(unknown));
  if (!isOwnOn && !own && !annotationSuffices) {
    throw refusal(object, switches.noPause ?? whyNoSwitch(withoutSteps[0], hasSteps));
  }
  const ours = { annotation: PAUSED_ANNOTATION, value: "true" };
  const toSet = [own ?? [], hasSteps && !isPaused(object.metadata.annotations) ? ours : []].flat();
  const { state, why } = views[0].assessment;
  if (toSet.length === 0) return `is already paused${state === "Paused" ? ` ${why}` : ""}`;

  const paths = toSet.map((pause) => formatPath(pathOf(pause)));
  const added = own && "spec" in own && field(object.spec, own.spec) === undefined ? own.spec : undefined;
  // The note would do a trigger's harm if it stayed behind after another tool had resumed the object.
  const note = switches.triggerHarm ? undefined : JSON.stringify({ ...known.note, added });
  return {
    meant: edited(object, [
      ...toSet.map((pause): [string[], string | true | undefined] => [pathOf(pause), onValue(pause)]),
      [annotationPath(PAUSE_NOTE_ANNOTATION), note],
      [annotationPath(RESUMED_ANNOTATION), undefined],
    ]),
    manager: PAUSE_MANAGER,
    risks: [
      ...(own ? clauses(switches.pauseHarm, switches.setBy, switches.isGuess && guessed(own, known)) : []),
      ...controlledByOwner(object),
      ...ownedBySource(object, paths),
    ],
    caveats: clauses(
      own && switches.pauseCaveat,
      !note && `who paused it, and why, is not noted on it: ${switches.triggerHarm}`,
    ),
    done: `paused by ${listed(paths)}`,
  };
}

/** A guess must be a boolean. A known field is not looked up: the write is strict, and fails if the schema lacks it. */
function switchToSet(object: KubeObject, switches: Switches, { declared }: Known): PauseSwitch | undefined {
  const exists = (name: string): boolean =>
    !switches.isGuess || field(object.spec, name) === false || declared?.has(name) === true;
  const settable = (switches.noPause ? [] : (switches.pauses ?? [])).filter((pause) =>
    "spec" in pause ? exists(pause.spec) : pause.value !== undefined,
  );
  return settable.find((pause) => field(object, ...pathOf(pause)) !== undefined) ?? settable[0];
}

function guessed(pause: PauseSwitch, { declared }: Known): string {
  const description = "spec" in pause && declared?.get(pause.spec);
  const says = description ? `its schema says: "${description}"` : "its schema does not describe it";
  return `${formatPath(pathOf(pause))} is only a guess at its pause switch, and some operators stop the workload on it; ${says}`;
}

function whyUnknown({ missingRecord }: Assessed): string {
  return `only its record says whether its operator would honour a pause, and ${missingRecord?.why ?? "there is none"}`;
}

function whyNoSwitch(caller: Assessed | undefined, otherHasSteps: boolean): string {
  if (!caller)
    return "no switch is known to pause it; if its operator has one, name it in a profile (--profiles)";
  const name = caller.tracker?.operator.name ?? "its operator";
  const advice = otherHasSteps ? "; give --operator to pause only the operator that does" : "";
  return `${name} would not honour a pause, as it has no switch of its own and sends no steps${advice}`;
}
