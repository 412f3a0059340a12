import test from "ava";
import { MAX_MESSAGE_LENGTH, storedMessage } from "../../../lib/record/message.ts";
import { world } from "./operator.ts";

const KEY = "0123456789".repeat(600);

for (const [title, spec, message, expected] of [
  ["a credential-like value", { db: { password: "hunter2" } }, "xhunter2x failed", "x(hidden)x failed"],
  ["a short redacted value as a whole word", { pin: "42" }, "pin 42, code 1423", "pin (hidden), code 1423"],
  ["a redacted number", { pin: 47110815 }, "47110815 is wrong", "(hidden) is wrong"],
  ["every value under a redacted path", { pin: { a: ["one"], b: "two" } }, "one, two", "(hidden), (hidden)"],
  ["a value that was quoted with escapes", { pin: 'a"b\nc' }, 'bad: "a\\"b\\nc"', 'bad: "(hidden)"'],
  ["values that overlap", { pin: "abcdef", token: "defghi" }, "abcdefghi!", "(hidden)!"],
  ["a value that is longer than what is kept", { pin: KEY }, `bad key ${KEY}`, "bad key (hidden)"],
  ["nothing for an empty value, or a short guess", { pin: "", key: "app" }, "app failed", "app failed"],
]) {
  test(`a stored message hides ${title}`, (t) =>
    t.is(storedMessage(message, { object: { spec }, redact: ["spec.pin"] }), expected));
}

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
