// The roles that a condition's type can have, and which conditions of a list are about the present.
import type { Condition } from "../signals.ts";
import { meaningOf, meaningOfName, namesFailure, wordsOf } from "./vocabulary.ts";

/** Types that speak for the whole object, best first. */
const SUMMARIES = "ready available healthy succeeded successful complete completed deployed".split(" ");
/** Types that say whether the spec is applied, such as Synced and ReconcileSuccess. */
export const APPLIED =
  /^((last )?(reconcile|reconciliation|sync) (success(ful)?|succeeded|completed?|ok)|(resources? |spec |successfully )?(synced|synchroni[sz]ed|reconciled|applied)|up to date|in sync)$/;
/** Unless these are True too, Ready means only that the object runs, and not that it runs as it was asked to. */
export const REQUIRED =
  /(?<!not )\b(applied|synced|synchroni[sz]ed|reconciled|up to date)$|^(spec |config\w* )?(accepted|valid|validated)$|^succeeded$/;
export const WARNING = /\b(warnings?|deprecat\w+|pressure|advisory)\b/;
const FIRST_START = /\b(creat|initiali|provision|install|start|pending)/;

export function summaryOf(conditions: Condition[]): Condition | undefined {
  const names = conditions.map(({ type }) => wordsOf(type));
  return conditions[names.indexOf(SUMMARIES.find((name) => names.includes(name)) ?? "?")];
}

/**
 * Some operators keep conditions as a log: they append one that is True, and never set an old one to False. A type
 * that is repeated shows such a log, as does NotReady beside Ready. So does trouble from before Ready, where the phase
 * agrees that it is over.
 */
export function presentConditions(all: Condition[], phaseIsGood: boolean): Condition[] {
  const warnings = all.filter(({ type }) => WARNING.test(wordsOf(type)));
  const others = all.filter(({ type }) => !WARNING.test(wordsOf(type)));
  const byTime = (a: Condition, b: Condition): number => (a.since ?? 0) - (b.since ?? 0);
  const entries = others.every(({ since }) => since) ? others.toSorted(byTime) : others;
  const latest = new Map(entries.map((each) => [each.type, each]));
  // An entry such as `tls: enabled` is a note, and neither True nor False.
  const holding = entries.filter(({ status }) => status === "True");
  const allTrue = !entries.some(({ status }) => /^(False|Unknown|Failed|Error)$/.test(status));
  const repeats = latest.size < entries.length;
  const contradicts = latest.has("Ready") && (latest.has("NotReady") || latest.has("PartiallyReady"));
  if (allTrue && (repeats || contradicts)) return [...holding.slice(-1), ...warnings];

  const current = others.filter((each) => latest.get(each.type) === each);
  const summary = summaryOf(current) ?? current.find(({ type }) => type === "Running");
  const isOvertaken = ({ type, status, since = Infinity, generation }: Condition): boolean => {
    if (status !== "True" || summary?.status !== "True" || since >= (summary.since ?? 0)) return false;
    if (generation !== undefined) return generation < (summary.generation ?? 0);
    // By convention these are set to False, or removed, once they no longer hold.
    if (/^(Degraded|Stalled|Progressing|Reconciling)$/.test(type)) return false;
    const isTrouble = /failing|busy|negative/.test(meaningOfName(type) ?? "");
    return isTrouble && (((allTrue || repeats) && phaseIsGood) || FIRST_START.test(wordsOf(type)));
  };
  return [...current.filter((each) => !isOvertaken(each)), ...warnings];
}

/** Whether a condition that says no does so because work is under way, and not because it failed. */
export function isUnderWay({ reason, message, severity }: Condition): boolean {
  if (namesFailure(reason)) return false;
  const words = wordsOf(reason);
  if (meaningOf(reason) === "busy" || severity === "Info" || /\w(?<!\bnot) running$/.test(words)) return true;
  const told = meaningOf(message);
  // A reason such as DependencyNotReady names what the operator waits for.
  return told === "busy" || (told !== "failing" && / not (ready|available)$|^not all /.test(words));
}

/** Progressing=True with a reason such as Succeeded or NewReplicaSetAvailable says that the work is done. */
export function isBusy({ type, status, reason, message = "" }: Condition): boolean {
  if (status !== "True" || meaningOfName(type) !== "busy") return false;
  if (!reason) return !/\bsuccessfully (rolled out|progressed)/.test(message);
  return (
    meaningOf(reason) !== "good" || /\b(created|updated|scheduled|initiali[sz]ed)$/.test(wordsOf(reason))
  );
}
