// What crosses the sidecar's HTTP API. docs/openapi.yaml describes the same, for other languages.
import type { Change } from "../diff/diff.ts";
import type { JsonObject } from "../diff/json.ts";
import type { ObjectMeta } from "../diff/object.ts";

export const REASONS = [
  "created",
  "adopted",
  "replaced",
  "edited",
  "inputs-changed",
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
export type Action = WorkAction | "stale" | "none";

export type Evidence = "reported" | "inferred";
export type Inputs = Record<string, string>;

export type BeginRequest = {
  object: { apiVersion: string; kind: string; metadata: ObjectMeta };
  inputs?: Inputs;
};

export type Unfinished = {
  view: JsonObject;
  apiVersion: string;
  outcome: "running" | "pending" | "failed";
  progress?: string;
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
  previousApiVersion?: string;
  changes: Change[];
  groups: string[];
  unfinished: Unfinished[];
  progress?: string;
};

export type FinishRequest = {
  attempt: string;
  outcome: "succeeded" | "failed" | "pending";
  message?: string;
  progress?: string;
  cleaned?: boolean;
};

export type Stamp = { hash: string; generation?: number; evidence: Evidence };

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
