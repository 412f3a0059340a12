// What the words in a phase, a reason or a condition's type mean. No operator's own names belong here.

export type Meaning = "paused" | "failing" | "busy" | "negative" | "good";

const anyOf = (words: string): RegExp => new RegExp(`\\b(${words.trim().split(/\s+/).join("|")})\\b`);

const ERROR = anyOf("fail(ed|ures?|ing|s)? err(ors?|ored)? exception fatal");
const FAULT = anyOf(`
  invalid degraded unhealthy broken crash\\w* back.?off abort(ed)? cancell?ed stalled stuck terminal
  denied rejected refused forbidden unauthori[sz]ed exceeded time.?out timed.out expired insufficient
  not.found missing unable cannot could.not conflict(ed|s)? mismatch unsupported misconfigured bad
  unreachable unrecoverable irreconcilable unschedulable disconnected lost non.?compliant retry(ing)?
  fault(ed|y) loss corrupt\\w* violat(ed|ions?) rolled.?back unsuccessful critical evicted oom.?killed outage dead
  no.(matching|such) not.(allowed|supported|permitted|set|owned|controlled|provided|authori[sz]ed)
  already.(exists|claimed) limit.reached exhausted incompatible malformed unresolv(ed|able) inaccessible
  abnormal impaired inconsistent inadmissible illegal revoked declined rejection orphaned unreconcilable problems?
  killed out.of.(memory|disk|space) (disk|storage|volume).full split.brain unresponsive unauthenticated
  reverted roll.?back.(completed?|succeeded|successful)`);
const NO_FAULT =
  /\b(no|not|without) (\w+ )?(errors?|fail\w*|conflicts?|degraded|stalled|expired|missing|loss|violations?|problems?|abnormal|orphaned|revoked)\b/g;
const BUSY = anyOf(`
  (in)?progress(ing)? pending a?wait(ing)? queued submitted requested ongoing not.yet
  (re)?(reconcil|creat|updat|upgrad|install|provision|initiali[sz]|start|deploy|scal|sync|issu|roll|process)ing
  (re)?(apply|build|configur|prepar|bootstrapp|restor|migrat|resiz|balanc|delet|terminat|stopp|finali[sz])ing
  (re)?(launch|schedul|import|clon|attach|promot|recover|modify|validat|synchroni[sz]|activat)ing
  (expand|shrink|drain|remediat|decommission|switch|resum|remov|destroy|renew|pull|download|upload)ing
  setting.up being.\\w+ed not.(started|completed?|finished) init initiali[sz]ation$`);
const PAUSED = anyOf("paused suspended hibernat(ed|ion) stopped");
const GOOD_WORDS = `
  ready available healthy succeeded success(ful(ly)?)? completed? deployed installed established provisioned
  running active bound synced synchroni[sz]ed reconciled created applied accepted programmed valid compliant
  ok online up green stable done finished connected operational normal published configured resolved admitted
  initiali[sz]ed registered launched scheduled issued promoted attached reachable serving enforced passed
  discovered discoverable generated loaded adopted verified signed mounted uploaded allocated assigned associated
  updated upgraded released in.sync up.to.date at.latest.known as.expected`;
const GOOD = anyOf(GOOD_WORDS);
const NEGATIVE = new RegExp(
  `\\b(not|no|non|never|partially) (\\w+ )?${GOOD.source}|\\b(unavailable|unready|offline|(?<!scaled? )down|out.of.sync)\\b`,
);

/** Good news as the last word of a phase, or of a type that is True. One that is False may never have been asked for. */
export const ACHIEVED = new RegExp(
  `^(?!.*\\b(not|no|non|partially)\\b).*${
    anyOf(`
  bootstrapped imported restored replicated delivered sent processed executed activated built converged unsealed
  protected fulfilled granted satisfied advertised reserved propagated distributed injected reloaded`).source
  }$`,
);

