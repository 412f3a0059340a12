// Credentials that their own shape gives away, wherever in a text they stand.
//
// Every pattern must take linear time on any text. So each starts at a fixed word, and a repeat is either bounded,
// or is the last thing in its pattern, so that what it consumed is never read again.
import { COMMANDS, POSITIONAL } from "./commands.ts";
import { isHarmless, looksLikeName } from "./shapes.ts";

/** The start and end of a credential in a text. */
export type Span = [start: number, end: number];

/** The prefixes are those of the default rules of gitleaks (MIT licence). Lengths are looser, as vendors change them. */
const TOKEN_PREFIXES = `gh[pousr]_ github_pat_ gl(?:pat|dt|rt|ptt|cbt|ft|oas|soat|agent|imt|ffct)- GR1348941 glc_ glsa_
  eyJrIjoi xox[abeoprs][-.] xapp-\\d- [sr]k_(?:live|test|prod)_ sk-(?:ant|proj|svcacct|admin)- AIza hf_ npm_ pypi-AgE
  rubygems_ do[opr]_v1_ dp\\.pt\\. dt0c01\\. hv[sb]\\. SG\\. shp(?:at|ca|pa|ss)_ sq0atp- pul- pscale_(?:tkn|pw|oauth)_
  lin_api_ ntn_ sntry[su]_ xkeysib- PMAK- AGE-SECRET-KEY-1 ops_eyJ ATATT3 AKCp HRKU- pplx- sha256~ fo1_ fm2_`;
const TOKEN = new RegExp(`(?<![\\w-])(?:${TOKEN_PREFIXES.split(/\s+/).join("|")})[\\w-]{16}[\\w.+=-]*`, "g");

/** The shapes that need no sign but a dash or an underscore. */
const WORD_SHAPES = [
  /\b(?:AKIA|ASIA|ABIA|ACCA)[A-Z\d]{16}\b/dg,
  /\b(?:sk-[A-Za-z\d]{32}|dapi[a-f\d]{32}|LTAI[A-Za-z\d]{20})\w*/dg,
];

