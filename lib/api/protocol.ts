// What crosses the sidecar's HTTP API. docs/openapi.yaml describes the same, for other languages.
import type { Change } from "../diff/diff.ts";
import type { JsonObject } from "../json/json.ts";
import type { ObjectMeta } from "../json/object.ts";
import type { Stamp } from "./stamp.ts";

export const REASONS = [
  "created",
  "adopted",
  "replaced",
  "restored",
  "new",
  "edited",
  "inputs-changed",
  "version-changed",
  "unfinished",
  "triggered",
  "due",
  "schema-changed",
  "rules-changed",
  "unconfirmed",
] as const;
export type Reason = (typeof REASONS)[number];

export const WORK_ACTIONS = ["initial", "update", "resync", "delete"] as const;
export type WorkAction = (typeof WORK_ACTIONS)[number];
export type Action = WorkAction | "stale" | "none" | "stalled" | "paused";

export type Evidence = "reported" | "inferred";
export type Inputs = Record<string, string>;
/** The value to send for an input that could not be read. */
export const UNREADABLE_INPUT = "unreadable";
/** An input that is a keyed digest: `keyed:SOURCE:KEY_ID:DIGEST`. Digests of one source under two keys cannot be compared. */
export const KEYED_INPUT = /^keyed:(?<source>.*):(?<keyId>[0-9a-f]+):[0-9a-f]+$/;

/** The value of the header `Reconcile-Features`, which every response has. */
export const FEATURES = "steps, holds";

/** `approval` is a release's work under `--rollout manual`. The window `manual` is a `window`. */
export const HOLD_REASONS = ["doubt", "rollout", "window", "approval"] as const;
export type HoldReason = (typeof HOLD_REASONS)[number];

/** One step of the caller's work, and what it depends on. */
export type StepDeclaration = {
  name: string;
  /** Paths in the caller's API version, such as `spec.roles[*].name` or `metadata.labels["example.com/tier"]`. */
  on?: string[];
  inputs?: Inputs;
  /** What an earlier release of the caller would send now for some of `inputs`. A step that was done with these has no new input. */
  formerInputs?: Inputs;
  version?: string;
  /** A duration such as `10m`, or `never`. The default is the kind's, from the rules. */
  resyncAfter?: string;
  /** Users feel this step, so it starts only within the object's window. */
  disruptive?: boolean;
  /** The caller can check whether this step is done. */
  doneIf?: boolean;
};

export type BeginRequest = {
  object: { apiVersion: string; kind: string; metadata: ObjectMeta };
  /** With `steps`, these count as inputs of every step. */
  inputs?: Inputs;
  steps?: StepDeclaration[];
  /** With `steps`: paths whose edits need no work. */
  ignore?: string[];
  /** With `steps`: makes these owed. It serves a caller that finds something gone while it holds no attempt. */
  redo?: string[];
};

export type PlannedStep = {
  name: string;
  reasons: Reason[];
  /** The user's edits at the step's paths, since the step was last done. */
  changes: Change[];
  /** The names of the inputs that changed since then. */
  changedInputs: string[];
  /** What `finish` last stored for this step, while the step's values, inputs and version were as they are now. */
  progress?: string;
  /** Check first whether the step is done. If it is, report it `done`. If not, send `redo` for it, and only then run it. */
  check?: boolean;
};

/** A step that is owed, and must not run yet. */
export type HeldStep = {
  name: string;
  why: HoldReason;
  /** For people: what the step waits for, such as `waits for its window, which opens at 2027-01-09T01:00:00Z`. */
  message?: string;
};

export type Unfinished = {
  /** For `uncleaned` in `finish`. Equal views have one id. */
  id?: string;
  view: JsonObject;
  apiVersion: string;
  outcome: "running" | "pending" | "failed";
  progress?: string;
  /** Operations that its steps left pending, and that no step of this plan carries on. Let them end first. */
  steps?: { name: string; progress: string }[];
  /** In a `delete`: another replica may be at work on this for so much longer. Do not clean up until then. */
  mayRunForSeconds?: number;
  /** An earlier `finish` said that it could not clean up after this view. */
  uncleaned?: boolean;
};

export type Plan = {
  action: Action;
  /** Present exactly when there is work. */
  attempt?: string;
  /** Absent when `stale`. */
  hash?: string;
  reasons: Reason[];
  /** 0 when no recheck is needed. */
  recheckAfterSeconds: number;
  previous: JsonObject | null;
  /** The caller's own version, unless the view has another shape there. The same goes for `unfinished`. */
  previousApiVersion?: string;
  /** For `uncleaned` in `finish`. */
  previousId?: string;
  /** In a `delete`, the id that an earlier view has if it equals the object's own. */
  currentId?: string;
  changes: Change[];
  groups: string[];
  /** The groups that need no work. Skip only these: a name in neither list is unknown to the sidecar. */
  skippedGroups?: string[];
  /** The steps to run, in the caller's order. Present exactly when the request had `steps`. */
  steps?: PlannedStep[];
  /** The steps that are owed and must not run, in the caller's order, with those that wait for them. Absent if there are none. */
  held?: HeldStep[];
  /** An edit or a doubt is held. Nothing is listed to clean up, and a success does not apply the view. */
  editHeld?: boolean;
  /** With `stalled`: the terminal failure. */
  failure?: { step?: string; message?: string };
  unfinished: Unfinished[];
  progress?: string;
};

export type FinishRequest = {
  attempt: string;
  outcome: "succeeded" | "failed" | "pending";
  message?: string;
  progress?: string;
  cleaned?: boolean;
  /** With `failed` or `pending`: steps that are complete. With `pending` and no `step`, the attempt goes on running. */
  done?: string[];
  /** The step that failed or is pending. `progress` is then that step's. */
  step?: string;
  /** With `failed`: retrying cannot help. */
  terminal?: boolean;
  /** With `pending`: steps that are owed from now on. */
  redo?: string[];
  /** With `pending`: the caller waits for what `message` says, and has started no operation. */
  waiting?: boolean;
  /** With `succeeded`: the ids of the earlier views that the caller could not read, and so did not clean up after. */
  uncleaned?: string[];
};

export type FinishReply = {
  stamp?: Stamp;
  recheckAfterSeconds: number;
  /** The request's `message`, masked, which is safe to put in a condition. */
  message?: string;
};

/** One line of `GET /v1/changes`. */
export type Announcement = {
  apiVersion: string;
  kind: string;
  namespace?: string;
  name: string;
  reasons: Reason[];
};
export type Heartbeat = { heartbeat: true };
