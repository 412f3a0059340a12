// Asks an operator to reconcile an object.

import { randomInt } from "node:crypto";
import { TRIGGER_ANNOTATION, triggerToken } from "../../../lib/api/annotations.ts";
import { TRIGGER_MANAGER } from "../../../lib/api/managers.ts";
import { readStamp } from "../../../lib/api/stamp.ts";
import type { KubeObject } from "../../../lib/json/object.ts";
import { edited } from "../../../lib/json/with-value.ts";
import { wasCalled } from "../../../lib/record/record.ts";
import type { Assessed } from "../../../lib/status/assess.ts";
import type { Trigger } from "../../../lib/status/switches/switches.ts";
import { type Action, annotationPath, clauses, type Write } from "../action.ts";
import type { WrittenObject } from "../await-written.ts";
import type { Views } from "../objects.ts";
import { refusal } from "../refusal.ts";
import { switchesFor } from "../switches.ts";
import { stepsToAsk, whyNotSteps } from "./steps.ts";

export type Convention = Trigger & {
  annotation: string;
  /** The operator calls the sidecar, so its record acknowledges the request. */
  reported?: boolean;
};

export type Request = WrittenObject;

type TriggerOptions = { step?: string[]; wait?: boolean };

export function triggerAction(views: Views, options: TriggerOptions = {}): Action {
  return { item: views[0], plan: (object) => planTrigger(views, object, options) };
}

export function conventionOf(item: Assessed): Convention {
  const { object, tracker, record, assessment } = item;
  // Where there is no record yet, or we may not read it, the Lease or the stamp shows whether the operator calls.
  const reported = record
    ? wasCalled(record)
    : tracker?.operator.lastCallAt !== undefined || readStamp(object)?.evidence === "reported";
  if (reported) return { annotation: TRIGGER_ANNOTATION, reported };
  if (assessment.inference.code === "NotReconciled") {
    return { annotation: TRIGGER_ANNOTATION, caveat: "no controller is known to reconcile this object" };
  }
  const { trigger } = switchesFor(item);
  return { ...trigger, annotation: trigger?.annotation ?? TRIGGER_ANNOTATION };
}

function planTrigger(views: Views, object: KubeObject, { step = [], wait }: TriggerOptions): Write {
  const mistake = whyNotSteps(views, step);
  if (mistake) throw refusal(object, mistake);
  const conventions = views.map(conventionOf);
  const time = newToken();
  const ours = triggerToken(time, stepsToAsk(views, object, step));
  const answers = conventions.flatMap(({ acknowledgement }) => acknowledgement?.by ?? []);
  return {
    meant: edited(
      object,
      conventions.map(({ annotation, value }) => [
        annotationPath(annotation),
        value ?? (annotation === TRIGGER_ANNOTATION ? ours : time),
      ]),
    ),
    manager: TRIGGER_MANAGER,
    risks: [...new Set(views.flatMap((view) => risksOf(view, object)))],
    caveats: [...new Set(views.flatMap((view) => caveatsOf(view, wait)))],
    done: `triggered by ${[...new Set(conventions.map(({ annotation }) => annotation))].join(", ")}`,
    // Only an echo tells two requests apart. Otherwise what the object held just before must be known for certain.
    // So must a token whose steps the new one takes over.
    isUnconditional: !views.some(({ record }) => record?.declared) && answers.every((by) => by === "echo"),
    mayBeTaken: answers.includes("removal"),
  };
}

function risksOf(item: Assessed, object: KubeObject): string[] {
  const { reported, annotation, value } = conventionOf(item);
  const { operator = "its operator", triggerHarm, triggerIgnored } = switchesFor(item, object);
  // An operator that calls the sidecar learns of the request from it, whatever its own watch filters out.
  const present = object.metadata.annotations?.[annotation];
  const replaces = value !== undefined && present !== undefined && present !== value;
  return clauses(
    !reported && triggerIgnored && `${operator} would not act on a trigger: ${triggerIgnored}`,
    triggerHarm && `${operator} has no harmless trigger: ${triggerHarm}`,
    replaces && `${annotation}=${present} waits for the operator, and a trigger would replace it`,
  );
}

function caveatsOf(item: Assessed, wait?: boolean): string[] {
  const { caveat, reported } = conventionOf(item);
  const { pausedBy } = item.assessment;
  const { trigger, triggerIgnored } = switchesFor(item);
  const isUnknown = !reported && !caveat && !trigger && !triggerIgnored;
  return clauses(
    caveat,
    !wait && pausedBy && `an object that ${pausedBy} pauses is not reconciled until it is resumed`,
    isUnknown &&
      "nothing is known of this operator: if it filters out annotation changes, it misses the request",
  );
}

/** An RFC 3339 time, as operators expect. Its last six digits are random, so no two requests share one. */
function newToken(): string {
  return new Date().toISOString().replace("Z", `${String(randomInt(1_000_000)).padStart(6, "0")}Z`);
}
