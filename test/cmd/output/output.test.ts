import test from "ava";
import fc from "fast-check";
import { parse } from "yaml";
import { yamlSides } from "../../../cmd/diff/unified.ts";
import { explanationLines } from "../../../cmd/explain/print.ts";
import { table } from "../../../cmd/output/table.ts";
import { changeText } from "../../../cmd/output/values.ts";
import { toYaml } from "../../../cmd/output/yaml.ts";
import { statusItem, worstFirst } from "../../../cmd/render/status.ts";
import { statusLines } from "../../../cmd/status/print.ts";
import { explain } from "../../../lib/explain/findings/explain.ts";
import { previewOf } from "../../../lib/history/preview.ts";
import { KUBECTL_YAML } from "../../../lib/kube/yaml.ts";
import { maskerOf } from "../../../lib/masker/masker.ts";
import {
  assessed,
  attempt,
  bucket,
  iso,
  minutesAgo,
  NOW,
  ready,
  recordOf,
  tracker,
  wrote,
} from "../../lib/status/fixtures.ts";
import { golden } from "../screens/golden.ts";

const applied = bucket(1, { name: "photos-v1", retentionDays: 30 });
const managedFields = [wrote("argocd-controller", 14, "name"), wrote("kubectl-patch", 17, "retentionDays")];
const edited = bucket(
  3,
  { name: "photos-v2", retentionDays: 90 },
  { metadata: { managedFields }, status: ready(1) },
);

test("status lines up, and in a narrow terminal gives WHY lines of its own", (t) => {
  const failure = attempt(edited, "failed", { failures: 9, message: "AccessDenied: kms:CreateGrant" });
  const dev = (name: string, status?: object, more = {}) =>
    bucket(2, {}, { metadata: { name, namespace: "dev", ...more }, status });
  const items = worstFirst(
    [
      { object: dev("logs", ready(2, "True", { lastTransitionTime: iso(9000) })) },
      { object: dev("legacy", ready(0)) },
      {
        object: dev("tmp", undefined, {
          deletionTimestamp: iso(3000),
          finalizers: ["demo.example.com/bucket"],
        }),
      },
      { object: edited, tracker: tracker(), record: recordOf(applied, { attempts: [failure] }) },
    ].map((facts) => assessed(facts)),
  );
  golden(t, "aligned-status", statusLines(items, { now: NOW }).join("\n"));
  const narrow = statusLines(items, { now: NOW, width: 100 });
  t.true(narrow.every(({ length }) => length <= 100));
  t.regex(narrow[2], /^ {2}AccessDenied: kms:CreateGrant/);
});

test("status gives the hash of a ConfigMap, and none of a Secret", (t) => {
  const item = (kind: string) =>
    statusItem(assessed({ object: { apiVersion: "v1", kind, metadata: {}, data: { a: "YQ==" } } }));
  t.regex(item("ConfigMap").hash, /^sha256:/);
  t.is(item("Secret").hash, null);
});

test("explain lines up", (t) => {
  const item = assessed({
    object: edited,
    tracker: tracker({ lastCallAt: minutesAgo(16) }),
    record: recordOf(applied),
  });
  golden(t, "aligned-explain", explanationLines(explain(item, { now: NOW }), NOW).join("\n"));
});

test("a table escapes every cell, and one long cell does not widen the others' rows", (t) => {
  const [, short] = table([
    ["x".repeat(500), "a"],
    ["\u001b[2J", "b"],
  ]);
  t.regex(short, /^\\u001b\[2J {1,64}b$/);
});

test("long values are cut around their first difference", (t) => {
  const [old, value] = ["1", "2"].map((digit) => `${"a".repeat(300)}port=${digit}${"z".repeat(300)}`);
  t.regex(changeText({ path: "p", op: "replace", old, new: value }, 40), /^…a+port=1z+… → …a+port=2z+…$/);
});

test("any text survives YAML as kubectl reads it, with no control character left", (t) => {
  const text = fc.oneof(
    fc.string({ unit: "binary" }),
    fc.constantFrom("on", "0644", "1e3", "y", "1_0", "a\n\tb\u202e\n"),
  );
  const property = fc.property(text, (value) => {
    const yaml = toYaml({ value });
    return (
      parse(yaml, KUBECTL_YAML).value === value &&
      !/[\p{Cc}\p{Bidi_Control}]/u.test(yaml.replaceAll("\n", ""))
    );
  });
  t.notThrows(() => fc.assert(property, { seed: 1, numRuns: 1000 }));
});

const env = (name: string, value: string) => ({ name, value });
for (const [what, before, after] of [
  [
    "in a named item that also moved down",
    { env: [env("TOKEN", "s1")] },
    { env: [env("A", "1"), env("TOKEN", "s2")] },
  ],
  ["in an unnamed item that also moved down", { a: [1, { token: "s1" }] }, { a: [0, 1, { token: "s2" }] }],
  ["inside a URL", { url: "https://u:s1@host" }, { url: "https://u:s2@host" }],
  ["that swapped places", { apiKeys: ["s1", "s2"] }, { apiKeys: ["s2", "s1"] }],
]) {
  test(`the YAML diff shows that a hidden value ${what} changed, and not what it is`, (t) => {
    const sides = yamlSides(previewOf(bucket(1, before), bucket(2, after), {}, maskerOf({ redact: [] })));
    t.regex(sides[1], /\(hidden, after\)/);
    t.notRegex(sides.join(), /s[12]/);
  });
}
