// What a list of conditions says of an object's health.
import { type Condition, said } from "../signals.ts";
import { type HealthReading, reading } from "./reading.ts";
import { meaningOf, meaningOfName, namesError, wordsOf } from "./vocabulary.ts";

/** Types that speak for the whole object, best first. */
const SUMMARIES = ["ready", "available", "healthy", "succeeded", "complete", "completed", "deployed"];
/** When False, these outweigh a summary that is True: the object runs, but not as it was asked to. */
const VETOES = ["synced", "reconciled", "accepted", "valid", "healthy", "progressing"];
/** Types that are no sign of health when True, and none of failure either. */
const NOTICES = /\b(warning|deprecat\w+|pressure|advisory|unknown|disabled)\b/;
/** The whole reason, as ContainerStopped may be a crash. */
const PAUSE_REASON = /^(paused|suspended|hibernated|stopped)$/;

/** Whether a condition that says no does so because work is under way, and not because it failed. */
export function isUnderWay({ reason, message, severity }: Condition): boolean {
  const meaning = meaningOf(reason);
  if (meaning === "failing") return false;
  if (meaning === "busy" || severity === "Info" || /\w(?<!\bnot) running$/.test(wordsOf(reason))) return true;
  const told = meaningOf(message);
  // A reason such as DependencyNotReady names what the operator waits for.
  return told === "busy" || (told !== "failing" && / not (ready|available)$|^not all /.test(wordsOf(reason)));
}

/** Progressing=True with a reason such as Succeeded or NewReplicaSetAvailable says that the work is done. */
export function isBusy({ type, status, reason }: Condition): boolean {
  return status === "True" && meaningOfName(type) === "busy" && meaningOf(reason) !== "good";
}

export class ConditionSigns {
  readonly #all: Condition[];
  readonly #summary: Condition | undefined;

  constructor(conditions: Condition[]) {
    // Some operators append a condition rather than replace it.
    this.#all = [...new Map(conditions.map((each) => [each.type, each])).values()];
    this.#summary = SUMMARIES.map((name) => this.#all.find(({ type }) => wordsOf(type) === name)).find(
      Boolean,
    );
  }

  paused(): HealthReading | undefined {
    return this.#first("Suspended", (each) =>
      each.status === "True"
        ? meaningOfName(each.type) === "paused"
        : each === this.#summary && PAUSE_REASON.test(wordsOf(each.reason)),
    );
  }

  failing(): HealthReading | undefined {
    const good = this.#summary?.status === "True" ? this.#summary : undefined;
    return this.#first("Degraded", (each) => {
      const { type, status, reason, severity, since } = each;
      if (severity === "Info") return false;
      const meaning = meaningOfName(type);
      if (meaning === "failing" || meaning === "negative") {
        const overtaken = since !== undefined && since < (good?.since ?? 0);
        return status === "True" && !overtaken && !isUnderWay(each);
      }
      if (status !== "False") return each === this.#summary && status !== "True" && namesError(reason);
      if (!good) return meaningOf(reason) === "failing" || severity === "Error";
      return namesError(reason) || (VETOES.includes(wordsOf(type)) && meaningOf(reason) === "failing");
    });
  }

  busy(): HealthReading | undefined {
    return this.#first("Progressing", isBusy);
  }

  /** A condition that should be True and is not, with no word of a failure in its reason. */
  unmet(): HealthReading | undefined {
    // Beside a summary, others may be about an optional feature. A part that is not healthy always counts.
    const counts = (each: Condition): boolean =>
      this.#summary
        ? each === this.#summary || (each.status === "False" && wordsOf(each.type).endsWith("healthy"))
        : meaningOfName(each.type) === "good";
    const isUnmet = (each: Condition): boolean => each.status !== "True" && counts(each);
    return (
      this.#first("Degraded", (each) => isUnmet(each) && each.status === "False" && !isUnderWay(each)) ??
      this.#first(
        "Progressing",
        (each) =>
          isUnmet(each) ||
          (each.status === "True" && meaningOfName(each.type) === "negative" && isUnderWay(each)),
      )
    );
  }

  summary(): HealthReading | undefined {
    const found = this.#first("Healthy", (each) => each === this.#summary && each.status === "True");
    return found && { ...found, conclusive: true };
  }

  /** With no summary, a lesser condition that is True. By convention a type names what is wanted. */
  met(): HealthReading | undefined {
    return this.#first(
      "Healthy",
      ({ type, status, reason }) =>
        status === "True" &&
        !NOTICES.test(wordsOf(type)) &&
        (meaningOfName(type) ?? meaningOf(reason) ?? "good") === "good",
    );
  }

  #first(health: HealthReading["health"], test: (each: Condition) => boolean): HealthReading | undefined {
    // The summary has the best words, where it is one of those that fit.
    const found = [this.#summary, ...this.#all].find((each) => each && test(each));
    return found && reading(health, said(found), found.since);
  }
}
