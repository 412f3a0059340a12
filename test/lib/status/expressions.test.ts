// A user's expressions that throw or never end, and the kind that they are for.

import test from "ava";
import { profileOf, useProfiles } from "../../../lib/status/profiles/catalogue.ts";
import { inferrer } from "../../../lib/status/profiles/inference.ts";
import { readProfiles } from "../../../lib/status/profiles/profiles-file.ts";
import { current, make } from "./objects.ts";

const many = Array.from({ length: 300 }, (_, index) => index);
for (const [failedWhen, expected, why] of [
  ['status.size > "3"', "unknown", /failedWhen cannot be evaluated: no such overload/],
  ["1 / status.size == 1", "unknown", /by zero/],
  ["status.text", "unknown", /does not give true or false/],
  ['status.text.matches("^(a+)+$")', "unknown", /takes too long/],
  [
    "status.many.exists(a, status.many.exists(b, status.many.exists(c, status.many.exists(d, d < 0))))",
    "unknown",
    /takes too long/,
  ],
  ["status.many.exists(a, a == 7)", "failed", /is true/],
  ['status.absent == "Broken"', "unknown", /No such key: absent; .* has\(\)/],
  ['has(status.absent) && status.absent == "Broken"', "applied", /Ready/],
  ['status.?absent.orValue("") == "Broken"', "applied", /Ready/],
]) {
  test(`failedWhen ${failedWhen} gives ${expected}`, async (t) => {
    const found = (await inferrer({ failedWhen }))(
      current("Ready=True", { size: 0, many, text: `${"a".repeat(60)}!` }),
    );
    t.is(found.verdict, expected);
    t.regex(found.why, why);
    t.is(found.health.health === "Healthy", expected === "applied");
  });
}

test("a profile's kind matches in any case", (t) => {
  const profiles = ["DataBase", "postgresql"].map((kind) => ({
    group: "case.example.com",
    kind,
    appliedWhen: "true",
  }));
  useProfiles(readProfiles([{ profiles }]));
  const nameOf = (kind) => profileOf(make({}, { type: `case.example.com/v1 ${kind}` })).name;
  t.deepEqual(["Database", "postgresql", "Backup"].map(nameOf), [
    "appliedWhen",
    "appliedWhen",
    "the default rule",
  ]);
});
