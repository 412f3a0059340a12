// What a profile concludes from a status.
import type { KubeObject } from "../json/object.ts";
import { type Condition, hasStatus, said } from "./signals.ts";

type InferenceCode =
  /** It has ended, as a Job does, and nothing will run again. */
  | "Final"
  /** Applied, because no controller acts on it or reports on it. */
  | "NotReconciled"
  /** Waiting cannot help. `action` says what can. */
  | "NeedsAction"
  /** Working: another object must become ready first. */
  | "WaitsForDependency"
  /** Applied: a claim that is bound only once a pod uses it. */
  | "WaitsForConsumer"
  /** Unknown: the user's `appliedWhen` cannot be evaluated on this object. */
  | "NotEvaluated"
  /** Failed, and the next try is running. */
  | "Retrying"
  /** Failed, but the status names no generation, so the error may be from before the last edit. */
  | "Undated"
  /** The status names no generation, and counts only because there has been no other. */
  | "NeverEdited";

/** What an object's own status says of its current generation. Its words may quote the operator's, and are not masked. */
export type Inference = {
  /** `applied` and `failed` are only ever about the current generation. */
  verdict: "applied" | "failed" | "working" | "unknown";
  why: string;
  code?: InferenceCode;
  /** With `NeedsAction`: what a person must do, as a clause in the imperative. */
  action?: string;
  /** With `working`: the status is still about an earlier generation. */
  behind?: boolean;
  /** The generation that the status is about, where that is not the current one. */
  observed?: number;
  /** Worth showing, though it changes no verdict. */
  warning?: string;
  /** When the status came to say so. */
  since?: number;
};

export function applied(why: string, since?: number): Inference {
  return { verdict: "applied", why, since };
}

export function failed(why: string, since?: number): Inference {
  return { verdict: "failed", why, since };
}

export function working(why: string, since?: number): Inference {
  return { verdict: "working", why, since };
}

export function failedBy(found: Condition): Inference {
  return failed(said(found), found.since);
}

export function workingOn(found: Condition): Inference {
  return working(said(found), found.since);
}

export function unknown(why: string): Inference {
  return { verdict: "unknown", why };
}

export function notReconciled(why = "nothing reconciles it"): Inference {
  return { ...applied(why), code: "NotReconciled" };
}

export function needsAction(inference: Inference, action: string): Inference {
  return { ...inference, code: "NeedsAction", action };
}

/** Why a status that is about generation `observed` cannot speak for the object, if it cannot. */
export function notCurrent(object: KubeObject, observed: number | undefined): Inference | undefined {
  const { generation } = object.metadata;
  if (!hasStatus(object)) return unknown("it has no status");
  if (observed === undefined) return unknown("its status names no generation");
  if (generation === undefined) return unknown("it has no metadata.generation");
  if (observed === generation) return undefined;
  if (observed > generation) return unknown(`its status names generation ${observed}, not ${generation}`);
  return {
    ...working(`the operator has not picked up generation ${generation}`),
    behind: true,
    observed: observed > 0 ? observed : undefined,
  };
}
