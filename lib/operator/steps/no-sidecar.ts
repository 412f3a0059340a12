import type { BeginRequest, FinishReply, FinishRequest, Plan, StepDeclaration } from "../../api/protocol.ts";
import { objectKey } from "../../diff/object.ts";
import type { Resource } from "../scheme.ts";
import { localPlan, type Planner, unplanned } from "./planner.ts";
import { isReady } from "./status.ts";

type Memory = {
  /** The uid and generation that the rest is about. */
  revision: string;
  request: BeginRequest;
  /** By step: the inputs that it was done with. */
  done: Map<string, string>;
  /** By step. The clean-up's is under `undefined`. */
  progress: Map<string | undefined, string | undefined>;
};

const inputsOf = ({ inputs }: StepDeclaration): string => JSON.stringify(inputs ?? {});
const runsOnce = ({ resyncAfter }: StepDeclaration): boolean => resyncAfter === "never";

/**
 * Steps that allow a resync are owed again after every success, and the others once for each generation.
 * It remembers in this process only. After a restart, the Ready condition says whether a generation is done.
 */
export class NoSidecar implements Planner {
  readonly #objects = new Map<string, Memory>();

  async begin(request: BeginRequest, object: Resource): Promise<Plan> {
    const { steps = [] } = request;
    const { uid, generation, resourceVersion } = object.metadata;
    const key = objectKey(object.metadata);
    const revision = `${uid} ${generation ?? resourceVersion}`;
    let memory = this.#objects.get(key);
    if (memory?.revision !== revision) {
      const done = isReady(object) ? steps.filter(runsOnce) : [];
      memory = {
        revision,
        request,
        done: new Map(done.map((step) => [step.name, inputsOf(step)])),
        progress: new Map(),
      };
      this.#objects.set(key, memory);
    }
    memory.request = request;
    const { done, progress } = memory;
    const owed = steps
      .filter((step) => done.get(step.name) !== inputsOf(step))
      .map(({ name }) => unplanned(name, progress.get(name)));
    return { ...localPlan(request, key, owed), progress: progress.get(undefined) };
  }

  async finish(report: FinishRequest): Promise<FinishReply> {
    const { request, done, progress } = this.#objects.get(report.attempt) as Memory;
    const succeeded = report.outcome === "succeeded";
    for (const step of request.steps ?? []) {
      const completed = succeeded || report.done?.includes(step.name);
      if (completed) progress.delete(step.name);
      if (report.redo?.includes(step.name) || (succeeded && !runsOnce(step))) done.delete(step.name);
      else if (completed) done.set(step.name, inputsOf(step));
    }
    if (succeeded) progress.clear();
    if (report.progress !== undefined) progress.set(report.step, report.progress || undefined);
    if (succeeded && request.object.metadata.deletionTimestamp) this.#objects.delete(report.attempt);
    return { recheckAfterSeconds: 0 };
  }
}
