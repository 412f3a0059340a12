// One pass over one object: begin, run what is owed, clean up, and finish.
import type { BeginRequest, FinishReply, FinishRequest, Plan, PlannedStep } from "../../api/protocol.ts";
import { equalJson } from "../../json/json.ts";
import { messageOf } from "../../kube/errors.ts";
import { SidecarError } from "../endpoint.ts";
import { decodeView, leftOut } from "../plan.ts";
import type { Resource, Scheme } from "../scheme.ts";
import { identify } from "../sidecar.ts";
import { Checkpoints } from "./checkpoints.ts";
import { type Planner, unplanned } from "./planner.ts";
import { type CleanUp, type Declared, type Ending, TerminalError } from "./step.ts";

export type Declaration<T> = {
  steps: Declared<T>[];
  ignore: string[];
  cleanUp?: CleanUp<T>;
  poll?: (object: T, operation: string) => boolean | Promise<boolean>;
  scheme: Scheme;
};

export type PassResult =
  | ({ outcome: "done" } & FinishReply)
  | { outcome: "pending" | "stalled"; message: string }
  | { outcome: "failed"; message: string; error: unknown }
  | { outcome: "stale" | "superseded" | "paused" };

type PassReport = Omit<FinishRequest, "attempt" | "done">;

const UNREADABLE = "unreadable";
const WITHOUT_WORK = ["none", "delete", "stale", "stalled", "paused"];

/** The object has moved on since the pass began. */
class Superseded extends Error {}

export class Pass<T> {
  readonly #declaration: Declaration<T>;
  readonly #planner: Planner;
  readonly #object: T & Resource;
  readonly #inputErrors = new Map<string, unknown>();
  readonly #owed = new Map<string, PlannedStep>();
  readonly #done = new Set<string>();
  readonly #checkpoints = new Checkpoints(() => this.#checkpoint());
  /** Whether a step has been done since the last report. */
  #unreported = false;
  #request!: BeginRequest;
  #plan!: Plan;
  /** The step that is running. */
  #step?: string;

  constructor(declaration: Declaration<T>, planner: Planner, object: T & Resource) {
    this.#declaration = declaration;
    this.#planner = planner;
    this.#object = object;
  }

