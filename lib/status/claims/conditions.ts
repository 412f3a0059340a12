// What a list of conditions claims.
import { type Condition, said } from "../signals.ts";
import type { Claim } from "./claim.ts";
import { ERROR_MESSAGE, meaningOf, meaningOfName, namesError, namesWork, wordsOf } from "./vocabulary.ts";

/** Types that speak for the whole object, best first. */
const SUMMARIES = [
  ...["ready", "available", "healthy", "succeeded", "successful"],
  ...["complete", "completed", "deployed"],
];
/** Types that say whether the spec is applied, such as Synced and ReconcileSuccess. */
const APPLIED =
  /^((last )?(reconcile|reconciliation|sync) (success(ful)?|succeeded|completed?)|(?!not )(\w+ )?(synced|synchroni[sz]ed|reconciled)|applied)$/;
/** Unless these are True too, Ready means only that the object runs, and not that it runs as it was asked to. */
const REQUIRED =
  /(^|(?<!not) )(applied|up to date)$|^(spec |config\w* )?(accepted|valid|validated)$|^succeeded$/;
const OPTIONAL = /\b(disabled|not (enabled|configured|required|needed|requested|applicable)|skipped)\b/;
const WARNING = /\b(warnings?|deprecat\w+|pressure|advisory)\b/;
const REFUSAL =
  /\b(changes?|updates?|edits?)\b.*\b(ignored|rejected|not (be )?(allowed|supported|applied))\b/;
const NEEDS_PERSON =
  /^(?:\w+ )?(restart|reboot|approval|intervention) (?:is )?(?:required|needed)$|^(?:needs|requires) (restart|reboot|approval)$/;

const FIRST_START = /\b(creat|initiali|provision|install|start|pending)/;
/** The whole reason, as ContainerStopped may be a crash. */
const PAUSE_REASON = /^(paused|suspended|hibernated|stopped)$/;

/** `phase` is what the object's own phase says. The summary's claim comes first. */
export function conditionClaims(all: Condition[], phase?: Claim["says"]): Claim[] {
  const conditions = present(all, phase === "done" || phase === "running");
  const summary = summaryOf(conditions);
  const isTrue = ({ status }: Condition): boolean => status === "True";
  const isPaused =
    phase === "paused" || conditions.some((each) => isTrue(each) && meaningOfName(each.type) === "paused");
  const isAtWork =
    phase === "working" || conditions.some((each) => isBusy(each) && !namesFailure(each.reason));

  const isRunning = conditions.some((each) => each.type === "Running" && isTrue(each));

  /** A condition that should be True. With no word of a failure, a pause or work under way explains it. */
  const unmet = (found: Condition, otherwise: Claim["says"]): Claim["says"] | undefined => {
    if (found.status !== "False") return namesError(found.reason) ? "failed" : "working";
    if (namesFailure(found.reason) || found.severity === "Error") return "failed";
    if (found === summary && PAUSE_REASON.test(wordsOf(found.reason))) return "paused";
    if (found.reason === "Held") return "blocked";
    if (isPaused) return undefined;
    const isOnPurpose = found.severity === "Info" || found.reason === "Progressing";
    if (!isOnPurpose && ERROR_MESSAGE.test(found.message ?? "")) return "failed";
    const name = wordsOf(found.type);
    const isUnfinished = /^(completed?|finished)$/.test(name) || (name.startsWith("succe") && isRunning);
    if (isUnfinished && !namesFailure(found.message)) return "working";
    return isUnderWay(found) || (isAtWork && !namesFailure(found.message)) ? "working" : otherwise;
  };

  const whenNotTrue = (found: Condition): Claim["says"] | undefined => {
    const { type, status, reason, severity } = found;
    const name = wordsOf(type);
    if (found === summary) return unmet(found, name === "ready" ? "failed" : "broken");
    if (name === "no warnings") return status === "False" ? "warning" : undefined;
    if (severity === "Info" || OPTIONAL.test(wordsOf(reason))) return undefined;
    if (APPLIED.test(name) || REQUIRED.test(name)) return unmet(found, "failed");
    const meaning = meaningOfName(type);
    if (meaning === "failing" || meaning === "negative") {
      // Some operators list a condition only while it holds, and give it no status.
      if (status !== "False")
        return namesError(type) && found.message && !isUnderWay(found) ? "failed" : undefined;
      // The reason may be left from a failure that has cleared, so only a good one counts.
      return meaningOf(reason) === "good" ? "running" : undefined;
    }
    if (summary && isTrue(summary)) {
      // Beside a summary that is True, any other may be about an optional feature.
      if (status !== "False") return undefined;
      const isEssential = name === "progressing" || summary.type === "Deployed";
      if (isEssential && namesFailure(reason)) return "failed";
      if (namesError(reason)) return namesWork(`${type} ${reason}`) ? "failed" : "broken";
      if (!/(^| )healthy$|^available$/.test(name)) return undefined;
      return namesFailure(reason) ? "broken" : unmet(found, "broken");
    }
    if (status === "False" && (namesFailure(reason) || severity === "Error")) return "failed";
    if (meaning !== "good" || (name === "running" && meaningOf(reason) === "good")) return undefined;
    // It is only here for its words, which may tell more than the summary's.
    if (summary) return "working";
    return unmet(found, name.endsWith("running") && !reason ? "working" : "broken");
  };

  // Available alone may be about the old pods. With Progressing, as a Deployment has them, it says that the work is over.
  const isProof = (found: Condition): boolean =>
    found.type !== "Available" ||
    conditions.some(({ type, status }) => type === "Progressing" && status !== "Unknown");
  return [...new Set([summary ?? [], conditions].flat())].flatMap((found) => {
    const says = isTrue(found) ? whenTrue(found, found === summary) : whenNotTrue(found);
    const proves = says === "done" && found.generation !== undefined && isProof(found);
    return says ? claimOf(found, proves ? "applied" : says) : [];
  });
}

