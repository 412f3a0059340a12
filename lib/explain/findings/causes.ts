// What other objects show: the chain of causes, and a Flux source's revision.

import { pausedBy } from "../../status/profiles/catalogue.ts";
import { foundObject, keyOf, stubOf } from "../../status/related.ts";
import { fluxSourceOf, revisionsOf, shortRevision } from "../../status/sources/source.ts";
import { withoutMiddle } from "../../text/middle.ts";
import { ago, capitalised, commandLine, kubectl, listed, objectName, sentence } from "../../text/words.ts";
import { adviceFor } from "../causes/advice.ts";
import type { Diagnosis } from "../causes/diagnose.ts";
import { isFound } from "../causes/problem.ts";
import { type Cause, isChainStuck, rootCause } from "../causes/tree.ts";
import type { Finding, FindingInput } from "./finding.ts";

const MAX_SIBLINGS = 4;
const MAX_LINES = 24;
// Three lines of a terminal. `-o json` has the whole message.
const MAX_MESSAGE_LENGTH = 320;
// A Flux controller starts on a new revision at once, unless all its workers are busy.
const PICKED_UP_WITHIN_MS = 60_000;

export function causeChain({ diagnosis, assessment, source }: FindingInput): Finding | undefined {
  if (!diagnosis?.tree.causes.length) return undefined;
  const { tree } = diagnosis;
  const root = rootCause(tree);
  const home = tree.id.namespace;
  const lines = [objectName(stubOf(tree.id)), ...branches(tree.causes, home)];
  const more = lines.length - MAX_LINES;
  const stuck = isChainStuck(tree) || assessment.state === "Deleting";
  const words = `${nameOf(root, home)}: ${shortened(root.problem?.message ?? "")}`;
  const isSaid = assessment.bySource && source && keyOf(source.id) === keyOf(root.id);
  return {
    label: stuck ? "Cause" : "Waits for",
    evidence: "observed",
    lines: more > 1 ? [...lines.slice(0, MAX_LINES), `and ${more} more lines`] : lines,
    but: tree.problem
      ? isFound(tree.problem)
        ? tree.problem.message
        : undefined
      : `${nameOf(tree.causes[0] ?? root, home)} is failing`,
    also:
      stuck && !isSaid
        ? sentence(`The ${root.problem?.likely ? "likely " : ""}cause is ${words}`)
        : undefined,
    next: stuck
      ? (adviceFor(diagnosis.root, { withName: true }) ?? kubectl("describe", stubOf(root.id)))
      : undefined,
  };
}

/** What a closer look found at the object itself, and its status does not say. */
export function ownFault({ diagnosis, assessment }: FindingInput): Finding | undefined {
  const problem = diagnosis?.tree.causes.length === 0 ? diagnosis.tree.problem : undefined;
  if (!diagnosis || !problem || !(isFound(problem) || problem.log)) return undefined;
  return {
    label: problem.stuck ? "Cause" : "Waits for",
    evidence: problem.likely ? "inferred" : "observed",
    lines: [`${problem.likely ? "likely: " : ""}${problem.message}`],
    but: problem.message,
    also:
      problem.stuck && assessment.state === "Applying"
        ? sentence(capitalised(shortened(problem.message)))
        : undefined,
    next: problem.stuck ? adviceFor(diagnosis.root, { withName: false }) : undefined,
  };
}

export function containerLog({ diagnosis }: FindingInput): Finding | undefined {
  const line = diagnosis?.root.log?.line;
  return line ? { label: "Log", evidence: "observed", lines: [shortened(line)] } : undefined;
}

export function precedingChanges({ diagnosis, now }: FindingInput): Finding | undefined {
  const { edit, configs = [], write } = diagnosis?.changed ?? {};
  if (!edit && !write && configs.length === 0) return undefined;
  const when = edit?.at ? `, ${ago(edit.at, now)}` : "";
  const writes = configs.map(({ kind, name, at, manager, order, pods: [pod], isStale }) => {
    const written = `${kind.toLowerCase()}/${name} was written ${ago(at, now)}${manager ? ` by ${manager}` : ""}`;
    const stale = isStale ? ", which has the earlier values until it restarts" : "";
    return `${written}, ${order} the start of ${pod ? objectName(pod) : "a pod"}${stale}`;
  });
  if (write) {
    const { object, at, managers, fields } = write;
    const who = managers.length > 0 ? ` by ${listed(managers)}, which manages ${listed(fields)}` : "";
    writes.push(`${objectName(object)} was written ${ago(at, now)}${who}`);
  }
  const isGate = diagnosis?.root.cause.problem?.code === "NeedsAction";
  return {
    label: "Changed",
    evidence: "observed",
    heading:
      edit &&
      `revision ${edit.revision} of ${objectName(edit.workload)} ${isGate ? "began to roll out" : "came before this"}${when}`,
    changes: edit?.changes,
    lines: writes,
  };
}