  /** It throws only if the sidecar gives no plan, or takes no report of a success. */
  async run(): Promise<PassResult> {
    this.#request = await this.#declare();
    const { action, failure } = await this.#begin();
    if (action === "stale" || action === "paused") return { outcome: action };
    if (action === "stalled")
      return { outcome: action, message: inStep(failure?.step, failure?.message ?? "") };
    try {
      const waiting = await this.#work().catch((error) => this.#fail(error));
      return waiting ?? { outcome: "done", ...(await this.#finish({ outcome: "succeeded" })) };
    } catch (error) {
      if (isSuperseded(error)) return { outcome: "superseded" };
      throw error;
    }
  }

  async #declare(): Promise<BeginRequest> {
    const steps: BeginRequest["steps"] = [];
    for (const { name, on, version, resyncAfter, readers } of this.#declaration.steps) {
      const inputs = new Map<string, string>();
      // On deletion an input, such as a Secret, is often gone already.
      for (const [input, read] of this.#object.metadata.deletionTimestamp ? [] : readers) {
        try {
          inputs.set(input, (await read(this.#object)) ?? "");
        } catch (error) {
          inputs.set(input, UNREADABLE);
          this.#inputErrors.set(name, error);
        }
      }
      steps.push({ name, on, version, resyncAfter, inputs: Object.fromEntries(inputs) });
    }
    return { object: identify(this.#object), steps, ignore: this.#declaration.ignore };
  }

  async #begin(redo?: string[]): Promise<Plan> {
    this.#plan = await this.#planner.begin({ ...this.#request, redo }, this.#object);
    const { action, attempt, steps = [] } = this.#plan;
    if (!attempt && !WITHOUT_WORK.includes(action)) {
      throw new Error(`the sidecar's action "${action}" is unknown: upgrade this library`);
    }
    this.#checkNames(steps.map(({ name }) => name));
    for (const step of steps) this.#owed.set(step.name, step);
    return this.#plan;
  }

  /** Undefined when all is done. */
  async #work(): Promise<PassResult | undefined> {
    const { steps, cleanUp } = this.#declaration;
    const deleting = this.#plan.action === "delete";
    const waiting = await this.#awaitOperations();
    if (waiting) return waiting;
    for (const step of deleting ? [] : steps) {
      if (!step.always && !this.#owed.has(step.name)) continue;
      const ending = await this.#checkpoints.around(() => this.#runStep(step));
      if (ending?.outcome === "pending") return this.#started(ending.progress);
      this.#step = undefined;
      if (!this.#owed.delete(step.name)) continue;
      this.#done.add(step.name);
      this.#unreported = true;
    }
    // A step has asked to redo one that comes before it.
    if (this.#owed.size > 0) return this.#wait(`${[...this.#owed.keys()].join(", ")} must run again`);
    if (!cleanUp || !this.#plan.attempt) return undefined;
    const earlier = [...(await this.#earlier()), ...(deleting ? [this.#object] : [])];
    if (earlier.length === 0) return undefined;
    const ending = await this.#checkpoints.around(() => cleanUp(this.#object, earlier));
    return ending?.outcome === "pending" ? this.#started(ending.progress) : undefined;
  }

  #runStep({ name, run }: Declared<T>): Ending {
    this.#step = name;
    if (this.#inputErrors.has(name)) throw this.#inputErrors.get(name);
    const { name: _, ...why } = this.#owed.get(name) ?? unplanned(name);
    const all = this.#declaration.steps.map((step) => step.name);
    const later = all.slice(all.indexOf(name) + 1);
    return run(this.#object, { ...why, redo: (...names) => this.#redo(names.length > 0 ? names : later) });
  }

  /** An operation that still runs, even one for an abandoned spec, could undo what comes next. */
  async #awaitOperations(): Promise<PassResult | undefined> {
    const { progress, steps = [], unfinished } = this.#plan;
    const abandoned = unfinished.flatMap((attempt) => [attempt, ...(attempt.steps ?? [])]);
    const operations: { name?: string; progress?: string }[] = [
      ...[...abandoned, { progress }].map((found) => ({ progress: found.progress })),
      ...steps,
    ];
    for (const { name, progress } of operations) {
      if (!progress || !(await this.#declaration.poll?.(this.#object, progress))) continue;
      this.#step = name;
      return this.#wait(`waiting for the operation ${progress}`);
    }
    return undefined;
  }

  async #redo(names: string[]): Promise<void> {
    this.#checkNames(names);
    if (names.length === 0) return;
    for (const name of names) this.#done.delete(name);
    if (this.#plan.attempt) await this.#finish({ outcome: "pending", redo: names });
    else if (!(await this.#begin(names)).attempt) throw new Superseded();
    for (const name of names) {
      const planned = this.#owed.get(name) ?? unplanned(name);
      const reasons = [...new Set([...planned.reasons, "unfinished" as const])];
      this.#owed.set(name, { ...planned, reasons, progress: undefined });
    }
  }

  /** A step that ran only because it always does becomes owed, so that its failure or operation is recorded. */
  async #oweStep(): Promise<void> {
    if (this.#step && !this.#owed.has(this.#step)) await this.#redo([this.#step]);
  }

  async #started(progress: string | undefined): Promise<PassResult> {
    if (!this.#declaration.poll)
      throw new Error("it left an operation pending: declare poll(), to wait for it");
    await this.#oweStep();
    return this.#wait(`waiting for the operation ${progress}`, progress);
  }

  async #wait(message: string, progress?: string): Promise<PassResult> {
    await this.#finish({ outcome: "pending", step: this.#step, message, progress });
    return { outcome: "pending", message: inStep(this.#step, message) };
  }

  async #fail(error: unknown): Promise<PassResult> {
    if (isSuperseded(error)) throw error;
    const step = this.#step;
    const message = messageOf(error);
    const terminal = error instanceof TerminalError && this.#plan.action !== "delete";
    // The step has seen how its operation ended, so its next run must start another.
    const progress = step && this.#owed.get(step)?.progress && !this.#inputErrors.has(step) ? "" : undefined;
    try {
      await this.#oweStep();
      await this.#finish({ outcome: "failed", step, message, terminal, progress });
      if (terminal) return { outcome: "stalled", message: inStep(step, message) };
    } catch {
      // The step's error is the one to see. An unreported attempt stays open, so nothing is lost.
    }
    return { outcome: "failed", message: inStep(step, message), error };
  }

  async #checkpoint(): Promise<void> {
    if (this.#unreported && this.#done.size > 0) await this.#send({ outcome: "pending" });
  }

  #finish(report: PassReport): Promise<FinishReply> {
    return this.#checkpoints.inTurn(() => this.#send(report));
  }

  async #send(report: PassReport): Promise<FinishReply> {
    const { attempt, recheckAfterSeconds } = this.#plan;
    if (!attempt) return { recheckAfterSeconds };
    const done = report.outcome === "succeeded" ? {} : { done: [...this.#done] };
    const reply = await this.#planner.finish({ attempt, ...report, ...done });
    this.#unreported = false;
    return reply;
  }

  /** A view that cannot be read is left out: failing would block this object, and its deletion, for good. */
  async #earlier(): Promise<T[]> {
    const { previous, previousApiVersion, unfinished } = this.#plan;
    const views = [...(previous ? [{ view: previous, apiVersion: previousApiVersion }] : []), ...unfinished];
    const earlier: T[] = [];
    for (const view of views) {
      const first = views.find((it) => it.apiVersion === view.apiVersion && equalJson(it.view, view.view));
      if (first !== view) continue;
      try {
        earlier.push((await decodeView(view, this.#object, this.#declaration.scheme)) as T);
      } catch (error) {
        process.emitWarning(leftOut(error));
      }
    }
    return earlier;
  }

  #checkNames(names: string[]): void {
    const known = this.#declaration.steps.map(({ name }) => name);
    const unknown = names.find((name) => !known.includes(name));
    if (unknown !== undefined)
      throw new Error(`there is no step "${unknown}": the steps are ${known.join(", ")}`);
  }
}

function isSuperseded(error: unknown): boolean {
  return error instanceof Superseded || (error instanceof SidecarError && error.superseded);
}

function inStep(step: string | undefined, message: string): string {
  return step ? `step ${step}: ${message}` : message;
}
