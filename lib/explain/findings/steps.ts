import { unmasked } from "../../masker/masker.ts";
import { type StepStatus, stepStatuses } from "../../plan/step-status.ts";
import { kubectl, listed } from "../../text/words.ts";
import type { Finding, FindingInput } from "./finding.ts";
import { REASON_WORDS } from "./work.ts";

/** The steps that are not done, each with its state and the reason that it has to run. */
export function openSteps(found: FindingInput): Finding | undefined {
  const { object, tracker, record, schema, assessment, mask } = found;
  const { observed, state } = assessment;
  const steps =
    record && observed ? stepStatuses(record, observed, { listKeys: tracker?.kind.listKeys, schema }) : [];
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
    also: stalled && state === "Failed" ? "The operator will not retry by itself." : undefined,
    next: retry && `correct the spec or, if the fault was elsewhere: ${retry}`,
  };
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
