// Why a step that is owed does not run yet, and how to say so.

import type * as v from "valibot";
import type { HoldReason } from "../api/protocol.ts";
import { formatTime } from "../json/object.ts";
import type { Doubt, releaseWorkSchema } from "../record/steps.ts";

export type Hold = {
  why: HoldReason;
  doubt?: Doubt;
  /** The earlier step that this one waits for. The rest then describes that step's hold. */
  after?: string;
  /** When the window next opens. A `manual` one never does. */
  opensAt?: number;
  /** Why the window cannot be read. */
  error?: string;
};

export type ReleaseWork = v.InferOutput<typeof releaseWorkSchema>;

const DOUBTS: Record<Doubt, string> = {
  "no-record": "an operator has worked on this object, and no record says whether it did this step",
  "without-steps": "the step's fields were edited while the operator ran without steps",
  "taken-back": "a change was taken back after the step may have begun on it",
  overtaken: "an earlier pod may have gone on with it after another took over",
  "hidden-edit": "the object was edited, and the step's fields are redacted or in another API version",
  "unnamed-edit": "a field that no step names was edited",
  "remade-input": "an input of the step was deleted and made again, perhaps with the same content",
};

/** A clause that follows the step's name, such as `waits for its turn in the rollout`. */
export function holdWords({ why, doubt, after, opensAt, error }: Hold): string {
  if (after) return `waits for step ${after}, which is held`;
  if (why === "rollout") return "waits for its turn in the rollout";
  if (why === "approval") return "waits for approval, as the rollout is manual";
  if (why === "doubt")
    return `must not be repeated, and may be done: ${(doubt && DOUBTS[doubt]) ?? "the record cannot tell"}`;
  if (error) return `is disruptive, and ${error}`;
  return opensAt === undefined
    ? "waits for approval, as its window is manual"
    : `waits for its window, which opens at ${formatTime(opensAt)}`;
}