function whenTrue(found: Condition, isSummary: boolean): Claim["says"] | undefined {
  const { type, reason, message, severity } = found;
  const name = wordsOf(type);
  if (name === "ready" || APPLIED.test(name)) return "applied";
  if (isSummary) return "done";
  if (NEEDS_PERSON.test(name)) return "blocked";
  if (WARNING.test(name)) {
    if (name.startsWith("no ")) return undefined;
    return REFUSAL.test(wordsOf(message)) && !/deprecat/i.test(said(found)) ? "failed" : "warning";
  }
  switch (meaningOfName(type)) {
    case "failing":
      return severity === "Info" ? undefined : meaningOf(reason) === "busy" ? "working" : "failed";
    case "negative":
      return isUnderWay(found) ? "working" : "failed";
    case "busy":
      return namesError(reason) || /retry/i.test(reason ?? "")
        ? "failed"
        : isBusy(found)
          ? "working"
          : undefined;
    case "paused":
      return "paused";
    case "good":
      return "running";
    default:
      // A type that we do not know is no good news, unless its reason is.
      return namesError(reason)
        ? "broken"
        : /^(\w+ )?(success(ful)?|succeeded)$/.test(wordsOf(reason))
          ? "running"
          : undefined;
  }
}

function claimOf(found: Condition, says: Claim["says"]): Claim {
  const { type, status, reason, message, since, generation } = found;
  const explicit = namesFailure(reason) || (status === "True" && meaningOfName(type) === "failing");
  // Such as "Initialized=Unknown, Registered=Unknown".
  const listsOthers = /^(\w+=\w+(, )?)+$/.test(message?.slice(0, 500) ?? "");
  const detail = !message || listsOthers ? 0 : explicit || namesFailure(message) ? 2 : 1;
  const [, need = "", otherNeed = ""] = NEEDS_PERSON.exec(wordsOf(type)) ?? [];
  const action =
    type === "Stalled" ? "fix the cause, as the operator has stopped trying" : ACTIONS[need + otherNeed];
  // Without a reason, a message seldom makes sense apart from its type.
  const isUnnamed = message && !reason && says === "blocked";
  const why = isUnnamed ? `${type}: ${message}` : said(found);
  return { says, why, since, generation, explicit, detail, action };
}

const ACTIONS: Record<string, string> = {
  restart: "restart it, so that the edit takes effect",
  reboot: "reboot it, so that the edit takes effect",
  approval: "approve it, as its operator's manual says",
  intervention: "do what its message asks",
};

/** Some operators keep conditions as a log: they append one that is True, and never set an old one to False. */
function present(all: Condition[], phaseIsGood: boolean): Condition[] {
  const warnings = all.filter(({ type }) => WARNING.test(wordsOf(type)));
  const others = all.filter(({ type }) => !WARNING.test(wordsOf(type)));
  const entries = others.every(({ since }) => since)
    ? others.toSorted((a, b) => (a.since ?? 0) - (b.since ?? 0))
    : others;
  const latest = new Map(entries.map((each) => [each.type, each]));
  const allTrue = entries.every(({ status }) => status === "True");
  if (allTrue && latest.size < entries.length) return [...entries.slice(-1), ...warnings];

  const current = others.filter((each) => latest.get(each.type) === each);
  const summary = summaryOf(current);
  const isOvertaken = ({ type, status, since = Infinity, generation }: Condition): boolean => {
    if (status !== "True" || summary?.status !== "True" || since >= (summary.since ?? 0)) return false;
    if (generation !== undefined) return generation < (summary.generation ?? 0);
    const isLive = /^(Degraded|Stalled|Progressing|Reconciling)$/.test(type);
    const isTrouble = /failing|busy|negative/.test(meaningOfName(type) ?? "");
    return isTrouble && !isLive && ((allTrue && phaseIsGood) || FIRST_START.test(wordsOf(type)));
  };
  return [...current.filter((each) => !isOvertaken(each)), ...warnings];
}

function summaryOf(conditions: Condition[]): Condition | undefined {
  const names = conditions.map(({ type }) => wordsOf(type));
  return conditions[names.indexOf(SUMMARIES.find((name) => names.includes(name)) ?? "?")];
}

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
function isBusy({ type, status, reason, message = "" }: Condition): boolean {
  if (!reason && /\bsuccessfully\b/.test(message)) return false;
  const isDone =
    meaningOf(reason) === "good" && !/\b(created|updated|scheduled|initiali[sz]ed)$/.test(wordsOf(reason));
  return status === "True" && meaningOfName(type) === "busy" && !isDone;
}

function namesFailure(text: string | undefined): boolean {
  return meaningOf(text) === "failing";
}
