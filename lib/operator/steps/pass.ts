// One pass over one object: begin, run what is owed, clean up, and finish. test/contract says what it must do.
import type { BeginRequest, FinishReply, StepDeclaration } from "../../api/protocol.ts";
import { messageOf } from "../../kube/errors.ts";
import type { Pending } from "../reconcile.ts";
import type { Resource, Scheme } from "../scheme.ts";
import { identify } from "../sidecar.ts";
import { Attempt, isSuperseded } from "./attempt.ts";
import { earlierSpecs } from "./earlier.ts";
import { readInputs, type UnreadInput } from "./inputs.ts";
import { type Planner, type StepsPlan, unplanned } from "./planner.ts";
import { type CleanUp, type Declared, type Ending, TerminalError, waiting } from "./step.ts";
import type { StoredObject } from "./stored-object.ts";

export type Declaration<T> = {
  steps: Declared<T>[];
  ignore: string[];
  cleanUp?: CleanUp<T>;
  poll?: (object: T, operation: string) => boolean | Promise<boolean>;
  scheme: Scheme;
};

/** A `message` is safe to put in a condition. A failure that the sidecar has not taken has none. */
export type PassResult =
  | ({ outcome: "done" | "held" } & FinishReply)
  | { outcome: "pending" | "stalled"; message: string }
  | { outcome: "failed"; message?: string; error: unknown }
  | { outcome: "stale" | "superseded" | "paused" };

export class Pass<T> {
  readonly #declaration: Declaration<T>;
  readonly #planner: Planner;
  readonly #stored: StoredObject<T & Resource>;
  readonly #object: T & Resource;
  /** By step. */
  readonly #unread = new Map<string, UnreadInput>();
  #attempt!: Attempt;
  /** The plan whose operations are known to have ended. */
  #awaited?: StepsPlan;
  /** The step that the pass has come to. */
  #step?: string;
  /** Whether that step, or the clean-up, has thrown after its operation ended. Its next run must start another. */
  #operationFailed = false;
  #uncleaned: string[] = [];

  constructor(declaration: Declaration<T>, planner: Planner, stored: StoredObject<T & Resource>) {
    this.#declaration = declaration;
    this.#planner = planner;
    this.#stored = stored;
    this.#object = stored.object;
  }

