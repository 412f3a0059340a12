import chalk from "chalk";
import { isAlive } from "../../lib/api/lease.ts";
import { shortHash } from "../../lib/diff/hash.ts";
import { type Assessment, currentHash } from "../../lib/status/assess.ts";
import { operatorId } from "../../lib/status/facts.ts";
import { STATES, type State } from "../../lib/status/state.ts";
import { age, objectName } from "../../lib/status/words.ts";
import type { Inspected } from "../cluster/reader.ts";
import { printable } from "./printable.ts";
import { type Cell, type Paint, table } from "./table.ts";

export const STATE_PAINT: Record<State, Paint> = {
  Failed: chalk.red,
  Pending: chalk.yellow,
  Applying: chalk.cyan,
  Deleting: chalk.magenta,
  Paused: chalk.blue,
  Unknown: chalk.dim,
  Applied: chalk.green,
};

export type StatusOptions = { now: number; wide?: boolean; namespaces?: boolean; width?: number };

/** The order within a state stays the server's. */
export function worstFirst<Item extends { assessment: Assessment }>(items: Item[]): Item[] {
  return items.toSorted((a, b) => STATES.indexOf(a.assessment.state) - STATES.indexOf(b.assessment.state));
}

export function statusLines(items: Inspected[], { now, wide, namespaces, width }: StatusOptions): string[] {
  const varies = (key: (item: Inspected) => unknown): boolean => new Set(items.map(key)).size > 1;
  const kinds = varies(({ object }) => object.kind);
  const groups = hasNamesakes(items);
  const hash = (value: string | undefined): string => (value ? shortHash(value) : "-");
  const columns: [title: string, shown: unknown, cell: (item: Inspected) => Cell][] = [
    [
      "NAMESPACE",
      namespaces || varies(({ object }) => object.metadata.namespace),
      ({ object }) => object.metadata.namespace ?? "-",
    ],
    [
      "NAME",
      true,
      ({ object }) => (kinds || groups ? objectName(object, groups) : (object.metadata.name ?? "-")),
    ],
    [
      "OPERATOR",
      wide || items.some(({ tracker }) => tracker?.shared),
      ({ tracker }) => (tracker ? operatorId(tracker.operator) : "-"),
    ],
    ["STATE", true, ({ assessment }) => [stateText(assessment), STATE_PAINT[assessment.state]]],
    ["FOR", true, ({ assessment: { since } }) => (since === undefined ? "-" : age(now - since))],
    ["GEN", true, generationText],
    ["READY", true, readyText],
    ["HASH", wide, (item) => hash(currentHash(item, item.assessment))],
    ["APPLIED", wide, (item) => hash(appliedHash(item))],
    [
      "CHANGES",
      wide,
      ({ assessment }) => (assessment.recordStatus?.comparison ? `${changeCount(assessment)}` : "-"),
    ],
    ["WHY", true, (item) => whyText(item, now)],
  ];
  const shown = columns.filter(([, isShown]) => isShown);
  const rows = items.map((item) => shown.map(([, , cell]) => cell(item)));
  return table([shown.map(([title]) => title), ...rows], { width: wide ? undefined : width });
}

export function stateText({ state, evidence, progress }: Assessment): string {
  return evidence === "inferred" && state === progress.state ? `${state} (inferred)` : state;
}

/** `1→3` while generation 3 waits. */
export function generationText({ object, assessment }: Inspected): string {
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

export function readyText({ object, assessment: { ready } }: Inspected): string {
  if (!ready) return "-";
  const current = ready.generation === undefined || ready.generation === object.metadata.generation;
  return current ? ready.status : `${ready.status} (gen ${ready.generation})`;
}

export function whyText({ tracker, assessment: { state, why } }: Inspected, now: number): string {
  const down = tracker && !isAlive(tracker.operator, now) && (state === "Pending" || state === "Applying");
  return down ? `${why}; its sidecar is down` : why;
}

/** The documented `-o json` item. Only an object that several operators track also names the operator. */
export function statusItem(item: Inspected): object {
  const { object, tracker, assessment } = item;
  return {
    ...identity(item),
    state: assessment.state,
    evidence: assessment.evidence ?? null,
    hash: currentHash(item, assessment) ?? null,
    appliedHash: appliedHash(item) ?? null,
    generation: object.metadata.generation ?? null,
    appliedGeneration: assessment.applied?.generation ?? null,
    changes: assessment.changes,
    ...(tracker?.shared && { operator: operatorId(tracker.operator) }),
  };
}

export function identity({ object: { apiVersion, kind, metadata } }: Pick<Inspected, "object">): object {
  return { apiVersion, kind, namespace: metadata.namespace ?? null, name: metadata.name ?? null };
}

/** The object, and where it matters its namespace and operator, to head what is said of it. */
export function heading(
  { object, tracker }: Pick<Inspected, "object" | "tracker">,
  namespaces = false,
): string {
  const { namespace } = object.metadata;
  const where = namespaces && namespace ? ` in ${namespace}` : "";
  return `${objectName(object)}${where}${tracker?.shared ? ` (operator ${operatorId(tracker.operator)})` : ""}`;
}

/** Once each, however many operators track it. */
export function namesOf(items: Pick<Inspected, "object">[]): string[] {
  const key = ({ object }: Pick<Inspected, "object">): string =>
    `${object.metadata.namespace}/${objectName(object, true)}`;
  return [...new Map(items.map((item) => [key(item), printable(objectName(item.object, true))])).values()];
}

function appliedHash(item: Inspected): string | undefined {
  const { applied } = item.assessment;
  return applied && (applied.hash ?? currentHash(item, item.assessment));
}

function changeCount({ changes, redacted }: Assessment): number {
  return changes.length + redacted.length;
}

/** Two groups may each have a kind of one name, such as Cluster. */
function hasNamesakes(items: Inspected[]): boolean {
  const distinct = (qualified: boolean): number =>
    new Set(items.map(({ object }) => objectName({ ...object, metadata: {} }, qualified))).size;
  return distinct(true) > distinct(false);
}
