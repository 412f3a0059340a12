// Whether work that began after a request has succeeded. Our own clock plays no part: the watch starts after the
// request is written, so every state that it shows is a later one.

import { TRIGGER_ANNOTATION } from "../../../lib/api/annotations.ts";
import { readStamp } from "../../../lib/api/stamp.ts";
import { writerOf } from "../../../lib/diff/writers.ts";
import type { KubeObject } from "../../../lib/json/object.ts";
import { formatPath } from "../../../lib/json/path.ts";
import { triggerOf } from "../../../lib/record/observe.ts";
import { wasCalled } from "../../../lib/record/record.ts";
import { newestOpen } from "../../../lib/record/record-status.ts";
import type { Assessed } from "../../../lib/status/assess.ts";
import { problemsOf } from "../../../lib/status/facts.ts";
import { infer } from "../../../lib/status/profiles/inference.ts";
import { attemptWords } from "../../../lib/status/progress.ts";
import { text } from "../../../lib/status/signals.ts";
import { isSidecarDown } from "../../render/status.ts";
import { SETTLE_MS, type WaitResult } from "../wait/outcome.ts";
import { answerInStamp } from "./answer-in-stamp.ts";
import { type Convention, conventionOf, type Request } from "./request.ts";

// Long enough for an operator that has never called its sidecar to do so now.
const FIRST_CALL_MS = 5000;
// A request and a status from one second cannot be ordered. This much later, its work has ended either way.
const UNORDERED_MS = 60_000;
const WAITING = "waiting for the operator to pick up the request";

/** The answer of one operator to one request. */
export class Acknowledgement {
  readonly #request: Request;
  readonly #convention: Convention;
  /** Ours, and those that replaced it: whoever has seen one of them came after our request. */
  readonly #later = new Set<string | undefined>();
  /** A tool that puts one of these back has requested nothing, though it may be acknowledged already. */
  readonly #earlier: Set<string | undefined>;
  /** The time in the status when the acknowledgement was first seen. */
  #acknowledged?: { since?: number };
  #seenOpen = false;
  #started = false;

