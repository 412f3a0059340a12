// Which switches pause an object, if any would be honoured.
import { isPaused, PAUSED_ANNOTATION } from "../../../lib/api/annotations.ts";
import { type Schema, schemaAt } from "../../../lib/diff/schema.ts";
import { field, type JsonObject } from "../../../lib/json/json.ts";
import type { KubeObject } from "../../../lib/json/object.ts";
import { PAUSE_NOTE_ANNOTATION, type PauseNote } from "../../../lib/status/pause-note.ts";
import { guessesPause, pausedBy } from "../../../lib/status/profiles/catalogue.ts";
import { profileFor } from "../../../lib/status/profiles/inference.ts";
import { pausePatch } from "../../../lib/status/profiles/pause.ts";
import type { Profile } from "../../../lib/status/profiles/profile.ts";
import type { Inspected } from "../../cluster/reader.ts";
import type { Views } from "../objects.ts";
import { refusal } from "../patch.ts";
import { conventionOf } from "../trigger/request.ts";
import { type SwitchPlan, switchPlan } from "./switch.ts";

type PauseOptions = { note: PauseNote; schema?: Schema; force?: boolean };

/** `object` may be newer than the views. Undefined if it is paused already. Throws where a pause would not hold. */
export function planPause(views: Views, object: KubeObject, options: PauseOptions): SwitchPlan | undefined {
  const profile = profileFor(object, views[0].tracker?.infer);
  const isGuess = guessesPause(profile);
  const hasSteps = views.some(({ record }) => record?.declared);
  const withoutSteps = views.filter((view) => !view.record?.declared && conventionOf(view).reported);
  const annotationSuffices = hasSteps && withoutSteps.length === 0;
  const usesOwn = !(isGuess && annotationSuffices);
  const isOwnOn = usesOwn && pausedBy(object, profile) !== undefined;
  const own =
    usesOwn && !isOwnOn ? pausePatch(object, true, inSchema(profile, object, options, isGuess)) : undefined;

  const unknown = withoutSteps.find(({ record }) => !record);
  if (!isOwnOn && unknown && (isGuess || !own)) throw refusal(object, whyUnknown(unknown));
  if (!isOwnOn && !own && !annotationSuffices) throw refusal(object, whyNoSwitch(withoutSteps[0], hasSteps));
  const annotate = hasSteps && !isPaused(object.metadata.annotations);
  if (!own && !annotate) return undefined;

  const spec = field(own, "spec") as JsonObject | undefined;
  const added = Object.keys(spec ?? {}).find((name) => field(object.spec, name) === undefined);
  // The note would do a trigger's harm if it stayed behind after another tool had resumed the object.
  const harm = profile.triggerHarm?.(object);
  const annotations = {
    ...(field(own, "metadata", "annotations") as JsonObject | undefined),
    ...(annotate && { [PAUSED_ANNOTATION]: "true" }),
    ...(!harm && { [PAUSE_NOTE_ANNOTATION]: JSON.stringify({ ...options.note, added }) }),
  };
  const caveats = [
    own && isGuess && "nothing is known of this operator but that its schema has that field",
    harm && `who paused it, and why, is not noted on it: ${harm}`,
    own &&
      object.apiVersion === "batch/v1" &&
      object.kind === "Job" &&
      "a suspended Job ends its running pods",
  ].filter((clause) => typeof clause === "string");
  return switchPlan(object, { spec, annotations, caveats }, options);
}

/** The profile without the fields that the API server would prune. A guessed field must be declared outright. */
function inSchema(profile: Profile, object: KubeObject, { schema }: PauseOptions, isGuess: boolean): Profile {
  const exists = (name: string): boolean => {
    if (!schema) return !isGuess;
    if (isGuess) return field(schema, "properties", "spec", "properties", name, "type") === "boolean";
    return schemaAt(schema, ["spec", name]) !== undefined;
  };
  const paused = profile.paused?.filter(
    (each) => !("spec" in each) || field(object.spec, each.spec) === false || exists(each.spec),
  );
  return { ...profile, paused };
}

function whyUnknown({ missingRecord }: Inspected): string {
  return `only its record says whether its operator would honour a pause, and ${missingRecord?.why ?? "there is none"}`;
}

function whyNoSwitch(caller: Inspected | undefined, otherHasSteps: boolean): string {
  if (!caller)
    return "no switch is known to pause it; if its operator has one, name it in a profile (--profiles)";
  const name = caller.tracker?.operator.name ?? "its operator";
  const advice = otherHasSteps ? "; give --operator to pause only the operator that does" : "";
  return `${name} would not honour a pause, as it has no switch of its own and sends no steps${advice}`;
}
