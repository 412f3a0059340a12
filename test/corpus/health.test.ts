// Guards the figures in docs/reference/health.md, on the objects that Argo CD's contributors have labelled.
import { readFileSync } from "node:fs";
import test from "ava";
import { healthOf } from "../../lib/status/health.ts";
import { DEFAULT_PROFILE } from "../../lib/status/profiles/catalogue.ts";
import { corpus } from "./corpus.ts";

const labelled = readFileSync(corpus("health/objects.jsonl"), "utf8")
  .trim()
  .split("\n")
  .map((line) => JSON.parse(line));

const SETS = [
  ["General rules only", labelled, DEFAULT_PROFILE],
  ["With profiles", labelled, undefined],
];

function score(objects, profile, label, opposite) {
  const found = objects
    .filter(({ health }) => health === label)
    .map(({ object }) => healthOf(object, profile).health);
  const count = (health) => found.filter((each) => each === health).length;
  return { all: found.length, right: count(label), wrong: count(opposite) };
}

const scores = (objects, profile) => [
  score(objects, profile, "Degraded", "Healthy"),
  score(objects, profile, "Healthy", "Degraded"),
];

test("85% of the Degraded and of the Healthy are right, and at most 4% are the opposite", (t) => {
  for (const { all, right, wrong } of scores(labelled, undefined)) {
    t.true(right / all >= 0.85, `${right} of ${all} are right`);
    t.true(wrong / all <= 0.04, `${wrong} of ${all} are wrong`);
  }
});

for (const [name, objects, profile] of SETS) {
  test(`the docs give today's figures for: ${name}`, (t) => {
    const cells = scores(objects, profile).flatMap(({ all, right, wrong }) => {
      const share = (count) => `${Math.round((100 * count) / all)}%`;
      return [`${share(right)} (${right} of ${all})`, `${share(wrong)} (${wrong})`];
    });
    const docs = readFileSync(new URL("../../docs/reference/health.md", import.meta.url), "utf8");
    t.is(
      docs.split("\n").find((line) => line.startsWith(`| ${name} |`)),
      `| ${[name, ...cells].join(" | ")} |`,
    );
  });
}
