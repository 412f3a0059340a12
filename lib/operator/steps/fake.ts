import type { BeginRequest, FinishReply, FinishRequest, HoldReason, Plan } from "../../api/protocol.ts";
import { field, type JsonObject } from "../../json/json.ts";
import { declarationOf } from "../../plan/declaration.ts";
import type { Resource } from "../scheme.ts";
import { localPlan, type Planner, unplanned } from "./planner.ts";
import type { Writer } from "./stored-object.ts";

export type FakePlan = {
  /** The steps that are owed. When absent, all that are not held, as for a new object. */
  steps?: string[];
  /** By step: why it is held. With `rollout` or `approval` the spec counts as applied. */
  held?: Record<string, HoldReason>;
  /** The steps that are in doubt. One with a `doneIf` is checked, and any other is held. */
  doubts?: string[];
  /** The earlier specs, each as `{spec}`, oldest first. */
  earlier?: object[];
  /** By step: the operation that it left pending. */
  progress?: Record<string, string>;
  action?: "none" | "stale" | "stalled" | "paused";
};

/** Stands in for the sidecar and the cluster in a unit test. It gives the plans that the test scripts. */
export class Fake implements Planner, Writer {
  /** Every `begin`, with the inputs that were read. */
  readonly requests: BeginRequest[] = [];
  /** Every `finish`. */
  readonly reports: Omit<FinishRequest, "attempt">[] = [];
  /** Every merge patch of the finalizers and the status. */
  readonly patches: object[] = [];
  readonly #script: FakePlan[] = [];

  /** Scripts the plan of one run. A run that has none owes every step. */
  plan(plan: FakePlan): this {
    this.#script.push(plan);
    return this;
  }

  async begin(request: BeginRequest): Promise<Plan> {
    this.requests.push(request);
    // It refuses what the sidecar would, except a path that only the CRD rules out.
    declarationOf(request);
    const scripted: FakePlan = request.redo ? { steps: request.redo } : (this.#script.shift() ?? {});
    const declared = request.steps ?? [];
    const {
      steps = declared.map(({ name }) => name),
      doubts = [],
      earlier = [],
      progress,
      action,
    } = scripted;
    const unchecked = doubts.filter((name) => !declared.find((step) => step.name === name)?.doneIf);
    const held = [
      ...Object.entries(scripted.held ?? {}).map(([name, why]) => ({ name, why })),
      ...unchecked.map((name) => ({ name, why: "doubt" as const })),
    ];
    const owed = [...new Set([...steps, ...doubts])]
      .filter((name) => !held.some((step) => step.name === name))
      .map((name) => ({ ...unplanned(name, progress?.[name]), check: doubts.includes(name) }));
    const editHeld = held.some(({ why }) => why === "doubt" || why === "window");
    const plan = { ...localPlan(request, "fake", owed), held, editHeld };
    if (action) return { ...plan, action, attempt: undefined, steps: [] };
    const { apiVersion } = request.object;
    return {
      ...plan,
      unfinished: earlier.map((view) => ({ view: view as JsonObject, apiVersion, outcome: "failed" })),
    };
  }

  async finish({ attempt: _, ...report }: FinishRequest): Promise<FinishReply> {
    this.reports.push(report);
    return { recheckAfterSeconds: 0, message: report.message };
  }

  async get(): Promise<undefined> {
    return undefined;
  }

  async patch(object: Resource, patch: object): Promise<Resource> {
    this.patches.push(patch);
    const [status, changes] = [object, patch].map((each) => field(each, "status") as JsonObject | undefined);
    return { ...object, ...(changes && { status: { ...status, ...changes } }) };
  }
}
