import test from "ava";
import { diff } from "../../../lib/diff/diff.ts";
import { resolveSchema } from "../../../lib/diff/schema.ts";
import { storedMessage } from "../../../lib/masker/message.ts";
import { secretPathsOf } from "../../../lib/masker/schema.ts";
import { maskText, maskValue } from "../../../lib/secrets/mask.ts";
import { HIDDEN } from "../../../lib/secrets/shapes.ts";
import { EXACT, HARMLESS, HARMLESS_MESSAGES, OPAQUE, SECRET } from "./forms.ts";

const text = JSON.stringify;
const rotated = (spec) =>
  JSON.parse(
    text(spec)
      .replaceAll("FAKE", "FAKEZ")
      .replace(/AKIA(FAKEZ){4}/, `AKIA${"Z".repeat(16)}`),
  );

test("no form of credential shows in a masked value", (t) => {
  t.deepEqual(
    SECRET.map((spec) => text(maskValue({ spec }))).filter((masked) => masked.includes("FAKE")),
    [],
  );
  for (const spec of OPAQUE) t.deepEqual(Object.values(maskValue(spec)), [HIDDEN], text(spec));
});

test("a rotated credential is a change, and shows in no path or value", (t) => {
  const faults = SECRET.map((spec) => [spec, diff({ spec }, { spec: rotated(spec) }, { mask: true })]).filter(
    ([, changes]) => changes.length === 0 || text(changes).includes("FAKE"),
  );
  t.deepEqual(faults, []);
});

test("an edit beside a credential does not show it in the path", (t) => {
  const spec = (n) => ({ targets: [{ name: "redis://a:FAKE@c", n }], hosts: { "redis://a:FAKE@c": n } });
  t.deepEqual(
    diff(spec(1), spec(2), { mask: true }).map(({ path }) => path),
    ['hosts["redis://a:(hidden)@c"]', "targets[0].n"],
  );
});

test("masking twice changes nothing", (t) => {
  for (const spec of SECRET) t.deepEqual(maskValue(maskValue(spec)), maskValue(spec));
});

test("references, selectors and settings are not masked", (t) => {
  t.deepEqual(
    HARMLESS.filter((spec) => maskValue(spec) !== spec).map((spec) => text(maskValue(spec))),
    [],
  );
});

test("the words of an error message are not masked", (t) => {
  t.deepEqual(HARMLESS_MESSAGES.map(maskText), HARMLESS_MESSAGES);
});

test("only the credential in a text is hidden", (t) => {
  for (const expected of [
    ...EXACT,
    "postgres://u:X@db/x",
    "u:X@tcp(db:3306)/x",
    "--token=X --v=2",
    "Server=db;Pwd=X;Uid=app",
    "https://hooks.example.com/services/T000/B000/X",
    "user: app\npassword: X\nkeys:\n  privateKey: |\n    X\nport: 1\n",
    'login failed with password: X, giving up; token="X"',
  ]) {
    t.is(maskText(expected.replaceAll("X", "s3cr3tValue")), expected.replaceAll("X", HIDDEN));
  }
});

test("a field that names the value beside it is shown", (t) => {
  const pair = (ParameterValue) => ({ ParameterKey: "DBPassword", ParameterValue });
  t.deepEqual(maskValue(pair("hunter2")), pair(HIDDEN));
});

test("a credential that changed with the rest of its string is marked, and the mark survives masking", (t) => {
  for (const form of [...EXACT, "postgres://app:X@db/x"]) {
    const spec = (secret, rest) => ({ text: `${form.replaceAll("X", secret)} # ${rest}` });
    const changed = (secret) => diff(spec("s3cr3tOne", "a"), spec(secret, "b"), { mask: true })[0].new;
    const marked = spec("(hidden, new)", "b").text;
    t.is(changed("s3cr3tTwo"), marked);
    t.is(changed("s3cr3tOne"), spec(HIDDEN, "b").text);
    t.is(maskText(marked), marked);
  }
});

test("keys that are masked alike stay apart", (t) => {
  t.deepEqual(Object.values(maskValue({ "a://u:one@h": 1, "a://u:two@h": 2 })), [1, 2]);
});

test("a message that quotes only the credential of a longer value is scrubbed", (t) => {
  const spec = {
    dsn: "app:FAKEdsn@tcp(db)/x",
    args: ["--token", "FAKEarg"],
    values: 'a: 1\npassword: "FAKE yaml"\n',
  };
  t.is(
    storedMessage("FAKEdsn, FAKEarg, FAKE yaml at db", { object: { spec }, redact: [] }),
    "(hidden), (hidden), (hidden) at db",
  );
});

test("a field that the schema marks as a password is hidden whatever its name", (t) => {
  const password = { type: "string", format: "password" };
  const properties = {
    pin: password,
    users: { items: { properties: { name: password } } },
    codes: { additionalProperties: password },
  };
  const secretPaths = secretPathsOf(resolveSchema({ properties: { spec: { properties } } }, {}));
  const object = (value) => ({
    spec: { pin: value, users: [{ name: value }], codes: { a: value }, tier: "gold" },
  });
  t.deepEqual(maskValue(object("plain"), { secretPaths }), object(HIDDEN));
  t.deepEqual(
    diff(object("one"), object("two"), { mask: true, secretPaths }),
    ["spec.codes.a", "spec.pin", "spec.users[0].name"].map((path) => ({
      path,
      op: "replace",
      old: HIDDEN,
      new: HIDDEN,
    })),
  );
  t.is(
    storedMessage("no opensesame", { object: object("opensesame"), redact: [], secretPaths }),
    "no (hidden)",
  );
});

// A pattern that took quadratic time would need minutes for one of these.
test("text that repeats the start of a pattern is masked to its end", (t) => {
  const starts = [
    "a",
    " ",
    "\n",
    "- ",
    "a:",
    "://",
    "a://a:",
    "eyJ-",
    "mysql ",
    "\\",
    "key=${",
    "{",
    " #",
    "$2y$",
    "echo a |",
    "rabbitmqctl ",
    "mc alias set ",
    "a:5432:",
    `\${token:-`,
    "<name>token</name>",
  ];
  for (const start of starts) {
    const masked = maskText(`key: a\n${start.repeat(300_000 / start.length)}\n--password=FAKE`);
    t.false(masked.includes("FAKE"), start);
  }
  const items = Array.from({ length: 20_000 }, () => "a long enough text, with a space");
  t.is(Object.values(maskValue({ ["k".repeat(500_000)]: items }))[0], items);
});