/** The credential is the group that matched, or else the whole match. */
const SHAPES = [
  ...WORD_SHAPES,
  // A JSON Web Token, and an Azure client secret.
  /(?<![\w-])eyJ[\w-]{8,2048}\.ey[\w.-]*/dg,
  /(?<![\w~.-])[\w~.]{3}\dQ~[\w~.-]{31,34}/dg,
  // Password hashes, as in htpasswd and shadow files.
  /\$(?:2[abxy]|apr1|[156y]|argon2(?:id|i|d))\$[\w./$=,+]{16}[\w./$=,+]*/dg,
  /\/bot(\d{6,12}:[\w-]+)/dg,
  // A data source name without a scheme: Go's MySQL driver, user:password@host:port, and Oracle's.
  /(?<![^\s"'=,])(?!jdbc:(?:\w{1,16}:){1,3}[\w#$.-]{0,64}\/)[\w.-]{1,64}:(?!\/\/)([^\s"']{1,256})@(?:(?:tcp[46]?|unix|cloudsql)\(|[(/]|(?!sha\d+:)[\w.-]{1,253}(?::\d|\/))/dg,
  // A whole value that is a database's URL, whatever its password holds.
  /^(?:postgres|mysql|mariadb|mongodb|redis|amqp|sqlserver|clickhouse)[\w+]{0,12}:\/\/[^\s:/@]{0,64}:(?!\d{1,5}[/?,][^@]{0,256}=)(.{1,256})@[\w.-]{1,253}(?:[:/?,]\S{0,512})?$/dg,
  /\/services\/T\w{1,16}\/B\w{1,16}\/(\w+)/dg,
  /\/integration\/(\w{32})/dg,
  /[?&]code=([\w%+/=-]{6}[\w%+/=-]*)/dg,
  /\bjdbc:(?:\w{1,16}:){1,3}[\w#$.-]{1,64}\/(\S{1,256})@/dg,
  // A line of .pgpass: host, port, database, user and password.
  /(?<![^\s"'=])(?![acu]rn:)(?:\*|[\w./-]{1,253}):(?:\*|\d{4,5})(?::(?:\*|[A-Za-z_$][\w.@${}()-]{0,63})){2}:(?!\*(?!\S))((?:[^\s:\\"']|\\.){1,256})(?![^\s"'])/dg,
  /\b(?:password|identified(?: with \w{1,32})? by) {1,8}'([^'\n]{1,256})'(?! (?:is|was|does|not)\b)/dgi,
  /^[ \t]{0,32}(?:requirepass|masterauth|rootpw|bindpw|auth_pass)[ \t]{1,32}([^\s=:][^\r\n]*)/dgm,
  // .netrc, and the `password x` of Fluent Bit and many other configuration files.
  /\blogin \S{1,128}\s{1,16}password (\S+)/dg,
  /(?<=\n)[ \t]{0,32}\w{0,32}(?:passw(?:or)?d|_token|_key|_secret)[ \t]{1,32}([^\s=:{][^\s]{0,256})[ \t]{0,8}$/dgim,
];

const PRIVATE_KEY = /-----BEGIN [A-Z\d ]{0,40}PRIVATE KEY(?: BLOCK)?-----/g;
const PRIVATE_KEY_END = /-----END [A-Z\d ]{0,60}-----/g;
const SCHEME = /\b(?:Bearer|Basic) {1,4}([\w.~+/=-]+)/gi;
const URL_TAIL = /:\/\/((?:(?!:\/\/)[^\s"'`<>\\]){1,2048})/g;

/** `inWebhook` says that the text is the value of a field named like a webhook. */
export function shapedSpans(text: string, inWebhook: boolean): Span[] {
  return [
    ...privateKeys(text),
    ...tokens(text),
    ...matchedSpans(text, SHAPES),
    ...(text.includes(" -") || text.startsWith("-") ? matchedSpans(text, COMMANDS) : []),
    ...(text.includes(" ") ? matchedSpans(text, POSITIONAL) : []),
    ...authorizations(text),
    ...urls(text, inWebhook),
  ];
}

/** `shapedSpans` for a text that is one word, as most names and ids in a spec are. */
export function wordSpans(word: string): Span[] {
  const mayMatch = word.search(TOKEN) >= 0 || WORD_SHAPES.some((shape) => word.search(shape) >= 0);
  return mayMatch ? shapedSpans(word, false) : [];
}

export function* matchedSpans(text: string, patterns: RegExp[]): Iterable<Span> {
  for (const pattern of patterns) {
    for (const { indices } of matches(text, pattern)) {
      const span = indices?.findLast((group) => group !== undefined) as Span;
      if (!isHarmless(text.slice(...span))) yield span;
    }
  }
}

/** As `matchAll`, which would copy the pattern for each of a spec's many strings. */
export function* matches(text: string, pattern: RegExp): Iterable<RegExpExecArray> {
  for (let at = 0; ; ) {
    pattern.lastIndex = at;
    const match = pattern.exec(text);
    if (!match) return;
    at = Math.max(pattern.lastIndex, match.index + 1);
    yield match;
  }
}

/** What a sticky pattern matches at this offset, or the empty string. */
export function matchAt(sticky: RegExp, text: string, at: number): string {
  sticky.lastIndex = at;
  return sticky.exec(text)?.[0] ?? "";
}

function* tokens(text: string): Iterable<Span> {
  for (const { 0: token, index } of matches(text, TOKEN)) {
    // `npm_config_registry_url` starts like a token too.
    if (!looksLikeName(token)) yield [index, index + token.length];
  }
}

/** A key that was cut short is hidden to the end of the text. */
function* privateKeys(text: string): Iterable<Span> {
  let end = 0;
  for (const { index } of matches(text, PRIVATE_KEY)) {
    if (index < end) continue;
    PRIVATE_KEY_END.lastIndex = index;
    end = PRIVATE_KEY_END.test(text) ? PRIVATE_KEY_END.lastIndex : text.length;
    yield [index, end];
  }
}

function* authorizations(text: string): Iterable<Span> {
  for (const { 0: whole, 1: token = "", index } of matches(text, SCHEME)) {
    // Not "bearer token is missing", or "basic auth".
    if (!looksLikeName(token) && !/^\w+=(?!=|$)|^realm=/.test(token))
      yield [index + whole.length - token.length, index + whole.length];
  }
}

function* urls(text: string, inWebhook: boolean): Iterable<Span> {
  for (const { 1: tail = "", index } of matches(text, URL_TAIL)) {
    const start = index + "://".length;
    const secret = userInfo(tail);
    if (secret && !isHarmless(tail.slice(...secret))) yield [start + secret[0], start + secret[1]];
    // Whoever has a webhook's URL may post to it, so its random parts are the credential.
    const [address = ""] = tail.split(/[?#]/, 1);
    if (!inWebhook && !/hook/i.test(address)) continue;
    for (const { 1: segment = "", index: at } of matches(address, /\/([\w@=+-]{5,})(?=[/.,;:)]|$)/g)) {
      if (!looksLikeName(segment)) yield [start + at + 1, start + at + 1 + segment.length];
    }
  }
}

/** The password in what follows `://`. People leave `@`, `/` and `#` in it unescaped. */
function userInfo(tail: string): Span | undefined {
  const [authority = ""] = tail.split(/[/?#]/, 1);
  const colon = authority.indexOf(":");
  let at = authority.lastIndexOf("@");
  if (at >= 0 && (colon < 0 || colon > at)) {
    // A token in the place of the user, as Git and Sentry take it. Azure's storage URLs have a container there.
    return looksLikeName(authority.slice(0, at)) ? undefined : [0, at];
  }
  if (colon < 0 || authority.startsWith("[")) return undefined;
  if (at < 0 && !/:\d*$/.test(authority)) at = tail.indexOf("@");
  return at > colon && !tail.startsWith("@sha256:", at) ? [colon + 1, at] : undefined;
}
