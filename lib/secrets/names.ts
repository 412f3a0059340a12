// What the name of a field, variable, flag or header says about its value.

/**
 * - `secret`: the value is a credential, unless it plainly refers to one, as `$(TOKEN)` does.
 * - `ambiguous`: a credential or the name of one, as with `key`. The value's shape decides.
 * - `descriptive`: it describes or locates something, as `secretName` and `algorithm` do.
 */
type NameKind = "secret" | "ambiguous" | "descriptive" | "other";

/** Only the end of a longer name is read, as it is read again for each value under it. */
export const MAX_NAME_LENGTH = 128;

const setOf = (words: string): Set<string> => new Set(words.trim().split(/\s+/));

const HINT =
  /pass|pw|secret|token|key|cred|auth|psk|salt|pepper|cookie|sig|jwt|bearer|docker|seed|mnemonic|pat(?![a-z])|stringData|secure|honeycomb/i;
const PASSWORD =
  /(passw(or)?ds?|passphrases?|passcode|^(db|root|admin|user|require|store|key|smtp|bind)?(pass|pwd?))$/;
const CREDENTIAL =
  /(secrets?|tokens?|credentials?|(api|access|private|secret|license|auth)keys?)$|^(creds|psk|authorization|masterauth|dockerconfigjson|dockercfg|mnemonic)$/;
/** Credentials, and maps of them, whose names follow no rule. */
const KNOWN = /^(?:secureJsonData|secretEnv(?:Vars)?|x-honeycomb-team|NEO4J_AUTH)$/i;
const AMBIGUOUS = setOf("key keys auth salt pepper cookie sig signature jwt bearer seed pat");

/** The word before `key` that makes it a credential, or rules that out. */
const SECRET_KEYS =
  setOf(`access account admin api app application auth client consumer crypto decryption deploy
  encrypt encryption gossip gpg hmac ingest integration jwt licence license master preshared priv private root secret
  session shared sign signing ssh ssl storage subscription tls unseal write`);
const PLAIN_KEYS =
  setOf(`annotation authorized cache domain foreign idempotency kms label object partition pub public
  remote shard sort taint topology`);
/** The word before `secret` that makes it the usual name for a reference to a Secret, as in `tlsSecret`. */
const SECRET_OBJECTS =
  setOf(`auth ca cert certificate config connection credential credentials creds env external
  from git k8s key keystore kubeconfig kubernetes password pull registry repo sealed source ssh ssl superuser target tls token
  truststore`);
/** A first word that makes a setting of the name, as in `maxTokens` and `--no-password`. */
const SETTINGS =
  setOf(`allow automount checksum create disable enable generate has is max min mount no num require
  rotate skip use`);
/** A last word that only says how the value is written. */
const ENCODINGS = setOf(
  "b64 base64 content contents data hex json literal pem plain plaintext raw str string text value values",
);
const DESCRIPTIVE =
  setOf(`account acl address age alg algorithm alias annotation api arn attribute audience authentication
  authority
  backend bit bucket budget ca cert certificate chain characters checksum claim class command commit count curve day
  description digest digit dir directory domain driver duration effect email enabled encoding encryption endpoint engine
  env expiration expires expiry generation leeway lifespan
  field file filename fingerprint format from generator group hash header host hostname hour id
  identity image interval issuer item kind label len length level lifetime limit location login manager mechanism
  metadata method minute mode mount ms name namespace operation operator optional owner param parameter path pattern
  period plugin policy port prefix profile project property protocol provider realm ref reference regex region required
  resource revision role rotation schedule scheme scope second selector server sha256 size source status stdin store
  strategy subject suffix symbol template tenant threshold time timeout topic ttl type uid uri url usage user username
  uses validity var variable version volume
  checker complexity cost encoder hasher hashing iteration requirement round strength validation validator`);

/** `tls.crt`, `APIKey` and `DB_PASSWORD_2` as lower-case words, without a label's domain or a trailing number. */
export function wordsOf(name: string): string[] {
  const words = name
    .slice(-MAX_NAME_LENGTH)
    .replace(/^[\w-]+\.[\w.-]+\//, "")
    .replace(/(?<=[a-z\d])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})/g, " ")
    .toLowerCase()
    .split(/[^a-z\d]+/)
    .filter((word) => /[a-z]/.test(word))
    .map((word) => word.replace(/(?<=key|token|secret|password|pass)\d+$/, ""));
  while (words.length > 1 && ENCODINGS.has(words.at(-1) as string)) words.pop();
  return words;
}

/** Quick, and true of every name that is `secret` or `ambiguous`. */
export function mayNameCredential(name: string): boolean {
  return HINT.test(name);
}

export function isPasswordName(name: string): boolean {
  return PASSWORD.test(wordsOf(name).at(-1) ?? "");
}

export function kindOfName(name: string): NameKind {
  if (KNOWN.test(name)) return "secret";
  const words = wordsOf(name);
  const [first = "", last = "", previous = ""] = [words[0], words.at(-1), words.at(-2)];
  const isCredential = (word: string, index: number): boolean =>
    PASSWORD.test(word) ||
    CREDENTIAL.test(word) ||
    (/^keys?$/.test(word) && SECRET_KEYS.has(words[index - 1] ?? ""));
  const mentioned = words.some(isCredential);

  // A password's hash can be cracked, and Vault's `secretId` is a credential where AWS's is a name.
  if (last === "hash" && PASSWORD.test(previous)) return "secret";
  if (last === "id" && previous === "secret") return "ambiguous";
  if (DESCRIPTIVE.has(last) || DESCRIPTIVE.has(last.replace(/s$/, ""))) {
    // `DB_PASSWORD_USER` is the password of a user.
    const isOwner = /^(user|api|server|account|ca|cert)$/.test(last) && mentioned;
    return isOwner || (last === "encryption" && previous === "key") ? "ambiguous" : "descriptive";
  }
  if (/^keys?$/.test(last) && PLAIN_KEYS.has(previous)) return "descriptive";
  // These are Nginx's directives and the shell's variable.
  if (
    (last === "pass" && /^(proxy|fastcgi|grpc|uwsgi)$/.test(previous) && name === name.toLowerCase()) ||
    name === "PWD"
  ) {
    return "ambiguous";
  }
  if (!mentioned) return AMBIGUOUS.has(last) ? "ambiguous" : "other";
  if (words.includes("existing") || (words.length > 1 && SETTINGS.has(first))) return "ambiguous";
  const object = /^keys?$/.test(last) && previous === "secret" ? words.length - 2 : words.length - 1;
  if (/^secrets?$/.test(words[object] ?? "") && SECRET_OBJECTS.has(words[object - 1] ?? ""))
    return "ambiguous";
  if (isCredential(last, words.length - 1)) return "secret";
  // `DB_PASSWORD_PROD` is a password, but `passwordKey` and `tokensPerFill` are not.
  return !/^(keys?|pass)$/.test(last) && words.some((word) => /^passw(or)?d$/.test(word))
    ? "secret"
    : "ambiguous";
}
