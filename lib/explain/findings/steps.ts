import { NEVER } from "../../json/duration.ts";
import { stringifyJson } from "../../json/json.ts";
import { overlaps, parsePath } from "../../json/path.ts";
import { unmasked } from "../../masker/masker.ts";
import { holdWords } from "../../plan/hold.ts";
import { type StepStatus, stepStatuses } from "../../plan/step-status.ts";
import { withoutMiddle } from "../../text/middle.ts";
import { age, kubectl, listed, quoted, revisionName } from "../../text/words.ts";
import type { Finding, FindingInput } from "./finding.ts";
import { REASON_WORDS } from "./work.ts";

const MAX_VALUE_LENGTH = 40;

/** The steps that are not done, each with its state and the reason that it has to run. */
export function openSteps(found: FindingInput): Finding | undefined {
  const { object, assessment, mask } = found;
  const steps = stepsOf(found).filter(({ state }) => state !== "held");
  if (steps.length === 0) return undefined;
  const lines = steps.map((step) => {
    // The verdict has the message of a failure.
    const message = step.state === "pending" && step.message ? `: ${mask.text(unmasked(step.message))}` : "";
    return `${step.name} ${STATES[step.state]}${because(step)}${message}`;
  });
  const stalled = steps.find((step) => step.state === "stalled");
  const retry = stalled && kubectl("reconcile trigger", object, `--step=${stalled.name}`);
  return {
    label: "Steps",
    evidence: "reported",
    lines,
    but: `${listed(steps.map(({ name }) => name))} ${steps.length > 1 ? "have" : "has"} yet to run`,
    also: stalled && assessment.state === "Failed" ? "The operator will not retry by itself." : undefined,
    next: retry && `correct the spec or, if the fault was elsewhere: ${retry}`,
  };
}

/** The steps that are owed and do not run yet: why each is owed, what it waits for, and how to let it go. */
export function heldSteps(found: FindingInput): Finding | undefined {
  const { object, now } = found;
  const held = stepsOf(found).flatMap(({ hold, ...step }) =>
    step.state === "held" && hold ? { ...step, hold } : [],
  );
  const own = held.filter(({ hold }) => !hold.after);
  const first = own.find(({ hold }) => hold.why === "doubt") ?? own[0] ?? held[0];
  if (!first) return undefined;
  const lines = held.map((step) => {
    const { opensAt, after } = step.hold;
    const soon = opensAt !== undefined && !after ? `, in ${age(opensAt - now)}` : "";
    return `${step.name}${because(step)} ${holdWords(step.hold)}${soon}`;
  });
  const { why, opensAt, error } = first.hold;
  const approve = kubectl("reconcile approve", object);
  const next =
    why === "doubt"
      ? `see whether ${quoted(first.name)} is done, and then run it or, with --skip, count it as done: ${kubectl("reconcile approve", object, `--step=${first.name}`)}`
      : error
        ? `correct its window, or run it now: ${approve}`
        : why === "rollout" || opensAt !== undefined
          ? `wait, or run it now: ${approve}`
          : approve;
  const names = listed(held.map(({ name }) => name));
  return {
    label: "Held",
    evidence: "reported",
    lines,
    but: `${names} ${held.length > 1 ? "are" : "is"} held`,
    next,
  };
}

/** Such an edit runs every step but those that must not be repeated, and their author may have forgotten the field. */
export function unnamedEdit({ record, assessment }: FindingInput): Finding | undefined {
  const { steps = [], ignore = [] } = record?.declared ?? {};
  const spared = steps.filter(({ resyncAfterMs }) => resyncAfterMs === NEVER);
  const isWaiting = assessment.changes.length > 0;
  const changes = isWaiting
    ? assessment.changes
    : (record?.history?.findLast((each) => each.changes.length > 0)?.changes ?? []);
  const touches = (patterns: string[], path: string): boolean =>
    patterns.some((pattern) => overlaps(parsePath(pattern), parsePath(path)));
  const named = [...steps.flatMap(({ on }) => on), ...ignore];
  const paths = changes.map(({ path }) => path);
  const unnamed = paths.filter((path) => !touches(named, path));
  const skipped = spared.filter(({ on }) => !paths.some((path) => touches(on, path))).map(({ name }) => name);
  // With no other step to run, the edit is a doubt, and `heldSteps` says so.
  if (unnamed.length === 0 || skipped.length === 0 || spared.length === steps.length) return undefined;
  const line = `no step names ${listed(unnamed)}, so that edit ${isWaiting ? "runs" : "ran"} only the other steps, and not ${listed(skipped)}, which must not be repeated`;
  return { label: "Not run", evidence: "inferred", lines: [line] };
}

export function uncleanedSpecs({ record, assessment, tracker, mask }: FindingInput): Finding | undefined {
  const uncleaned = record?.uncleaned?.filter(({ seen }) => !seen) ?? [];
  if (uncleaned.length === 0) return undefined;
  const current = assessment.observed?.snapshot.view ?? {};
  const lines = uncleaned.map(({ snapshot: { generation, view } }) => {
    const had = mask
      .diff(view, current, { listKeys: tracker?.kind.listKeys })
      .flatMap(({ path, old }) =>
        old === undefined ? [] : `${path}: ${withoutMiddle(stringifyJson(old), MAX_VALUE_LENGTH)}`,
      );
    return `the operator could not read ${revisionName(generation, "an earlier spec")}${had.length > 0 ? `, which had ${listed(had)}` : ""}`;
  });
  return {
    label: "Not cleaned",
    evidence: "reported",
    lines,
    but: "an earlier spec was not cleaned up",
    next: "remove by hand what that spec made, or run a release of the operator that can read it",
  };
}

function stepsOf({ tracker, record, schema, assessment: { observed }, now }: FindingInput): StepStatus[] {
  const { listKeys, rules } = tracker?.kind ?? {};
  return record && observed ? stepStatuses(record, observed, { listKeys, schema, rules, now }) : [];
}

const STATES: Record<StepStatus["state"], string> = {
  owed: "is owed",
  running: "is running",
  pending: "waits for an operation",
  failed: "failed",
  stalled: "is stalled",
  held: "is held",
};

function because({ reasons, changedInputs }: StepStatus): string {
  const words = reasons.map((reason) => {
    if (reason === "inputs-changed" && changedInputs.length > 0) {
      return `the input${changedInputs.length > 1 ? "s" : ""} ${listed(changedInputs)} changed`;
    }
    return STEP_REASONS[reason] ?? REASON_WORDS[reason] ?? reason;
  });
  return words.length > 0 ? ` (${listed(words)})` : "";
}

const STEP_REASONS: Partial<typeof REASON_WORDS> = {
  created: "the object is new",
  edited: "its fields were edited",
  new: "it has never run",
  "version-changed": "it has a new version",
};
