import assert from "node:assert";
import { NOTE, RULES } from "./cluster.ts";

/**
 * No step runs without a reason. This keeps the reasons from what happened to one uid, never from the record.
 * `access` must not be repeated. Its only reasons are other values than it was last done with, and a request for it.
 */
export class Reasons {
  /** For each step, when it last got a reason that no completed run has answered. */
  #open = new Map<string, number>();
  /** For each step, the resourceVersion that last gave it a reason. A run on an older copy does not answer that. */
  #versions = { storage: 0, access: 0 };
  /** Further runs of `storage` that killed pods have earned it. */
  #allowed = 0;
  #seen = {};
  #accessDoneWith?: string;
  #time = 0;
  #storedAt = Infinity;
  /** The same, without periodic resyncs, which only the sidecar's disk remembers. */
  #recordedAt = Infinity;
  #names = new Set<string>();
  /** Two leaders have been at work. Each may undo the other, so any run has a reason from then on. */
  rivals = false;

  give(name: string, step: number, version = 0): void {
    this.#open.set(name, step);
    this.#versions[name] = Math.max(this.#versions[name], version);
  }

  observe({ spec, metadata }, { inputs, hasDroppedAccess, steps, now: time }): void {
    this.#time = time;
    const mayBeDue = time >= this.#storedAt + RULES.resyncAfterMs / 2;
    if (mayBeDue && !this.#open.has("storage")) this.give("storage", steps - 1);
    const storage = [spec.name, metadata.annotations[NOTE]];
    this.#names.add(String(storage));
    const fields = JSON.stringify([storage, spec.unnamed, hasDroppedAccess && spec.users]);
    if (this.#seen.fields !== fields) this.give("storage", steps, Number(metadata.resourceVersion));
    if (this.#seen.release !== inputs.release) this.give("storage", steps);
    this.#seen = { fields, release: inputs.release };
  }

  /** A killed pod may have been at work on any step that it owed, or on a clean-up that removes a bucket. */
  allowOneMore(): void {
    if (this.#open.has("storage") || this.#names.size > 1) this.#allowed++;
  }

  /** The next slot is then kept, even if a late resync has only just run. */
  forgetResyncs(): void {
    this.#storedAt = this.#recordedAt;
  }

  checkPlan({ plan, plannedAt, object, version }): void {
    for (const { name, reasons, check } of plan.steps ?? []) {
      assert(reasons.length > 0, `needless: the plan gives no reason for ${name}`);
      if (name === "probe" || this.#open.has(name)) continue;
      if (name === "access" && this.#accessDoneWith !== String([object.spec.users, version])) continue;
      const isAllowed = name === "access" ? check : this.#allowed-- > 0;
      assert(this.rivals || isAllowed, `needless: ${name} runs for ${reasons}`);
      this.give(name, plannedAt - 1);
    }
  }

  /** After a 409 the run may have undone later work. */
  noteReport({ plan, plannedAt, object, version, todo = [] }, report, reply): void {
    if (plan.action === "delete") return;
    if (!reply) {
      this.#allowed += Number(todo.includes("storage")) + Number(this.#names.size > 1);
      return;
    }
    for (const name of report.outcome === "succeeded" ? todo : (report.done ?? [])) {
      if (name === "access") this.#accessDoneWith = String([object.spec.users, version]);
      if (name === "storage") this.#storedAt = this.#time;
      if (name === "storage" && plan.reasons.join() !== "due") this.#recordedAt = this.#time;
      const hasSeen = Number(object.metadata.resourceVersion) >= this.#versions[name];
      if (hasSeen && this.#open.get(name) < plannedAt) this.#open.delete(name);
    }
  }
}