  constructor(request: Request, view: Assessed) {
    this.#request = request;
    this.#convention = conventionOf(view);
    const attempts = view.record?.attempts ?? [];
    this.#earlier = new Set([
      undefined,
      this.#tokenOf(request.before),
      this.#statusField(request.after),
      view.record?.trigger,
      readStamp(request.before)?.trigger,
      ...attempts.flatMap(({ trigger, failedTrigger }) => [trigger, failedTrigger]),
    ]);
    this.#later.add(this.#tokenOf(request.after));
    this.#later.delete(undefined);
  }

  /** Call it for every event, in order. */
  judge(item: Assessed, now: number): WaitResult {
    const { object, record, assessment } = item;
    if (object.metadata.uid !== this.#request.after.metadata.uid) {
      return { outcome: "deleted", why: "another object has taken its name", finalAfterMs: 0 };
    }
    if (assessment.state === "Deleting") {
      return { outcome: "deleted", why: `it is being deleted (${assessment.why})`, finalAfterMs: 0 };
    }
    if (assessment.pausedBy) {
      const why = `the request is set, but nothing runs while ${assessment.pausedBy} is`;
      return { outcome: "paused", why, finalAfterMs: 0 };
    }
    const token = this.#tokenOf(object);
    if (!this.#earlier.has(token)) this.#later.add(token);
    const { annotation, reported } = this.#convention;
    const calls = reported || (annotation === TRIGGER_ANNOTATION && record && wasCalled(record));
    return calls ? this.#byRecord(item, now) : this.#byStatus(item);
  }

  #byRecord(item: Assessed, now: number): WaitResult {
    const { record, missingRecord } = item;
    if (missingRecord && missingRecord.cause !== "absent")
      return answerInStamp(item, this.#later, missingRecord.why);
    if (this.#later.has(record?.trigger)) {
      return { outcome: "succeeded", why: "reconciled: reported by the operator", finalAfterMs: 0 };
    }
    const attempt = record && newestOpen(record);
    const words = attempt ? item.mask.text(attemptWords(attempt)) : "";
    if (attempt?.outcome === "failed" && this.#later.has(attempt.failedTrigger)) {
      return { outcome: "failed", why: words, finalAfterMs: 0 };
    }
    if (isSidecarDown(item, now)) {
      return {
        outcome: "timed out",
        why: "its sidecar is down, so the operator cannot begin or report work",
      };
    }
    const [problem] = problemsOf(item);
    if (problem && !attempt) return { outcome: "timed out", why: `its sidecar has a problem: ${problem}` };
    if (attempt && attempt.outcome !== "failed") {
      const whose = this.#later.has(attempt.trigger)
        ? "under way"
        : "work from before the request must end first";
      return { outcome: "timed out", why: `${whose}: ${words}` };
    }
    const cause = attempt
      ? `it has not tried again since it failed: ${words}`
      : "it is stopped, or it filters out annotation changes and does not read the sidecar's /v1/changes";
    return this.#ignored(item, `the operator has not begun work on the request; ${cause}`);
  }

  #byStatus(item: Assessed): WaitResult {
    const { acknowledgement } = this.#convention;
    const { verdict, since } = item.assessment.inference;
    const said = item.mask.text(item.assessment.inference.why);
    if (!acknowledgement) {
      const why = `the request is set, but this operator acknowledges none (its status: ${said})`;
      const finalAfterMs = item.tracker ? FIRST_CALL_MS : 0;
      return { outcome: "cannot be known", why, progress: WAITING, finalAfterMs };
    }
    if (this.#isAcknowledged(item.object)) this.#acknowledged ??= { since };
    if (!this.#acknowledged) {
      this.#seenOpen = true;
      if (acknowledgement.by === "change" && verdict === "failed") {
        return { outcome: "failed", why: said, progress: `failing: ${said}` };
      }
      const unsure = acknowledgement.by === "echo" && acknowledgement.sometimes;
      if (unsure && this.#statusField(item.object) === undefined) {
        const why = "no acknowledgement came, but not every provider gives one";
        return { outcome: "cannot be known", why, progress: WAITING };
      }
      return this.#ignored(item, "the operator has not acknowledged the request; it may be stopped");
    }
    if (acknowledgement.by === "removal" && acknowledgement.when === "before the work") {
      if (!this.#hasStarted(item)) {
        return { outcome: "timed out", why: "the operator took the request, and has not reported on it" };
      }
    } else if (acknowledgement.by !== "echo" && this.#wasBusy(acknowledgement)) {
      const why =
        "an earlier request or edit may still have been open, and the answer may be to that one; trigger again in a minute";
      return { outcome: "cannot be known", why, finalAfterMs: 0 };
    }
    const settling = { progress: "acknowledged; checking that its status holds", finalAfterMs: SETTLE_MS };
    if (verdict === "applied") {
      return {
        outcome: "succeeded",
        why: "reconciled: acknowledged, and inferred from its status",
        ...settling,
      };
    }
    if (verdict === "failed") return { outcome: "failed", why: said, ...settling };
    if (verdict === "working") return { outcome: "timed out", why: `under way: ${said}` };
    return { outcome: "cannot be known", why: `it was acknowledged, but ${said}`, ...settling };
  }

  #isAcknowledged(object: KubeObject): boolean {
    const by = this.#convention.acknowledgement?.by;
    const reply = this.#statusField(object);
    if (by === "echo") return this.#later.has(reply);
    if (by === "change") return reply !== undefined && reply !== this.#statusField(this.#request.after);
    return this.#tokenOf(object) === undefined;
  }

  /** A removal or a change names no request, so it is ours only if the operator owed no earlier answer. */
  #wasBusy(acknowledgement: NonNullable<Convention["acknowledgement"]>): boolean {
    const { before, after } = this.#request;
    if (acknowledgement.by === "removal") return this.#tokenOf(before) !== undefined;
    // All three times are the API server's, in whole seconds.
    const writtenAt = ({ metadata }: KubeObject, ...path: string[]): number =>
      Date.parse(writerOf(metadata.managedFields, formatPath(path))?.time ?? "") || 0;
    const annotation = ["metadata", "annotations", this.#convention.annotation];
    const [asked, now] = [writtenAt(before, ...annotation), writtenAt(after, ...annotation)];
    const answered = writtenAt(before, "status", acknowledgement.statusField);
    const mayBeOpen = asked === answered && now - asked < UNORDERED_MS;
    return asked > answered || mayBeOpen || infer(before).behind === true;
  }

  /** Whether the status has moved on since the operator took the request. */
  #hasStarted({ assessment: { inference } }: Assessed): boolean {
    const { before, after } = this.#request;
    // The status at the removal may be the end of earlier work, unless the operator was idle and so quick that
    // the request was never seen open.
    const earlier = infer(before);
    const { since } = earlier.verdict === "applied" && !this.#seenOpen ? earlier : (this.#acknowledged ?? {});
    const bumped = after.metadata.generation !== before.metadata.generation;
    this.#started ||= bumped || inference.verdict === "working" || inference.since !== since;
    return this.#started;
  }

  #ignored({ object }: Assessed, why: string): WaitResult {
    const undone = `another writer took ${this.#convention.annotation} back before the operator acted on it`;
    return {
      outcome: "ignored",
      why: this.#later.has(this.#tokenOf(object)) ? why : undone,
      progress: WAITING,
    };
  }

  #tokenOf({ metadata: { annotations } }: KubeObject): string | undefined {
    const { annotation } = this.#convention;
    return annotation === TRIGGER_ANNOTATION ? triggerOf(annotations) : annotations?.[annotation];
  }

  #statusField({ status }: KubeObject): string | undefined {
    const { acknowledgement } = this.#convention;
    return acknowledgement && "statusField" in acknowledgement
      ? text(status, acknowledgement.statusField)
      : undefined;
  }
}
