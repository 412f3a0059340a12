import type { FinishReply, FinishRequest } from "../api/protocol.ts";
import type { Stamp } from "../api/stamp.ts";
import { messageOf } from "../kube/errors.ts";
import { SidecarError } from "./endpoint.ts";
import type { FreshPlan, Plan } from "./plan.ts";

export type Report = Pick<FinishRequest, "outcome" | "message" | "progress" | "cleaned">;

/** The work goes on elsewhere. The next plan for the same spec carries `progress`. */
export type Pending = {
  outcome: "pending";
  progress?: string;
  message?: string;
  requeueAfterSeconds?: number;
};

/** Returns nothing for success, and throws for failure. */
// biome-ignore lint/suspicious/noConfusingVoidType: a function with no return statement must fit
export type Work<View> = (plan: FreshPlan<View>) => Pending | void | Promise<Pending | void>;

export type ReconcileResult = {
  /**
   * `done`: the work succeeded, or there was none; for a deleted object, remove the finalizer now.
   * `stale`: the function was not called. `superseded`: it was, but later work replaced the attempt.
   */
  outcome: "done" | "pending" | "stale" | "superseded";
  /** When to reconcile again if nothing is announced sooner. 0 means no need. */
  requeueAfterSeconds: number;
  /** After a success. */
  stamp?: Stamp;
};

/** Throw it from the work to say more than a message. */
export class AttemptError extends Error {
  override readonly name = "AttemptError";
  /** The empty string forgets the stored progress, such as an operation that has failed for good. */
  readonly progress?: string;
  /** What this replica's earlier attempts made is gone. */
  readonly cleaned?: boolean;

  constructor(message: string, options: { progress?: string; cleaned?: boolean; cause?: unknown } = {}) {
    super(message, options);
    this.progress = options.progress;
    this.cleaned = options.cleaned;
  }
}

export const SOON_SECONDS = 1;
export const POLL_SECONDS = 5;

export async function runPlan<View>(
  plan: Plan<View>,
  work: Work<View>,
  finish: (attempt: string, report: Report) => Promise<FinishReply>,
): Promise<ReconcileResult> {
  if (plan.action === "stale") return { outcome: "stale", requeueAfterSeconds: SOON_SECONDS };
  const report = async (what: Report): Promise<FinishReply> =>
    plan.attempt ? finish(plan.attempt, what) : { recheckAfterSeconds: plan.recheckAfterSeconds };
  let pending: Pending | undefined;
  try {
    const returned = await work(plan);
    if (returned?.outcome === "pending") pending = returned;
  } catch (error) {
    const { progress, cleaned } = error instanceof AttemptError ? error : ({} as Partial<AttemptError>);
    // The work's error is the one to see. An unreported attempt stays open, so nothing is lost.
    await report({ outcome: "failed", message: messageOf(error), progress, cleaned }).catch(() => {});
    throw error;
  }
  try {
    if (pending) {
      await report({ outcome: "pending", progress: pending.progress, message: pending.message });
      return { outcome: "pending", requeueAfterSeconds: pending.requeueAfterSeconds || POLL_SECONDS };
    }
    const { stamp, recheckAfterSeconds } = await report({ outcome: "succeeded" });
    return { outcome: "done", requeueAfterSeconds: recheckAfterSeconds, ...(stamp && { stamp }) };
  } catch (error) {
    if (!(error instanceof SidecarError) || !error.superseded) throw error;
    return { outcome: "superseded", requeueAfterSeconds: SOON_SECONDS };
  }
}
