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

/** One step of the caller's work, and what it depends on. */
export type StepDeclaration = {
  name: string;
  /** Paths in the caller's API version, such as `spec.roles[*].name` or `metadata.labels["example.com/tier"]`. */
  on?: string[];
  inputs?: Inputs;
  version?: string;
  /** A duration such as `10m`, or `never`. The default is the kind's, from the rules. */
  resyncAfter?: string;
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
};

export type Unfinished = {
  view: JsonObject;
  apiVersion: string;
  outcome: "running" | "pending" | "failed";
  progress?: string;
  /** Operations that its steps left pending, and that no step of this plan carries on. Let them end first. */
  steps?: { name: string; progress: string }[];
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
  changes: Change[];
  groups: string[];
  /** The groups that need no work. Skip only these: a name in neither list is unknown to the sidecar. */
  skippedGroups?: string[];
  /** The steps to run, in the caller's order. Present exactly when the request had `steps`. */
  steps?: PlannedStep[];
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
};

export type FinishReply = { stamp?: Stamp; recheckAfterSeconds: number };

/** One line of `GET /v1/changes`. */
export type Announcement = {
  apiVersion: string;
  kind: string;
  namespace?: string;
  name: string;
  reasons: Reason[];
};
export type Heartbeat = { heartbeat: true };
