// Asks an operator to reconcile an object.

import { randomInt } from "node:crypto";
import { TRIGGER_ANNOTATION, triggerToken } from "../../../lib/api/annotations.ts";
import { TRIGGER_MANAGER } from "../../../lib/api/managers.ts";
import { readStamp } from "../../../lib/api/stamp.ts";
import type { KubeObject } from "../../../lib/json/object.ts";
import type { KubeClient } from "../../../lib/kube/client.ts";
import { wasCalled } from "../../../lib/record/record.ts";
import { profileFor } from "../../../lib/status/profiles/inference.ts";
import type { Trigger } from "../../../lib/status/profiles/profile.ts";
import type { Inspected } from "../../cluster/reader.ts";
import type { DryRun } from "../flags.ts";
import type { Views } from "../objects.ts";
import { refusal, retryOnConflict } from "../patch.ts";
import { stepsToAsk, whyNotSteps } from "./steps.ts";

export type Convention = Trigger & {
  annotation: string;
  /** The operator calls the sidecar, so its record acknowledges the request. */
  reported?: boolean;
};

export type Request = {
  /** The object as each of its operators saw it just before. */
  views: Views;
  /** The object that the patch was made on, and the one that came of it. */
  before: KubeObject;
  after: KubeObject;
};

type RequestOptions = { force?: boolean; dryRun?: DryRun; step?: string[] };

export function conventionOf({ object, tracker, record, assessment }: Inspected): Convention {
  // Where there is no record yet, or we may not read it, the Lease or the stamp shows whether the operator calls.
  const reported = record
    ? wasCalled(record)
    : tracker?.operator.lastCallAt !== undefined || readStamp(object)?.evidence === "reported";
  if (reported) return { annotation: TRIGGER_ANNOTATION, reported };
  if (assessment.inference.code === "NotReconciled") {
    return { annotation: TRIGGER_ANNOTATION, caveat: "no controller is known to reconcile this object" };
  }
  const trigger = profileFor(object, tracker?.infer).trigger;
  return { ...trigger, annotation: trigger?.annotation ?? TRIGGER_ANNOTATION };
}

/** Why triggering takes `--force`, if it does. */
export function refusalOf(item: Inspected, object = item.object): string | undefined {
  const { reported, annotation, value } = conventionOf(item);
  const { triggerHarm, triggerIgnored } = profileFor(object, item.tracker?.infer);
  // An operator that calls the sidecar learns of the request from it, whatever its own watch filters out.
  const why = (reported ? undefined : triggerIgnored?.(object)) ?? triggerHarm?.(object);
  if (why) return `${operatorName(object)} has no harmless trigger: ${why}`;
  const present = object.metadata.annotations?.[annotation];
  if (value === undefined || present === undefined || present === value) return undefined;
  return `${annotation}=${present} waits for the operator, and a trigger would replace it`;
}

function operatorName(object: KubeObject): string {
  const { owns, name } = profileFor(object);
  return owns.length > 0 && name !== "appliedWhen" ? name : "its operator";
}

/** What may surprise someone who has triggered this object, as clauses. */
export function caveatsOf(item: Inspected, { wait }: { wait?: boolean } = {}): string[] {
  const { caveat, reported } = conventionOf(item);
  const { pausedBy } = item.assessment;
  const unknown = !reported && !caveat && !profileFor(item.object, item.tracker?.infer).trigger;
  return [
    caveat,
    pausedBy && !wait && `an object that ${pausedBy} pauses is not reconciled until it is resumed`,
    unknown &&
      "nothing is known of this operator: if it filters out annotation changes, it misses the request",
  ].filter((clause) => typeof clause === "string");
}

export async function requestReconcile(
  client: KubeClient,
  views: Views,
  { force, dryRun, step = [] }: RequestOptions,
): Promise<Request> {
  const [{ type, object }] = views;
  const conventions = views.map(conventionOf);
  // Only an echo tells two requests apart. Otherwise what the object held just before must be known for certain.
  // So must a token whose steps the new one takes over.
  const guarded =
    views.some(({ record }) => record?.declared) ||
    conventions.some(({ acknowledgement }) => acknowledgement && acknowledgement.by !== "echo");
  const mistake = whyNotSteps(views, step);
  if (mistake) throw refusal(object, mistake);
  return retryOnConflict(client, type, object, async (before, ref) => {
    const why = force ? undefined : views.map((view) => refusalOf(view, before)).find(Boolean);
    if (why) throw refusal(before, `${why}; give --force to annotate it anyway`);
    if (dryRun === true) return { views, before, after: before };
    const time = newToken();
    const ours = triggerToken(time, stepsToAsk(views, before, step));
    const annotations = Object.fromEntries(
      conventions.map(({ annotation, value }) => [
        annotation,
        value ?? (annotation === TRIGGER_ANNOTATION ? ours : time),
      ]),
    );
    const metadata = { annotations, ...(guarded && { resourceVersion: before.metadata.resourceVersion }) };
    const options = { type: "merge", fieldManager: TRIGGER_MANAGER, dryRun: dryRun === "server" } as const;
    return { views, before, after: await client.patch(type, ref, { metadata }, options) };
  });
}

/** An RFC 3339 time, as operators expect. Its last six digits are random, so no two requests share one. */
function newToken(): string {
  return new Date().toISOString().replace("Z", `${String(randomInt(1_000_000)).padStart(6, "0")}Z`);
}
