import test from "ava";
import { responseError } from "../../../lib/kube/errors.ts";
import { maskerOf } from "../../../lib/masker/masker.ts";
import { scrubByDefault, scrubbedBy } from "../../../lib/masker/server.ts";

const maskerWith = (spec) =>
  maskerOf({ object: { apiVersion: "a/v1", kind: "A", metadata: {}, spec }, redact: [] });

function refusal(message, scrub) {
  const status = { kind: "Status", message, details: { causes: [{ field: "spec.password", message }] } };
  return responseError(422, JSON.stringify(status), "/apis/a", undefined, scrub);
}

test("no part of an error holds the values that the server refused, however short", (t) => {
  const scrub = scrubbedBy(maskerWith({ password: "swordfish" }), maskerWith({ password: "abc" }));
  const error = refusal('spec.pin: Invalid value: "abc": is shorter than swordfish', scrub);
  t.is(error.message, 'spec.pin: Invalid value: "(hidden)": is shorter than (hidden)');
  t.notRegex(JSON.stringify([error.stack, error.details]), /swordfish|"abc/);
});

test("a write that brings no masker shows only wordings that cannot quote a value", (t) => {
  const scrub = scrubByDefault("PATCH");
  t.regex(
    refusal('admission webhook "a" denied the request: swordfish', scrub).message,
    /^the API.* not shown/,
  );
  const forbidden = 'as.a "x" is forbidden: User "ann" cannot patch resource "as" in API group "a"';
  t.is(scrub(forbidden), forbidden);
});