  /** It throws only if the sidecar gives no plan, or takes no report of a success. */
  async run(): Promise<PassResult> {
    this.#attempt = new Attempt(this.#planner, await this.#declare());
    await this.#attempt.begin();
    const { action, failure, held } = this.#attempt.plan;
    // A hold is no pause: the cheap steps that are not held still run.
    if (action === "stale" || (action === "paused" && !held?.length)) return { outcome: action };
    if (action === "stalled") return { outcome: action, message: inStep(failure?.step, failure?.message) };
    try {
      return (await this.#work().catch((error) => this.#fail(error))) ?? (await this.#succeed());
    } catch (error) {
      if (isSuperseded(error)) return { outcome: "superseded" };
      throw error;
    }
  }

  async #declare(): Promise<BeginRequest> {
    const steps: StepDeclaration[] = [];
    for (const { run, readers, always, check, ...declared } of this.#declaration.steps) {
      // On deletion an input, such as a Secret, is often gone already.
      const wanted = this.#object.metadata.deletionTimestamp ? new Map() : readers;
      const { unread, ...inputs } = await readInputs(wanted, this.#object);
      if (unread) this.#unread.set(declared.name, unread);
      steps.push({ ...declared, ...inputs, ...(check && { doneIf: true }) });
    }
    return { object: identify(this.#object), steps, ignore: this.#declaration.ignore };
  }

  /** Undefined when all is done. */
  async #work(): Promise<PassResult | undefined> {
    const attempt = this.#attempt;
    if (attempt.plan.action === "delete") return this.#cleanUp();
    for (const step of this.#declaration.steps) {
      const isHeld = attempt.held.some(({ name }) => name === step.name);
      if (isHeld || !(step.always || attempt.owed.has(step.name))) continue;
      const ended = (await this.#awaitOperations()) ?? (await this.#runStep(step));
      if (ended) return ended;
    }
    // A step has asked to redo one that comes before it.
    const again = [...attempt.owed.keys()].join(", ");
    return again ? this.#pending(waiting(`${again} must run again`)) : this.#cleanUp();
  }

  async #runStep(step: Declared<T>): Promise<PassResult | undefined> {
    const { checkpoints, owed } = this.#attempt;
    // An always step answers only a plan that was made before it started.
    const wasOwed = owed.has(step.name);
    const ending = await checkpoints.around(() => this.#checkAndRun(step));
    if (ending?.outcome === "pending") return this.#pending(ending);
    this.#step = undefined;
    if (wasOwed) this.#attempt.complete(step.name);
    if (step.resyncAfter === "never" || this.#planner.wantsEveryStep) checkpoints.dueNow();
    return undefined;
  }

  async #checkAndRun({ name, run, check }: Declared<T>): Promise<Awaited<Ending>> {
    const attempt = this.#attempt;
    this.#step = name;
    const unread = this.#unread.get(name);
    if (unread) throw unread.error;
    if (attempt.owed.get(name)?.check) {
      if (await this.#call(() => check?.(this.#object))) return;
      // From here on the step may have run in part, which a check could take for done.
      await attempt.redo([name]);
    }
    await this.#planner.aboutToRun?.(name);
    const { name: _, check: __, ...why } = attempt.owed.get(name) ?? unplanned(name);
    const all = this.#declaration.steps.map((step) => step.name);
    const later = all.slice(all.indexOf(name) + 1);
    const redo = (...names: string[]): Promise<void> => attempt.redo(names.length > 0 ? names : later);
    return this.#call(() => run(this.#object, { ...why, redo }));
  }

  /** Runs the author's code, and stores what it set in status however it ends. No later pass would set that again. */
  async #call<Result>(work: () => Result): Promise<Awaited<Result>> {
    let result: Awaited<Result>;
    try {
      result = await work();
    } catch (error) {
      await this.#stored.storeResults().catch((unstored) => process.emitWarning(messageOf(unstored)));
      this.#operationFailed = Boolean(this.#operation());
      throw error;
    }
    await this.#stored.storeResults();
    return result;
  }

  async #cleanUp(): Promise<PassResult | undefined> {
    const { cleanUp, scheme } = this.#declaration;
    const { plan, checkpoints } = this.#attempt;
    if (!plan.attempt) return undefined;
    const running = await this.#awaitOperations();
    if (running || !cleanUp || plan.editHeld) return running;
    // What an old leader makes after the clean-up would stay for good.
    if (plan.unfinished.some(({ mayRunForSeconds }) => mayRunForSeconds))
      return this.#pending(waiting("another replica may still be working on this object"));
    const { earlier, uncleaned } = await earlierSpecs<T>(plan, this.#object, scheme);
    this.#uncleaned = uncleaned;
    if (plan.action === "delete") earlier.push(this.#object);
    if (earlier.length === 0) return undefined;
    const ending = await checkpoints.around(() => this.#call(() => cleanUp(this.#object, earlier)));
    return ending?.outcome === "pending" ? this.#pending(ending) : undefined;
  }

  /** An operation that still runs, even one for an abandoned spec, could undo what comes next. */
  async #awaitOperations(): Promise<PassResult | undefined> {
    const { plan } = this.#attempt;
    if (this.#awaited === plan) return undefined;
    const abandoned = [...plan.unfinished.flatMap((other) => [other, ...(other.steps ?? [])]), plan];
    const operations: { name?: string; progress?: string }[] = [
      ...abandoned.map(({ progress }) => ({ progress })),
      ...(plan.abandoned ?? []).map((progress) => ({ progress })),
      ...(plan.steps ?? []),
    ];
    for (const { name, progress } of operations) {
      if (!progress || !(await this.#declaration.poll?.(this.#object, progress))) continue;
      this.#step = name;
      return this.#report({ message: `waiting for the operation ${progress}` });
    }
    this.#awaited = plan;
    return undefined;
  }

  /** The operation that the step, or else the clean-up, started in an earlier pass. */
  #operation(): string | undefined {
    const { owed, plan } = this.#attempt;
    return this.#step ? owed.get(this.#step)?.progress : plan.progress;
  }

  /** A step that ran only because it always does becomes owed, so that its failure or operation is recorded. */
  async #oweStep(): Promise<void> {
    if (this.#step && !this.#attempt.owed.has(this.#step)) await this.#attempt.redo([this.#step]);
  }

  async #pending({ progress, message = "waiting" }: Pending): Promise<PassResult> {
    if (progress && !this.#declaration.poll)
      throw new Error(`nothing can tell when the operation ${progress} ends: declare a poll`);
    await this.#oweStep();
    if (progress) return this.#report({ message: `waiting for the operation ${progress}`, progress });
    // `waiting` forgets the stored operation, and the step would then start another.
    return this.#report({ message, ...(!this.#operation() && { waiting: true }) });
  }

  async #report(details: { message: string; progress?: string; waiting?: boolean }): Promise<PassResult> {
    const { message } = await this.#attempt.finish({ outcome: "pending", step: this.#step, ...details });
    return { outcome: "pending", message: inStep(this.#step, message) };
  }

  async #fail(error: unknown): Promise<PassResult> {
    if (isSuperseded(error)) throw error;
    const step = this.#step;
    // Nobody can edit their way out of a deletion, so it is always retried.
    const terminal = error instanceof TerminalError && this.#attempt.plan.action !== "delete";
    const report = {
      step,
      message: messageOf(error),
      terminal,
      progress: this.#operationFailed ? "" : undefined,
    };
    try {
      await this.#oweStep();
      const message = inStep(step, (await this.#attempt.finish({ outcome: "failed", ...report })).message);
      return terminal ? { outcome: "stalled", message } : { outcome: "failed", message, error };
    } catch {
      // The step's error is the one to see. An unreported attempt stays open, so nothing is lost.
      return { outcome: "failed", error };
    }
  }

  async #succeed(): Promise<PassResult> {
    const uncleaned = this.#uncleaned.length > 0 ? { uncleaned: this.#uncleaned } : {};
    const reply = await this.#attempt.finish({ outcome: "succeeded", ...uncleaned });
    // Such an input does not make its step owed, but it may have changed.
    for (const [step, { input, error }] of this.#unread)
      return { outcome: "failed", message: inStep(step, `cannot read the input ${input}`), error };
    if (!this.#attempt.plan.editHeld) return { ...reply, outcome: "done" };
    const [held] = this.#attempt.held;
    // A redo has ended the hold, and the next plan has the clean-up.
    if (!held) return { outcome: "superseded" };
    const message = `step ${held.name} ${held.message ?? `is held (${held.why})`}`;
    return { outcome: "held", recheckAfterSeconds: reply.recheckAfterSeconds, message };
  }
}

/** An error's text may hold a credential, so it is shown only as the sidecar has masked it. */
function inStep(step: string | undefined, masked = "see the operator's log"): string {
  return step ? `step ${step}: ${masked}` : masked;
}
