// What a list of conditions claims. Each condition makes at most one claim.

import { type Condition, said } from "../signals.ts";
import type { Claim } from "./claim.ts";
import {
  APPLIED,
  isBusy,
  isUnderWay,
  presentConditions,
  REQUIRED,
  summaryOf,
  WARNING,
} from "./condition-types.ts";
import { actionAskedBy } from "./needs.ts";
import {
  ACHIEVED,
  ERROR_MESSAGE,
  meaningOf,
  meaningOfName,
  namesError,
  namesFailure,
  namesWork,
  wordsOf,
} from "./vocabulary.ts";

const FEATURE_IS_OFF = /\b(disabled|not (enabled|configured|required|needed|requested|applicable)|skipped)\b/;
const ENDED_BADLY = /^(?!.*recover).*\b(failed|error|failure|rolled back|roll ?back (succeeded|completed?))$/;
const REFUSAL =
  /\b(changes?|updates?|edits?)\b.*\b(ignored|rejected|not (be )?(allowed|supported|applied))\b|^(ignoring|reverting) (the )?(\w+ )?(changes?|updates?|edits?|scal(e|ing))\b/;
/** A change to the object itself, and not a feature that it may do without. */
const OWN_CHANGE = /^(updat|upgrad|roll|deploy|install|provision|resiz|scal|reconcil)/;
/** The whole reason, as ContainerStopped may be a crash. */
const PAUSE_REASON = /^(paused|suspended|hibernated|stopped)$/;

type Says = Claim["says"] | undefined;
/** What the rest of the status says, by which a condition is read. */
type Context = {
  kind: string;
  summary?: Condition;
  isPaused: boolean;
  isAtWork: boolean;
  isRunning: boolean;
};

/** `phase` is what the object's own phase says. A part has no `kind`. The summary's claim comes first. */
export function conditionClaims(all: Condition[], phase: Says, kind = ""): Claim[] {
  const conditions = presentConditions(all, phase === "done" || phase === "running");
  const summary = summaryOf(conditions);
  const holding = conditions.filter(({ status }) => status === "True");
  const context = {
    kind,
    summary,
    isPaused: phase === "paused" || holding.some(({ type }) => meaningOfName(type) === "paused"),
    isAtWork: phase === "working" || holding.some((each) => isBusy(each) && !namesFailure(each.reason)),
    isRunning: holding.some(({ type }) => type === "Running"),
  };
  // Available alone may be about the old pods. With Progressing, as a Deployment has them, it says that the work is over.
  const hasProgress = conditions.some(({ type, status }) => type === "Progressing" && status !== "Unknown");
  return [...new Set([summary ?? [], conditions].flat())].flatMap((found) => {
    const says = found.status === "True" ? whenTrue(found, context) : whenNotTrue(found, context);
    // What names its own generation is not left over from another.
    const proves =
      says === "done" && found.generation !== undefined && (found.type !== "Available" || hasProgress);
    return says ? claimOf(found, proves ? "applied" : says) : [];
  });
}

function whenTrue(found: Condition, { summary, kind }: Context): Says {
  const { type, reason, message, severity } = found;
  const name = wordsOf(type);
  // A Dashboard's DashboardSynchronized is about all of it.
  const [, subject, rest = ""] = /^(.+) (\w+)$/.exec(name) ?? [];
  const isApplied = APPLIED.test(name) || (APPLIED.test(rest) && ` ${wordsOf(kind)}`.endsWith(` ${subject}`));
  if (isApplied || found === summary) {
    // Complete=True may mean only that it has ended, and Ready=True that the last spec was put back.
    if (ENDED_BADLY.test(wordsOf(reason)) && namesFailure(reason)) return "failed";
    return isApplied || name === "ready" ? "applied" : "done";
  }
  if (actionAskedBy(type) || (rest === "blocked" && OWN_CHANGE.test(name))) return "blocked";
  if (WARNING.test(name)) {
    if (name.startsWith("no ")) return undefined;
    return REFUSAL.test(wordsOf(message)) && !/deprecat/i.test(said(found)) ? "failed" : "warning";
  }
  switch (meaningOfName(type)) {
    case "failing":
      if (severity === "Info") return undefined;
      return meaningOf(reason) === "busy" ? "working" : "failed";
    case "negative":
      return isUnderWay(found) ? "working" : "failed";
    case "busy":
      if (namesError(reason) || /retry/i.test(reason ?? "")) return "failed";
      return isBusy(found) ? "working" : undefined;
    case "paused":
      return "paused";
    case "good":
      return "running";
    default:
      // A type that we do not know is no good news, unless its reason is.
      if (namesError(reason)) return "broken";
      return ACHIEVED.test(name) || /^(\w+ )?(success(ful)?|succeeded)$/.test(wordsOf(reason))
        ? "running"
        : undefined;
  }
}