/** These may name a topic, as in ErrorBudget or RetryPolicy. Words such as Failed and Invalid never do. */
const TOPICS =
  /\b(errors?|failures?|fail|exceptions?|time.?outs?|retry|conflicts?|crash|back.?off|critical|loss|problems?)\b/g;
const ENDS_WELL = new RegExp(
  `${
    anyOf(`
  ready available healthy valid ok free met satisfied passed verified validated compliant remaining
  configured enabled installed deployed provisioned reconciled synced accepted discovered resolved cleared`)
      .source
  }$`,
);
/** In ErrorWaitingForReady, the last word is what was not reached. */
const UNREACHED = /\b(not|no|non|to|for|until|before|while|getting|becoming|being)\b/;

/** The operator's own work on a spec. A failure of anything else, such as a backup, leaves the spec applied. */
const WORK =
  /\b(reconcil|appl(y|ied)|sync|updat|upgrad|install|deploy|creat|provision|releas|roll|scal|spec\b|config|valid|invalid)/;

export const ERROR_MESSAGE =
  /^(error:?|failed|unable|could not|cannot|invalid|unknown (error|field|['"]\S+)) /i;

// A message can be as long as its object, and what it is about comes first.
const MAX_LENGTH = 500;
const MAX_REMEMBERED = 5000;
const MAX_REMEMBERED_LENGTH = 100;

/** Every object of a kind has the same few keys, types and reasons. */
function remembered<T>(read: (text: string) => T): (text: string | undefined) => T {
  const known = new Map<string, T>();
  return (text = "") => {
    if (text.length > MAX_REMEMBERED_LENGTH) return read(text.slice(0, MAX_LENGTH));
    if (known.size >= MAX_REMEMBERED) known.clear();
    if (!known.has(text)) known.set(text, read(text));
    return known.get(text) as T;
  };
}

/** `ImagePullBackOff`, `CREATE_FAILED` and `example.com/app-ready` as lower-case words. */
export const wordsOf = remembered((text): string =>
  text
    .replace(/(?<=[a-z\d])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])/g, " ")
    .replace(/[^a-z\d]+/gi, " ")
    .toLowerCase()
    .trim(),
);

/** The worst meaning wins, so `ProvisioningFailed` is failing. `NotReady` is only negative: it gives no cause. */
export const meaningOf = remembered((text): Meaning | undefined => {
  const words = wordsOf(text).replace(NO_FAULT, "ok");
  if (ERROR.test(words) || FAULT.test(words)) return "failing";
  if (BUSY.test(words)) return "busy";
  if (NEGATIVE.test(words)) return "negative";
  if (PAUSED.test(words) && !/\bnot\b/.test(words)) return "paused";
  return GOOD.test(words) ? "good" : undefined;
});

/** For a condition's type or a flag's name, whose last word says what is claimed: FailureDomainsReady is good. */
export function meaningOfName(name: string): Meaning | undefined {
  const meaning = meaningOf(name);
  const words = wordsOf(name);
  if (meaning === "busy" && !UNREACHED.test(words)) {
    // ScalingActive and ProvisioningSucceeded say nothing of work under way.
    if (/ (disabled|limited|allowed|supported)$/.test(words)) return undefined;
    if (ENDS_WELL.test(words) || / (active|succeeded|successful|completed?|done|finished)$/.test(words))
      return "good";
  }
  if (meaning !== "failing" || !ENDS_WELL.test(words) || UNREACHED.test(words)) return meaning;
  return meaningOf(words.replace(TOPICS, "")) === "failing" ? "failing" : "good";
}

export function namesFailure(text: string | undefined): boolean {
  return meaningOf(text) === "failing";
}

/** Narrower than `failing`: something that is missing or timed out may be optional, but an error is an error. */
export function namesError(text: string | undefined): boolean {
  return ERROR.test(wordsOf(text).replace(NO_FAULT, ""));
}

export function namesWork(text: string): boolean {
  return WORK.test(wordsOf(text));
}
