import chalk from "chalk";
import { isAlive } from "../../lib/api/lease.ts";
import type { Assessed } from "../../lib/status/assess.ts";
import { type Assessment, currentHash } from "../../lib/status/assess.ts";
import { severity } from "../../lib/status/attention.ts";
import type { Health } from "../../lib/status/claims/health.ts";
import { operatorId } from "../../lib/status/facts.ts";
import type { State } from "../../lib/status/state.ts";
import { withSteps } from "../../lib/status/steps.ts";
import { age, objectName } from "../../lib/text/words.ts";
import { serverNow } from "../kubectl/clock.ts";
import { printable } from "../output/printable.ts";
import type { Paint } from "../output/table.ts";

export const STATE_PAINT: Record<State, Paint> = {
  Failed: chalk.red,
  Pending: chalk.yellow,
  Applying: chalk.cyan,
  Deleting: chalk.magenta,
  Paused: chalk.blue,
  Unknown: chalk.dim,
  Applied: chalk.green,
};

export const HEALTH_PAINT: Record<Health, Paint> = {
  Degraded: chalk.red,
  Progressing: chalk.cyan,
  Suspended: chalk.blue,
  Healthy: chalk.green,
};

/** The order within a state stays the server's. */
export function worstFirst<Item extends { assessment: Assessment }>(items: Item[]): Item[] {
  return items.toSorted((a, b) => severity(a.assessment) - severity(b.assessment));
}

export function stateText({ state, evidence, progress }: Assessment): string {
  return evidence === "inferred" && state === progress.state ? `${state} (inferred)` : state;
}

/** `1→3` while generation 3 waits. */
export function generationText({ object, assessment }: Assessed): string {
  const { generation } = object.metadata;
  if (generation === undefined) return "-";
  // Deletion itself raises the generation.
  if (assessment.state === "Deleting") return `${generation}`;
  const { progress, applied, inference } = assessment;
  const from = applied?.generation ?? (inference.behind ? inference.observed : undefined);
  return progress.state !== "Applied" && from !== undefined && from < generation
    ? `${from}→${generation}`
    : `${generation}`;
}

export function readyText({ object, assessment: { ready } }: Assessed): string {
  if (!ready) return "-";
  const current = ready.generation === undefined || ready.generation === object.metadata.generation;
  return current ? ready.status : `${ready.status} (gen ${ready.generation})`;
}

/** For how long it has been in its state, or broken if it is only that. */
export function sinceText({ state, since, health }: Assessment, now: number): string {
  const start =
    health.health === "Degraded" && (state === "Applied" || state === "Unknown") ? health.since : since;
  return start === undefined ? "-" : age(now - start);
}

/** Why it is in its state, and what is broken where the state does not say that already. */
export function whyText(item: Assessed & { cause?: string }, now: number): string {
  const { mask, assessment, cause } = item;
  if (cause) return cause;
  const { state, evidence, health, steps, warning } = assessment;
  const why = state === "Paused" ? assessment.why : withSteps(assessment.why, steps);
  // An operator that reports a failure puts much the same words into its status.
  const reported = state === "Failed" && evidence === "reported";
  const isUnsaid =
    health.health === "Progressing" ? !why || state === "Unknown" : health.health === "Suspended" && !why;
  const unwell = (health.health === "Degraded" && !reported) || isUnsaid;
  const symptom = unwell ? mask.text(health.why) : "";
  const down = isSidecarDown(item, now) && (state === "Pending" || state === "Applying");
  const saysAll = symptom !== "" && (state === "Unknown" || symptom.includes(why));
  const clauses = [!saysAll && why, (saysAll || !why.includes(symptom)) && symptom];
  // A child's fault, such as `pod/web-1: CrashLoopBackOff`, is the cause of what its owner says.
  if (/^[a-z][\w.]*\/\S+( and \d+ more)?: /.test(symptom)) clauses.reverse();
  return [...clauses, down && "its sidecar is down", warning && `warning: ${mask.text(warning)}`]
    .filter(Boolean)
    .join("; ")
    .replaceAll(".; ", "; ");
}

export function isSidecarDown({ tracker }: Assessed, now: number): boolean {
  return tracker !== undefined && !isAlive(tracker.operator, now);
}

/** The documented `-o json` item. Only an object that several operators track also names the operator. */
export function statusItem(item: Assessed): object {
  const { object, tracker, assessment } = item;
  return {
    ...identity(item),
    state: assessment.state,
    health: assessment.health.health,
    why: whyText(item, serverNow()),
    evidence: assessment.evidence ?? null,
    hash: currentHash(item, assessment) ?? null,
    appliedHash: appliedHash(item) ?? null,
    generation: object.metadata.generation ?? null,
    appliedGeneration: assessment.applied?.generation ?? null,
    changes: assessment.changes,
    steps: assessment.steps,
    ...(tracker?.shared && { operator: operatorId(tracker.operator) }),
  };
}

export function identity({ object: { apiVersion, kind, metadata } }: Pick<Assessed, "object">): object {
  return { apiVersion, kind, namespace: metadata.namespace ?? null, name: metadata.name ?? null };
}

export function operatorOf({ tracker }: Pick<Assessed, "tracker">): string | undefined {
  return tracker && operatorId(tracker.operator);
}

/** The object, and where it matters its namespace and operator, to head what is said of it. */
export function heading(
  { object, tracker }: Pick<Assessed, "object" | "tracker">,
  namespaces = false,
): string {
  const { namespace } = object.metadata;
  const where = namespaces && namespace ? ` in ${namespace}` : "";
  return `${objectName(object)}${where}${tracker?.shared ? ` (operator ${operatorId(tracker.operator)})` : ""}`;
}

/** Once each, however many operators track it. */
export function namesOf(items: Pick<Assessed, "object">[]): string[] {
  const key = ({ object }: Pick<Assessed, "object">): string =>
    `${object.metadata.namespace}/${objectName(object, true)}`;
  return [...new Map(items.map((item) => [key(item), printable(objectName(item.object, true))])).values()];
}

export function appliedHash(item: Assessed): string | undefined {
  const { applied } = item.assessment;
  return applied && (applied.hash ?? currentHash(item, item.assessment));
}
