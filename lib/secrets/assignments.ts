// Credentials that a name in the text gives away: `Pwd=x;`, `"token": "x"`, `--password x` and `<password>x<`.
import { isPasswordName, kindOfName } from "./names.ts";
import { matchAt, matches, type Span } from "./patterns.ts";
import { hides, isLabel, mayHoldCredential, PLAIN, type Scope } from "./scope.ts";
import { HIDDEN, HIDDEN_NEW, isHarmless, looksLikeName } from "./shapes.ts";

/** A name, the quote that closes it, and what joins it to a value. The lookbehind keeps the search linear. */
const NAMED =
  /(?<![\w.-])([\w.-]{2,128})(\\{0,3}["']\]?|)([ \t]{0,32}(?:=>|:=|[=:])[ \t]{0,32}|>| ?, {0,32}(?=\\?["'])|,? {1,8})/g;
const OPENING_QUOTE = /"{3}|'{3}|\\{0,3}["'`]/y;
/** What the API server puts between a field's name and the value that it refuses. */
const FIELD_ERROR = /(?:Invalid|Unsupported|Duplicate) value: /y;
const AUTH_SCHEME = /(?:Bearer|Basic|Token|Bot|ApiKey|Api-Key|Splunk|Digest|GenieKey)(?: |%20)/iy;
const PLACEHOLDER = /\$?\{\{[^{}\n]{1,200}\}\}|\$\([^()\n]{1,200}\)|\$\{[^{}\n]{1,200}\}/y;
const ENDS = {
  word: /[\s&;"'`]|\\[n"]|, |,[\w.-]{1,64}=|$/g,
  flow: /[,}\]\r\n]|$/g,
  line: /[\r\n]|$/g,
  setting: /[;\r\n"]|$/g,
  element: /<\/|$/g,
  variable: /[}\r\n]|$/g,
};
/** How far after `name: DB_PASSWORD` its `value` may start. */
const PAIR_DISTANCE = 40;
/** What may stand between the two in XML, however far apart they then are. */
const BETWEEN_ELEMENTS =
  /\s{0,64}<\/\w{1,64}>\s{0,64}(?:<description>[^<]{0,1024}<\/description>\s{0,64})?</y;
