// Lets an object's held steps run, or counts them as done.

import { APPROVAL_ANNOTATION } from "../../../lib/api/annotations.ts";
import { approvalValue, readApproval } from "../../../lib/api/approval.ts";
import { APPROVE_MANAGER } from "../../../lib/api/managers.ts";
import { readStamp } from "../../../lib/api/stamp.ts";
import type { KubeObject } from "../../../lib/json/object.ts";
import { edited } from "../../../lib/json/with-value.ts";
import type { Assessed } from "../../../lib/status/assess.ts";
import { recordOf } from "../../../lib/status/facts.ts";
import type { OpenStep } from "../../../lib/status/steps.ts";
import { listed } from "../../../lib/text/words.ts";
import { serverNow } from "../../kubectl/clock.ts";
import { isSidecarDown } from "../../render/status.ts";
import { type Action, annotationPath, clauses, refuseIfEdited, type Write } from "../action.ts";
import type { Views } from "../objects.ts";
import { refusal } from "../refusal.ts";
import { whyNotSteps } from "../trigger/steps.ts";

/** `isBulk` says that the object was selected with others, and not by its name. */
export type ApproveOptions = { by: string; step?: string[]; skip?: boolean; isBulk?: boolean };

export function approveAction(views: Views, options: ApproveOptions): Action {
  return { item: views[0], plan: (object) => planApproval(views, object, options) };
}

/** The held steps that an approval of `wanted`, or of all, is for. */
export function heldSteps({ assessment }: Assessed, wanted: string[] = []): OpenStep[] {
  return assessment.steps.filter(({ name, hold }) => hold && (wanted.length === 0 || wanted.includes(name)));
}

/** A sidecar may hold steps of it, in a record that this user cannot read. */
export function isRecordHidden(item: Assessed): boolean {
  const cause = item.missingRecord?.cause;
  return (
    !recordOf(item) &&
    (cause === "hidden" || cause === "unreadable" || (!item.tracker && Boolean(readStamp(item.object))))
  );
}

function planApproval(
  views: Views,
  object: KubeObject,
  { by, step = [], skip, isBulk }: ApproveOptions,
): Write | string {
  const isBlind = views.some(isRecordHidden);
  const mistake = isBlind ? undefined : whyNotSteps(views, step);
  if (mistake) throw refusal(object, mistake);
  if (!isBlind && views.every(({ tracker }) => !tracker)) {
    throw refusal(
      object,
      `only a sidecar holds steps, and ${views[0].missingRecord?.why ?? "none tracks it"}`,
    );
  }
  const named = views.flatMap((view) => heldSteps(view, step));
  // Who approves a fleet's rollout has not asked to repeat a seed on the few objects where that is in doubt.
  const sparesDoubts = isBulk && !skip && step.length === 0;
  const leftOut = named.filter((each) =>
    skip ? each.unskippable : sparesDoubts && each.hold?.why === "doubt",
  );
  const whyLeftOut = skip ? whyNotSkipped : whyNotRun;
  const held = named.filter((each) => !leftOut.includes(each));
  if (held.length === 0 && leftOut[0])
    return `has nothing to ${skip ? "skip" : "approve"}: ${whyLeftOut(leftOut[0])}`;
  if (!isBlind && held.length === 0)
    return `has no held step${step.length > 0 ? ` named ${listed(step)}` : ""}`;
  // The approval would be for values that nobody was shown.
  refuseIfEdited(views[0], object, "nothing was approved");

  // Naming the steps keeps the approval from covering one that is held only after they were shown.
  const shown = isBlind ? step : [...new Set(held.map(({ name }) => name))];
  const open = openApproval(views, object);
  const canJoin = open && Boolean(open.skip) === Boolean(skip);
  const steps = canJoin && shown.length > 0 ? open.steps && [...new Set([...open.steps, ...shown])] : shown;
  const at = new Date(serverNow()).toISOString();
  const { pausedBy } = views[0].assessment;
  const what =
    shown.length > 0 ? `${shown.length > 1 ? "steps" : "step"} ${listed(shown, 10)}` : "every held step";
  return {
    meant: edited(object, [
      [annotationPath(APPROVAL_ANNOTATION), approvalValue(object, { by, at, steps, skip })],
    ]),
    manager: APPROVE_MANAGER,
    risks: clauses(
      isBlind &&
        sparesDoubts &&
        "without --step, this also runs any step that must not be repeated and may be done",
      open &&
        !canJoin &&
        `the sidecar has yet to act on what ${open.by} ${open.skip ? "skipped" : "approved"}, and this would replace it`,
    ),
    caveats: clauses(
      isBlind && "you cannot read the record, so which steps are held is not known here",
      skip && "a step that is skipped counts as done, and does not run for these values",
      ...leftOut.map((each) => `left out: ${whyLeftOut(each)}`),
      pausedBy && `an object that ${pausedBy} pauses runs no step until it is resumed`,
      views.some((view) => isSidecarDown(view, serverNow())) &&
        "its sidecar is down, and acts on this once it is back",
      ...held.map(
        ({ name, hold }) =>
          hold?.after && !shown.includes(hold.after) && `step ${name} still waits for step ${hold.after}`,
      ),
    ),
    done: `approved: ${what} ${skip ? (shown.length > 1 ? "count as done" : "counts as done") : "may run"}`,
  };
}

function whyNotRun({ name, hold }: OpenStep): string {
  return hold?.after
    ? `step ${name} waits for step ${hold.after}`
    : `step ${name} must not be repeated, and may be done; to run it, give --step ${name}`;
}

function whyNotSkipped({ name, hold }: OpenStep): string {
  return hold?.why === "doubt"
    ? `step ${name} only waits for step ${hold.after}, and runs after it`
    : `step ${name} has changed since it was last done or in doubt, so it has to run; approve it without --skip`;
}

/** The object has room for one approval, so one that no sidecar has acted on yet would be lost. */
function openApproval(views: Views, object: KubeObject): ReturnType<typeof readApproval> {
  const approval = readApproval(object);
  const isOpen = views.some(({ record }) => record?.declared && record.approval !== approval?.id);
  return isOpen && approval?.isCurrent ? approval : undefined;
}
