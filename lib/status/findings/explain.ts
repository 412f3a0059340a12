import { unmasked } from "../../secrets/masker.ts";
import type { Assessed } from "../assess.ts";
import { recordOf } from "../facts.ts";
import { age, ago, commandLine, counted, objectArguments, sentence } from "../words.ts";
import * as edits from "./edits.ts";
import {
  type ExplainOptions,
  type Finder,
  type Finding,
  type FindingInput,
  operatorLogs,
} from "./finding.ts";
import * as object from "./object.ts";
import * as sidecar from "./sidecar.ts";
import * as work from "./work.ts";

export type Explanation = {
  verdict: string;
  findings: (Finding & { name: FindingName })[];
  /** A command or a piece of advice; absent when there is nothing to do. */
  next?: string;
};

/** In the order of the screen. The names are part of `explain -o json`. */
const CATALOGUE = {
  fight: edits.fight,
  loop: edits.loop,
  blockingFinalizer: object.blockingFinalizer,
  failingDeletion: work.failingDeletion,
  paused: object.paused,
  waitingEdits: work.waitingEdits,
  failingAttempt: work.failingAttempt,
  runningAttempt: work.runningAttempt,
  unfinishedWork: work.unfinishedWork,
  undoneEdit: edits.undoneEdit,
  ignoredEdit: edits.ignoredEdit,
  unansweredTrigger: work.unansweredTrigger,
  schemaDefault: edits.schemaDefault,
  changedRules: edits.changedRules,
  appliedRevision: work.appliedRevision,
  lastRun: work.lastRun,
  restoredStatus: object.restoredStatus,
  staleReady: object.staleReady,
  readiness: object.readiness,
  warningEvents: object.warningEvents,
  deadSidecar: sidecar.deadSidecar,
  silentOperator: sidecar.silentOperator,
  liveOperator: sidecar.liveOperator,
  sidecarProblems: sidecar.sidecarProblems,
  erasedStamp: sidecar.erasedStamp,
  missingRecord: sidecar.missingRecord,
  quietSample: edits.quietSample,
} satisfies Record<string, Finder>;

export type FindingName = keyof typeof CATALOGUE;

export const FINDING_NAMES = Object.keys(CATALOGUE) as FindingName[];

/** Nothing else can move until these are put right, so their next step comes first. */
const BLOCKERS: FindingName[] = ["paused", "deadSidecar", "sidecarProblems"];

/** The verdict, the evidence for it, and one next step. The record should come with its history. */
export function explain(item: Assessed, options: ExplainOptions): Explanation {
  const found: FindingInput = { ...item, ...options, record: recordOf(item) };
  const findings = FINDING_NAMES.flatMap((name) => {
    const finding = CATALOGUE[name](found);
    return finding ? { name, ...finding } : [];
  });
  const urgent = [...findings.filter(({ name }) => BLOCKERS.includes(name)), ...findings];
  const verdict = [verdictOf(found, findings), ...findings.flatMap(({ also }) => also ?? [])].join(" ");
  return { verdict, findings, next: urgent.find(({ next }) => next)?.next ?? usualStep(found, findings) };
}

function verdictOf(
  { object, assessment, now, mask }: FindingInput,
  findings: Explanation["findings"],
): string {
  const { state, why, since, evidence, recordStatus, changes, redacted, pausedBy, progress } = assessment;
  const inferred = evidence === "inferred" && state === progress.state ? " (inferred)" : "";
  const lasting = since === undefined ? "" : ` for ${age(now - since)}`;
  if (state === "Applied") {
    const but = findings.find((finding) => finding.but)?.but;
    return sentence(`Applied${inferred}${but ? `, but ${but}` : ""}`);
  }
  if (state === "Paused") {
    const count = changes.length + redacted.length;
    const waiting = count > 0 ? ` ${counted(count, "change is", "changes are")} waiting.` : "";
    return `Paused by ${pausedBy}.${waiting}${progress.state === "Failed" ? ` It had failed: ${sentence(progress.why)}` : ""}`;
  }
  // A fight or a loop is the cause, whatever state it happens to be caught in.
  const churn = findings.find(({ name, but }) => but && (name === "fight" || name === "loop"))?.but;
  const attempt = recordStatus?.current;
  if (state === "Failed" && attempt) {
    const often = attempt.failures > 1 ? ` ${attempt.failures} times in ${age(now - attempt.begunAt)}` : "";
    const error = sentence(mask.text(unmasked(attempt.message ?? "the operator gave no reason")));
    return `Failed${often}: ${error} Last reported ${ago(attempt.updatedAt, now)}.`;
  }
  if (churn && state !== "Failed" && state !== "Deleting")
    return sentence(`${state}${inferred}, and ${churn}`);
  const held = state === "Deleting" && object.metadata.finalizers?.length ? "waiting for " : "";
  return sentence(`${state}${inferred}${lasting}: ${held}${why}`);
}

function usualStep(found: FindingInput, findings: Explanation["findings"]): string | undefined {
  const { state, inference } = found.assessment;
  if (!found.object.metadata.name) return undefined;
  const about = (...command: string[]): string =>
    commandLine("kubectl", ...command, ...objectArguments(found.object));
  if (state === "Applying") return about("reconcile", "wait");
  if (
    state === "Unknown" &&
    found.tracker &&
    found.missingRecord?.cause === "absent" &&
    inference.rule !== "appliedWhen"
  ) {
    return "kubectl reconcile doctor";
  }
  if (state === "Applied" && !findings.some(({ but }) => but)) return undefined;
  return operatorLogs(found) ?? about("describe");
}
