// `explain` with no object: each root cause once, worst first.

import chalk from "chalk";
import type { Diagnosis } from "../../lib/explain/causes/diagnose.ts";
import { isFound } from "../../lib/explain/causes/problem.ts";
import { isChainStuck } from "../../lib/explain/causes/tree.ts";
import type { FindingName } from "../../lib/explain/findings/catalogue.ts";
import { causeWords, consequenceOf, nameOf, shortened } from "../../lib/explain/findings/causes.ts";
import type { Explanation } from "../../lib/explain/findings/explain.ts";
import type { Incident } from "../../lib/explain/incidents/grouping.ts";
import { getOrCreate } from "../../lib/json/get-or-create.ts";
import type { KubeObject } from "../../lib/json/object.ts";
import type { Assessed } from "../../lib/status/assess.ts";
import { idOf, keyOf, type ObjectId } from "../../lib/status/related.ts";
import { counted, listed, objectName } from "../../lib/text/words.ts";
import { printable } from "../output/printable.ts";
import { identity, whyText } from "../render/status.ts";
import { findingItem, labelled, linesOf } from "./print.ts";

/** The explanation and the diagnosis are those of its first row. */
export type Explained = { rows: Incident<Assessed>; diagnosis: Diagnosis; explanation: Explanation };

const MAX_AFFECTED = 6;
/** The findings that say more about a cause, or what changed before it. */
const SHOWN: FindingName[] = [
  "containerLog",
  "precedingChanges",
  "waitingEdits",
  "openSteps",
  "heldSteps",
  "undoAdvice",
  "unreadLinks",
];

/** `home` is the namespace that was asked about, which goes without saying. */
export function incidentLines(incident: Explained, { now, home }: { now: number; home?: string }): string[] {
  const { rows, explanation } = incident;
  const { id, count, message } = rootOf(incident, now);
  const affected = rows.map(({ object }) => object).filter((object) => keyOf(idOf(object)) !== keyOf(id));
  const findings = explanation.findings.filter(({ name }) => SHOWN.includes(name));
  const linesFor = (isLog: boolean): string[] =>
    findings
      .filter(({ name }) => (name === "containerLog") === isLog)
      .flatMap((finding) => labelled(finding.label, linesOf(finding, now)));
  const result = consequenceOf(incident.diagnosis);
  const details = [
    ...linesFor(true),
    ...labelled("Affects", affectedLines(affected, home ?? id.namespace)),
    ...labelled("Result", result ? [printable(shortened(result))] : []),
    ...linesFor(false),
    ...labelled("Next", explanation.next ? [printable(explanation.next)] : []),
  ];
  const title = `${chalk.bold(printable(nameOf({ id, count }, home)))}: ${printable(shortened(message))}`;
  return [title, ...details.map((line) => `  ${line}`)];
}

/** A line for each namespace. */
function affectedLines(objects: KubeObject[], home: string | undefined): string[] {
  const names = new Map<string | undefined, string[]>();
  for (const object of objects)
    getOrCreate(names, object.metadata.namespace ?? home, () => []).push(objectName(object));
  const lines = [...names].map(
    ([namespace, some]) => `${listed(some, MAX_AFFECTED)}${namespace === home ? "" : ` in ${namespace}`}`,
  );
  const more = lines.length - MAX_AFFECTED;
  return [
    ...lines.slice(0, MAX_AFFECTED),
    ...(more > 0 ? [`and others in ${counted(more, "more namespace")}`] : []),
  ].map(printable);
}

export function incidentItem(incident: Explained, now: number): object {
  const { rows, diagnosis, explanation } = incident;
  const { id, message } = rootOf(incident, now);
  return {
    cause: { ...id, namespace: id.namespace ?? null, message, log: diagnosis.root.log?.line },
    likely: diagnosis.root.cause.problem?.likely === true,
    affects: rows.map(identity),
    findings: explanation.findings.filter(({ name }) => SHOWN.includes(name)).map(findingItem),
    next: explanation.next ?? null,
  };
}

/** Where the search found nothing beyond the object's status, it is its own cause, in the words of `status`. */
function rootOf(
  { rows: [row], diagnosis }: Explained,
  now: number,
): { id: ObjectId; count: number; message: string } {
  const { tree, root } = diagnosis;
  const { id, count, problem } = root.cause;
  if (problem && isChainStuck(tree) && (root.cause !== tree || isFound(problem)))
    return { id, count, message: causeWords({ ...diagnosis, tree: root.cause }) };
  const { health } = row.assessment.health;
  const state = health === "Degraded" && row.assessment.state !== "Deleting" ? health : row.assessment.state;
  const why = problem?.code === "Warning" ? problem.message : whyText(row, now);
  return { id: idOf(row.object), count: 1, message: [state, why].filter(Boolean).join(": ") };
}
