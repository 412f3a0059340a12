import type {
  Announcement,
  BeginRequest,
  FinishReply,
  FinishRequest,
  Plan,
  PlannedStep,
} from "../../api/protocol.ts";
import { type ChangesOptions, followChanges } from "../changes.ts";
import { Endpoint } from "../endpoint.ts";

/** `abandoned`: operations whose spec is not known, as with no sidecar. */
export type StepsPlan = Plan & { abandoned?: string[] };

/** Decides which steps are owed: the sidecar, or what stands in for it. */
export type Planner = {
  begin(request: BeginRequest): Promise<StepsPlan>;
  finish(request: FinishRequest): Promise<FinishReply>;
  aboutToRun?(step: string): Promise<void>;
  /** Each step is reported before the next starts. */
  wantsEveryStep?: boolean;
  changes?(options: ChangesOptions): AsyncIterable<Announcement>;
};

export function sidecarPlanner(address: string | undefined): Planner {
  const endpoint = new Endpoint(address, { sendsSteps: true });
  return {
    begin: (request) => endpoint.post("/v1/begin", request) as Promise<Plan>,
    finish: (request) => endpoint.post("/v1/finish", request) as Promise<FinishReply>,
    changes: (options) => followChanges(endpoint, options),
  };
}

/** A plan that was made without the sidecar. */
export function localPlan({ object }: BeginRequest, attempt: string, steps: Plan["steps"]): Plan {
  const deleting = Boolean(object.metadata.deletionTimestamp);
  return {
    action: deleting ? "delete" : "resync",
    attempt,
    steps: deleting ? [] : steps,
    reasons: [],
    recheckAfterSeconds: 0,
    previous: null,
    changes: [],
    groups: [],
    unfinished: [],
  };
}

/** A step for which the sidecar gave no reason. */
export function unplanned(name: string, progress?: string): PlannedStep {
  return { name, reasons: [], changes: [], changedInputs: [], progress };
}