/** A call whose first argument names its second, as `define('DB_PASSWORD', 'x')` and `getenv("TOKEN", "x")` do. */
const NAMING_CALL = /\b(?:define|\w{0,8}env|(?:set|put|get)\w{0,16}|ini_set|fetch) ?\(\s{0,8}\\{0,3}["']$/i;

/** The last `name: DB_PASSWORD` or `ParameterKey=DBPassword`, by what precedes `name` or `Key` in lower case. */
type Labels = Map<string, { name: string; end: number }>;

/** `judged` has the offsets at which a YAML key ends, whose values were judged with more context. */
export function* assignedSpans(text: string, judged: Set<number>): Iterable<Span> {
  const labels: Labels = new Map();
  let done = 0;
  for (const match of matches(text, NAMED)) {
    const { 0: whole, 1: word = "", 2: quote = "", 3: joint = "", index } = match;
    if (index < done || judged.has(index + word.length + quote.length)) continue;
    const sign = joint.trim();
    const start = index + whole.length + matchAt(FIELD_ERROR, text, index + whole.length).length;
    if (sign === ">" && !/[<:]/.test(text.charAt(index - 1))) continue;
    if (/[=:>]/.test(sign) && readLabel(labels, text, word, start)) continue;
    const name = labelOf(labels, text, word, index) ?? word;
    if (!mayHoldCredential(name)) continue;
    const kind = kindOfName(name) as Scope["kind"];
    const inCall = sign === "," && NAMING_CALL.test(text.slice(Math.max(0, index - 40), index));
    const afterFlag = word.startsWith("-") && !text.startsWith("--", start);
    if ((sign === "" || sign === ",") && !afterFlag && !inCall) continue;
    // `${secrets:namespace/name:key}` refers to a Secret.
    if (sign.startsWith(":") && text.endsWith("${", index) && !/^secrets?$/.test(name)) {
      const span = defaultSpan(text, start);
      if (!span) continue;
      done = span[1];
      if (hides({ ...PLAIN, kind, name }, text.slice(...span))) yield span;
      continue;
    }
    if (joint === ":" && !quote && /^(?:v?\d+\.\d|latest\b)/.test(text.slice(start, start + 8))) continue;
    // `secret:name` is part of an ARN, an image or an address.
    if (joint === ":" && !quote && !isPasswordName(name) && !/^x-|^authorization$/i.test(name)) continue;

    // The quote may only close a URL, as in `Get "https://host/token": EOF`.
    const quoted = quote !== "" && text[index - 1] !== "/";
    const assignment = { text, index, start, sign, quoted, scope: { ...PLAIN, kind, name } };
    const span = valueSpan(assignment);
    // Skipping the value keeps this linear. A short one that is shown may itself hold an assignment.
    const isSecret = isCredential(assignment, span);
    if (isSecret || span[1] - span[0] > 256) done = span[1];
    if (!isSecret) continue;
    const end = beforeClosingBracket(assignment, span);
    if (end === span[1] || !isHarmless(text.slice(span[0], end))) yield [span[0], end];
  }
}

/** Where a value ends, given that the last bracket of `(using password: YES)` closes one from before the name. */
function beforeClosingBracket({ text, index, start }: Assignment, [from, end]: Span): number {
  const value = text.slice(from, end);
  const at = value.search(/\)[.,:]?$/);
  const isOpen = /\([^()\n]*$/.test(text.slice(Math.max(0, index - 80), index));
  const closesOwn = value.split("(").length >= value.split(")").length;
  return at > 0 && from === start && isOpen && !closesOwn ? from + at : end;
}

/** Notes the name that a `word` such as `name` or `ParameterKey` gives. True if that is plainly all that it holds. */
function readLabel(labels: Labels, text: string, word: string, start: number): boolean {
  const stem = word.toLowerCase().replace(/(?:name|key)$/, "");
  if (stem.length === word.length) return false;
  const [found = "", name = ""] = /^\\?["']?([\w.-]{1,128})/.exec(text.slice(start, start + 130)) ?? [];
  const end = start + found.length;
  labels.set(stem, { name, end });
  const after = text.slice(end, end + PAIR_DISTANCE + word.length).toLowerCase();
  const isPaired = /^["'\\\s,<]/.test(after) && after.includes(`${stem}value`);
  return isPaired && kindOfName(word) === "ambiguous" && isLabel(name);
}

/** The name that was given to a `word` such as `value` or `ParameterValue`. */
function labelOf(labels: Labels, text: string, word: string, index: number): string | undefined {
  const label = /value$/i.test(word) ? labels.get(word.slice(0, -"value".length).toLowerCase()) : undefined;
  if (!label || kindOfName(word) === "secret" || !mayHoldCredential(label.name)) return undefined;
  const distance = index - label.end;
  const isNear = distance < PAIR_DISTANCE || distance === matchAt(BETWEEN_ELEMENTS, text, label.end).length;
  return isNear ? label.name : undefined;
}

/** The default in `${NAME:-x}` or Spring's `${NAME:x}`. `${NAME:?message}` and `${NAME:0:4}` have none. */
function defaultSpan(text: string, start: number): Span | undefined {
  const from = text[start] === "-" ? start + 1 : start;
  if (/^(?:[?+]|\d{1,2}[:}])/.test(text.slice(start, start + 3)) || text.startsWith("${", from))
    return undefined;
  return [from, endAt(ENDS.variable, text, from)];
}

/** The name is at `index`, and its value at `start`. `quoted` is true of the name. */
type Assignment = { text: string; index: number; start: number; sign: string; quoted: boolean; scope: Scope };

function valueSpan(assignment: Assignment): Span {
  const { text, start } = assignment;
  const quote = matchAt(OPENING_QUOTE, text, start);
  const from = start + quote.length + matchAt(AUTH_SCHEME, text, start + quote.length).length;
  if (quote) return [from, closingQuote(text, from, quote)];
  if (/^[{[]["'\s{}\]]|^\{\w+:|^map\[|^\\?\{\\"/.test(text.slice(from, from + 40))) {
    // The fields of an object have names of their own, but the strings of a list do not.
    const list = /^\[\\?["']/.test(text.slice(from, from + 3));
    return list ? [from + 1, endAt(/\]|$/g, text, from)] : [from, from];
  }
  const placeholder = matchAt(PLACEHOLDER, text, from);
  return [from, endAt(endOf(assignment), text, from + placeholder.length)];
}

function endOf({ text, index, sign, quoted, scope }: Assignment): RegExp {
  const before = text.slice(Math.max(0, index - 40), index);
  if (sign === ">") return ENDS.element;
  if (quoted || (sign === ":" && /\{ ?$|[:=] ?[\w.-]+, ?$/.test(before))) return ENDS.flow;
  // A connection string's values may have spaces, as may those of a properties or INI file.
  if (sign === "=" && /[\w)];(?:\w+ )?$/.test(before)) return ENDS.setting;
  const startsLine = /\n[ \t]*$/.test(before) || (index === 0 && text.includes("\n"));
  const isShell = /^[A-Z_\d]+$|^-/.test(scope.name);
  if (startsLine && scope.kind === "secret" && !isShell) return ENDS.line;
  // The text is one argument or variable, as `--password=a;b c` is, unless more of them follow.
  const isAlone = index === 0 && sign === "=" && !/[ ;&,][\w. -]{1,64}=| -/.test(text.slice(0, 512));
  return isAlone && isShell && scope.kind === "secret" ? ENDS.line : ENDS.word;
}

function isCredential({ text, start, sign, quoted, scope }: Assignment, [from, end]: Span): boolean {
  const value = text.slice(from, end).trim();
  if (isHarmless(value) || value.replace(/[.,:)}\]]{1,4}$/, ")") === HIDDEN || !hides(scope, value))
    return false;
  if (text.startsWith(HIDDEN_NEW, from)) return false;
  const hasScheme = from - start > 4;
  if (quoted || hasScheme || (sign !== ":" && sign !== "")) return true;
  // What follows the colon of an error message is more often its cause: "cannot get secret: connection refused".
  const isQuoted = from > start;
  if (/secrets?$/i.test(scope.name) && !/client|[a-z]Secret|_/.test(scope.name) && sign === ":") {
    return !looksLikeName(value.replace(/[:,.)]$/, ""));
  }
  if (isQuoted) return true;
  if (/^(?:[A-Za-z][a-z\d]*:|\d{3})$/.test(value) && text[end] === " ") return false;
  if (!/^(?:[A-Za-z][a-z']*|EOF)[,.]?$/.test(value)) return true;
  // A flag's argument is any word, unless the flag is only mentioned: "--password is required".
  if (sign === "") return !/^(?:is|must|flag|or|and|to|was|cannot|requires|not|option)$/.test(value);
  return (
    isPasswordName(scope.name) && !/^ [A-Za-z"'/]/.test(text.slice(end, end + 2)) && !FAILURES.test(value)
  );
}

const FAILURES = /^(?:EOF|empty|expired|forbidden|invalid|missing|required|timeout|unauthorized)\b/i;

/** A value that was cut before its closing quote runs to the end of the text. */
function closingQuote(text: string, from: number, quote: string): number {
  for (let at = text.indexOf(quote, from); at >= 0; at = text.indexOf(quote, at + 1)) {
    let slashes = 0;
    while (at - slashes > from && text[at - slashes - 1] === "\\") slashes++;
    if (quote === "'" && text[at + 1] === "'") at++;
    else if (slashes % 2 === 0 && (quote.length === 1 || slashes === 0)) return at;
  }
  return text.length;
}

function endAt(pattern: RegExp, text: string, from: number): number {
  pattern.lastIndex = from;
  return pattern.exec(text)?.index ?? text.length;
}