function whenNotTrue(found: Condition, context: Context): Says {
  const { type, status, reason, message, severity } = found;
  const [name, meaning] = [wordsOf(type), meaningOfName(type)];
  if (found === context.summary) return whenUnmet(found, context, name === "ready" ? "failed" : "broken");
  if (name === "no warnings") return status === "False" ? "warning" : undefined;
  if (severity === "Info" || FEATURE_IS_OFF.test(wordsOf(reason))) return undefined;
  if (APPLIED.test(name) || REQUIRED.test(name)) return whenUnmet(found, context, "failed");
  if (meaning === "failing" || meaning === "negative") {
    // The reason may be left from a failure that has cleared, so only a good one counts.
    if (status === "False") return meaningOf(reason) === "good" ? "running" : undefined;
    // Some operators list a condition only while it holds, and give it no status.
    return namesError(type) && message && !isUnderWay(found) ? "failed" : undefined;
  }
  if (type === "Progressing" && status === "Unknown" && meaningOf(reason) === "busy") return "working";
  if (context.summary?.status === "True")
    return status === "False" ? besideSuccess(found, context) : undefined;
  if (status === "False" && (namesFailure(reason) || severity === "Error")) return "failed";
  if (status === "False" && !meaning && ERROR_MESSAGE.test(message ?? "")) return "broken";
  if (meaning !== "good" || (name === "running" && meaningOf(reason) === "good")) return undefined;
  // The summary decides. This one is here for its words, which may tell more.
  if (context.summary) return "working";
  return whenUnmet(found, context, name.endsWith("running") && !reason ? "working" : "broken");
}

/** A condition that is False beside a summary that is True may be about an optional feature. */
function besideSuccess(found: Condition, context: Context): Says {
  const { type, reason } = found;
  const name = wordsOf(type);
  const isOwnChange =
    OWN_CHANGE.test(name) && /(ed|successful|complete)$/.test(name) && meaningOfName(type) === "good";
  const isEssential = isOwnChange || type === "Progressing" || context.summary?.type === "Deployed";
  if (isEssential && namesFailure(reason)) return "failed";
  if (isOwnChange && meaningOf(reason) === "busy") return "working";
  if (namesError(reason)) return namesWork(`${type} ${reason}`) ? "failed" : "broken";
  if (/ (succeeded|successful)$/.test(name) && namesFailure(reason)) return "broken";
  if (!/(^| )healthy$|^available$/.test(name)) return undefined;
  return namesFailure(reason) ? "broken" : whenUnmet(found, context, "broken");
}

/** A condition that should be True. With no word of a failure, a pause or work under way explains it. */
function whenUnmet(
  found: Condition,
  { summary, isPaused, isAtWork, isRunning }: Context,
  otherwise: Says,
): Says {
  const { type, status, reason, message = "", severity } = found;
  if (status !== "False")
    return namesError(`${status} ${reason}`) || /invalid/i.test(reason ?? "") ? "failed" : "working";
  if (namesFailure(reason) || severity === "Error") return "failed";
  if (found === summary && PAUSE_REASON.test(wordsOf(reason))) return "paused";
  if (reason === "Held") return "blocked";
  if (isPaused) return undefined;
  if (ERROR_MESSAGE.test(message) && severity !== "Info" && reason !== "Progressing") return "failed";
  const isUnfinished = /^(Completed?|Finished)$/.test(type) || (type.startsWith("Succe") && isRunning);
  return isUnderWay(found) || ((isAtWork || isUnfinished) && !namesFailure(message)) ? "working" : otherwise;
}

function claimOf(found: Condition, says: Claim["says"]): Claim {
  const { type, status, reason, message, since, generation } = found;
  const explicit = namesFailure(reason) || (status === "True" && meaningOfName(type) === "failing");
  // Such as "Initialized=Unknown, Registered=Unknown".
  const listsOthers = /^\w+=\w+(, \w+=\w+)*$/.test(message ?? "");
  const detail = !message || listsOthers ? 0 : explicit || namesFailure(message) ? 2 : 1;
  const action =
    type === "Stalled" ? "fix the cause, as the operator has stopped trying" : actionAskedBy(type);
  // Without a reason, such a message does not say what is needed.
  const why = says === "blocked" && message && !reason ? `${type}: ${message}` : said(found);
  return { says, why, since, generation, explicit, detail, action };
}
