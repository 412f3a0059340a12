// A pass's calls to the sidecar, and what they say of its steps: which are owed, held and done.
import type { BeginRequest, FinishReply, FinishRequest, HeldStep, PlannedStep } from "../../api/protocol.ts";
import { SidecarError } from "../endpoint.ts";
import { Checkpoints } from "./checkpoints.ts";
import { type Planner, type StepsPlan, unplanned } from "./planner.ts";

type Report = Omit<FinishRequest, "attempt" | "done">;

const WITHOUT_WORK = ["none", "delete", "stale", "stalled", "paused"];

/** The object has moved on since the pass began. */
export class Superseded extends Error {}

export function isSuperseded(error: unknown): boolean {
  return error instanceof Superseded || (error instanceof SidecarError && error.superseded);
}

export class Attempt {
  plan!: StepsPlan;
  /** The planned steps that have not been done in this pass. */
  owed = new Map<string, PlannedStep>();
  held: HeldStep[] = [];
  readonly checkpoints = new Checkpoints(() => this.#checkpoint());
  readonly #planner: Planner;
  readonly #request: BeginRequest;
  readonly #done = new Set<string>();
  /** Whether a step has been done since the last report. */
  #unreported = false;

  constructor(planner: Planner, request: BeginRequest) {
    this.#planner = planner;
    this.#request = request;
  }

  async begin(redo?: string[]): Promise<void> {
    const plan = await this.#planner.begin({ ...this.#request, redo });
    const { action, attempt, steps = [], held = [] } = plan;
    if (!attempt && !WITHOUT_WORK.includes(action))
      throw new Error(`the sidecar's action "${action}" is unknown: upgrade this library`);
    if (redo && (!attempt || action === "delete")) throw new Superseded();
    this.#checkNames([...steps, ...held].map(({ name }) => name));
    this.plan = plan;
    this.owed = new Map(steps.map((step) => [step.name, step]));
    this.held = held;
  }

  /** Call it only once what the step set in status is stored. */
  complete(name: string): void {
    this.owed.delete(name);
    this.#done.add(name);
    this.#unreported = true;
  }

  /** Resolves only when it is stored that these steps must run. */
  async redo(names: string[]): Promise<void> {
    this.#checkNames(names);
    if (names.length === 0) return;
    if (!this.plan.attempt) await this.begin(names);
    else {
      // Owed before the call, which may take effect although it fails.
      this.#owe(names);
      await this.finish({ outcome: "pending", redo: names });
    }
    this.#owe(names);
  }

  finish(report: Report): Promise<FinishReply> {
    return this.checkpoints.inTurn(() => this.#send(report));
  }

  /** An operation or a check from before is of no use now: it was for what has been found gone. */
  #owe(names: string[]): void {
    this.held = this.held.filter(({ name }) => !names.includes(name));
    for (const name of names) {
      const planned = this.owed.get(name) ?? unplanned(name);
      const reasons = [...new Set([...planned.reasons, "unfinished" as const])];
      this.owed.set(name, { ...planned, reasons, progress: undefined, check: undefined });
      this.#done.delete(name);
    }
  }

  async #checkpoint(): Promise<void> {
    if (this.#unreported && this.#done.size > 0) await this.#send({ outcome: "pending" });
  }

  async #send(report: Report): Promise<FinishReply> {
    const { attempt, recheckAfterSeconds } = this.plan;
    if (!attempt) return { recheckAfterSeconds };
    const done = report.outcome === "succeeded" ? {} : { done: [...this.#done] };
    const reply = await this.#planner.finish({ attempt, ...report, ...done });
    this.#unreported = false;
    return reply;
  }

  #checkNames(names: string[]): void {
    const known = this.#request.steps?.map(({ name }) => name) ?? [];
    const unknown = names.find((name) => !known.includes(name));
    if (unknown !== undefined)
      throw new Error(`there is no step "${unknown}": the steps are ${known.join(", ")}`);
  }
}
