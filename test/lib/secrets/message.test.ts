import test from "ava";
import { MAX_MESSAGE_LENGTH, storedMessage } from "../../../lib/masker/message.ts";
import { hideSpans, secretSpans } from "../../../lib/secrets/text.ts";
import { world } from "../plan/operator.ts";

const KEY = "0123456789".repeat(600);

for (const [title, spec, message, expected] of [
  ["a credential-like value", { db: { password: "hunter2" } }, "xhunter2x failed", "x(hidden)x failed"],
  ["a short redacted value as a whole word", { pin: "42" }, "pin 42, code 1423", "pin (hidden), code 1423"],
  ["a redacted number", { pin: 47110815 }, "47110815 is wrong", "(hidden) is wrong"],
  ["every value under a redacted path", { pin: { a: ["one"], b: "two" } }, "one, two", "(hidden), (hidden)"],
  ["a value that was quoted with escapes", { pin: 'a"b\nc' }, 'bad: "a\\"b\\nc"', 'bad: "(hidden)"'],
  ["values that overlap", { pin: "abcdef", token: "defghi" }, "abcdefghi!", "(hidden)!"],
  ["a value that is longer than what is kept", { pin: KEY }, `bad key ${KEY}`, "bad key (hidden)"],
  ["a value in Go's JSON", { token: "a<b>&c" }, "got a\\u003cb\\u003e\\u0026c", "got (hidden)"],
  ["a value in a URL", { token: "p@ss w/d" }, "?a=p%40ss+w%2Fd&b=p%40ss%20w%2Fd", "?a=(hidden)&b=(hidden)"],
  ["a value in base64", { password: "hunter2" }, "sent aHVudGVyMg==", "sent (hidden)=="],
  ["a value that is not valid Unicode", { pin: "abc\ud800def" }, "bad abc\ud800def", "bad (hidden)"],
  ["the start of a redacted value", { pin: KEY }, `bad "${KEY.slice(0, 12)}..."`, 'bad "(hidden)..."'],
  [
    "a line of a redacted value",
    { pin: "a: 1\ndsn: ]x9Qr7Lm2\nb: 2" },
    "at 'dsn: ]x9Qr7Lm2'",
    "at '(hidden)'",
  ],
  [
    "no word that a redacted value shares",
    { pin: "host: production-db" },
    "production is down",
    "production is down",
  ],
  ["no part of a guess", { key: "app.kubernetes.io/name" }, "app.kubernetes.io/x", "app.kubernetes.io/x"],
  ["nothing for an empty value, or a short guess", { pin: "", key: "app" }, "app failed", "app failed"],
]) {
  test(`a stored message hides ${title}`, (t) =>
    t.is(storedMessage(message, { object: { spec }, redact: ["spec.pin"] }), expected));
}

const base64 = (text) => Buffer.from(text).toString("base64");
const dockerConfig = (password) => JSON.stringify({ auths: { r: { auth: base64(`a:${password}`) } } });

test("a stored message hides a password that is only part of a hidden value", (t) => {
  for (const password of ["Aa1madeUp7x", "hunter2"]) {
    for (const spec of [
      { env: [{ name: "NEO4J_AUTH", value: `neo4j/${password}` }] },
      { text: `\${DB_PASSWORD:-${password}}` },
      { password: `\${FROM_ENV:-${password}}` },
      { headers: [{ name: "Cookie", value: `theme=default; session=${password}` }] },
      { config: dockerConfig(password) },
      { ".dockerconfigjson": base64(dockerConfig(password)) },
      { authorization: `Basic ${base64(`app:${password}`)}` },
      { credentials: `postgres://app:${password}@db/x` },
      { url: `postgres://app:%${password.charCodeAt(0).toString(16)}${password.slice(1)}@db/x` },
      { pin: `app:${password}` },
    ]) {
      const message = storedMessage(`rejected ${password}`, { object: { spec }, redact: ["spec.pin"] });
      t.is(message, "rejected (hidden)", JSON.stringify(spec));
    }
  }
});

test("a stored message keeps the words around a password in a hidden value", (t) => {
  const spec = {
    cookie: "theme=default; session=Aa1madeUp7x",
    credentials: "ops/db-login",
    auth: "deployer:x",
  };
  const message = "no session for deployer in default, and db-login is gone";
  t.is(storedMessage(message, { object: { spec }, redact: [] }), message);
});

test("a stored message hides a credential of an object without a spec", (t) => {
  const object = { metadata: {}, data: { password: "hunter2" } };
  t.is(storedMessage("hunter2 failed", { object, redact: [] }), "(hidden) failed");
});

test("a stored message is cut", (t) => t.is(storedMessage(KEY, { redact: [] }).length, MAX_MESSAGE_LENGTH));

test("a message hides the credentials of the applied spec and of unfinished ones", (t) => {
  const w = world();
  w.apply({ password: "first-one" });
  w.apply({ password: "second-one" }, "failed");
  w.apply({ password: "third-one" }, "failed", { message: "first-one, second-one, third-one" });
  t.is(w.record.history.at(-1).message, "(hidden), (hidden), (hidden)");
});

for (const [text, expected = text] of [
  ["Access denied for user 'a'@'b' (using password: YES)"],
  ["Access denied (using password: NO)."],
  ["login failed (password: hunter2), retrying", "login failed (password: (hidden)), retrying"],
  ["login failed (token: abcdefgh)", "login failed (token: (hidden))"],
  ["login failed (password=a(b)c)", "login failed (password=(hidden))"],
  ["login (1) failed, password=hunter2)", "login (1) failed, password=(hidden)"],
]) {
  test(`a bracket that closes the sentence's own is no part of a value: ${text}`, (t) => {
    for (const each of [text, expected]) t.is(hideSpans(each, secretSpans(each)), expected);
  });
}
