// Groups are steps that a rules file declares. Their caller does not say which of them it has done,
// so each counts as done with the applied view, and unfinished work owes them all.
import type { Reason } from "../api/protocol.ts";
import { allowsResync, type Step } from "../record/steps.ts";
import type { Decision } from "./decision.ts";
import { declarationOfGroups } from "./declaration.ts";
import type { LocalState, Replica } from "./replica.ts";
import { stepDueAt } from "./schedule.ts";
import { changedSteps } from "./step-changes.ts";

const DOUBTS: Reason[] = ["restored", "unconfirmed"];
/** With any other reason, every group is needed. */
const SELECTIVE: Reason[] = ["edited", "triggered", "due", ...DOUBTS];

export function neededGroups(decision: Decision, localState: LocalState, replica: Replica): string[] {
  const { work, action, reasons, record, observed, open, declared: ownSteps } = decision;
  const all = work ? Object.keys(replica.rules.groups) : [];
  if (
    all.length === 0 ||
    ownSteps ||
    action === "delete" ||
    !reasons.every((reason) => SELECTIVE.includes(reason))
  )
    return all;

  const declared = declarationOfGroups(replica.rules);
  const trigger = reasons.includes("triggered") ? (open ?? observed).trigger : undefined;
  const changed = changedSteps(record, declared, { ...observed, trigger }, replica);
  // An edit that cannot be located, such as the removal of a field that the baseline lacks, may matter to any group.
  if (reasons.includes("edited") && changed.length === 0) return all;
  const isDue = (group: Step): boolean =>
    !replica.rules.groupResyncAfterMs ||
    stepDueAt(group, record, localState, replica, record.applied) <= replica.now;
  const resyncs = (group: Step): boolean =>
    allowsResync(group) &&
    reasons.some((reason) => DOUBTS.includes(reason) || (reason === "due" && isDue(group)));
  return declared.steps
    .filter((group) => changed.includes(group.name) || resyncs(group))
    .map(({ name }) => name);
}
