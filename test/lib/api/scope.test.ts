import test from "ava";
import { matchesSelector } from "../../../lib/api/scope.ts";

const labels = { team: "a", "example.com/size": "3", empty: "" };
const matching = [
  "",
  "team",
  "!other",
  "team=a",
  "team == a",
  "team!=b",
  "other!=a",
  "empty=",
  "team in (b, a)",
];
const more = [
  "team notin (b,c)",
  "other notin (a)",
  "example.com/size>2",
  "team in (a,b),empty,!constructor",
];
const failing = [
  "other",
  "!team",
  "team=b",
  "team!=a",
  "other=",
  "team notin (a)",
  "other in (a)",
  "empty<1",
  "team,other",
];

for (const selector of [...matching, ...more, ...failing]) {
  const expected = !failing.includes(selector);
  test(`the selector "${selector}" ${expected ? "matches" : "does not match"}`, (t) => {
    t.is(matchesSelector(selector, labels), expected);
  });
}
