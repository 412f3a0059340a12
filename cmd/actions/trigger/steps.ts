import { TRIGGER_ANNOTATION, triggeredSteps } from "../../../lib/api/annotations.ts";
import { readStamp } from "../../../lib/api/stamp.ts";
import type { KubeObject } from "../../../lib/json/object.ts";
import { lastPlanned } from "../../../lib/plan/step-changes.ts";
import { allowsResync } from "../../../lib/record/steps.ts";
import type { Assessed } from "../../../lib/status/assess.ts";
import { listed } from "../../../lib/text/words.ts";

/** Why these steps cannot be asked for. `views` are one object's, one for each operator that tracks it. */
export function whyNotSteps(views: Assessed[], wanted: string[]): string | undefined {
  // Someone who may not read the record cannot check the names.
  const unchecked = views.some(
    ({ missingRecord, object }) => missingRecord?.cause === "hidden" && readStamp(object),
  );
  const known = views.flatMap(({ record }) => record?.declared?.steps.map(({ name }) => name) ?? []);
  const unknown = wanted.filter((name) => !known.includes(name));
  if (unchecked || unknown.length === 0) return undefined;
  if (known.length === 0) return "no operator has declared steps for it; leave out --step";
  return `it has no step ${listed(unknown)}; its steps are ${listed(known, known.length)}`;
}

/**
 * The steps for a new token to name; none stands for all that allow a resync. The token replaces the one before, so
 * it has to ask for what that one did too, unless an attempt has taken that up: its steps then stay owed until done.
 */
export function stepsToAsk(views: Assessed[], object: KubeObject, wanted: string[]): string[] {
  const token = object.metadata.annotations?.[TRIGGER_ANNOTATION];
  const answered = views.every(({ record }) => {
    const planned = record && lastPlanned(record);
    const isTakenUp = planned && "trigger" in planned && planned.trigger === token;
    return isTakenUp || (record ?? readStamp(object))?.trigger === token;
  });
  const requests = token === undefined || answered ? [wanted] : [triggeredSteps(token), wanted];
  if (requests.every((names) => names.length === 0)) return [];
  const usual = views.flatMap(
    ({ record }) => record?.declared?.steps.filter(allowsResync).map(({ name }) => name) ?? [],
  );
  // Without the record those cannot be named, and a plain trigger must stay one.
  if (wanted.length === 0 && views.every(({ record }) => !record)) return [];
  return [...new Set(requests.flatMap((names) => (names.length > 0 ? names : usual)))];
}