export function unreadLinks({ diagnosis }: FindingInput): Finding | undefined {
  if (!diagnosis?.unread.length || !rootCause(diagnosis.tree).problem) return undefined;
  return {
    label: "Not read",
    evidence: "observed",
    lines: [`the cause may lie deeper: ${listed(diagnosis.unread)}`],
  };
}

export function sourceRevision({ object, source, assessment, now }: FindingInput): Finding | undefined {
  if (!fluxSourceOf(object)) return undefined;
  const found = foundObject(source);
  const { fetched, fetchedAt, attempted, applied } = revisionsOf(object, found);
  const paused = found && pausedBy(found);
  const when = `${fetchedAt ? `, fetched ${ago(fetchedAt, now)}` : ""}${paused ? `; it is paused by ${paused}` : ""}`;
  const latest = found && `the latest in ${objectName(found)}${when}`;
  const lines = [
    applied && `${shortRevision(applied)} is applied${applied === fetched ? `, and is ${latest}` : ""}`,
    attempted &&
      attempted !== applied &&
      attempted !== fetched &&
      `${shortRevision(attempted)} was the last to be tried`,
    fetched && fetched !== applied && `${shortRevision(fetched)} is not applied, and is ${latest}`,
  ].filter((line) => typeof line === "string");
  if (lines.length === 0) return undefined;
  const isLate = assessment.state === "Pending" && now - (fetchedAt ?? now) > PICKED_UP_WITHIN_MS;
  const controller = `${object.apiVersion.split(".")[0]}-controller`;
  const advice = isLate
    ? `see why ${controller} has not picked it up: ${commandLine("kubectl", "get", "pods", "-A", "-l", `app=${controller}`)}`
    : kubectl("reconcile wait", object);
  return {
    label: "Revision",
    evidence: "observed",
    lines,
    also: paused ? "Its source is paused, and fetches nothing new." : undefined,
    next: assessment.bySource === "NewRevision" ? advice : undefined,
  };
}

function branches(causes: Cause[], home: string | undefined): string[] {
  const shown = causes.slice(0, MAX_SIBLINGS);
  const rest = causes.slice(MAX_SIBLINGS).reduce((sum, { count }) => sum + count, 0);
  const lines = shown.flatMap((cause, index) => {
    const isLast = index === shown.length - 1 && rest === 0;
    const line = `${nameOf(cause, home)}${cause.problem ? `: ${shortened(cause.problem.message)}` : ""}`;
    const below = branches(cause.causes, home).map((each) => `${isLast ? "   " : "│  "}${each}`);
    return [`${isLast ? "└─" : "├─"} ${line}`, ...below];
  });
  return rest > 0 ? [...lines, `└─ and ${rest} more`] : lines;
}

/** The root cause, as one clause. It starts with the name of that object, unless that is the first one. */
export function causeWords({ tree, root: { cause } }: Diagnosis): string {
  const likely = cause.problem?.likely ? "likely: " : "";
  const name = cause === tree ? "" : `${nameOf(cause, tree.id.namespace)}: `;
  return `${name}${likely}${cause.problem?.message ?? ""}`;
}

/** A failed run, such as an analysis, may have made its owner give up. Its cause alone does not say that. */
export function consequenceOf({ tree }: Diagnosis): string | undefined {
  const hasGivenUp = tree.problem?.code === "Failing" && tree.problem.action !== undefined;
  return hasGivenUp && tree.causes[0]?.relation === "child" ? tree.problem?.message : undefined;
}

export function nameOf({ id, count }: Pick<Cause, "id" | "count">, home: string | undefined): string {
  const where = id.namespace && id.namespace !== home ? ` in ${id.namespace}` : "";
  return `${objectName(stubOf(id))}${count > 1 ? ` and ${count - 1} more` : ""}${where}`;
}

export function shortened(message: string): string {
  return withoutMiddle(message, MAX_MESSAGE_LENGTH);
}
