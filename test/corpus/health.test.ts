// Guards the figures in docs/health.md, on the objects that Argo CD's contributors have labelled.
import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import test from "ava";
import { healthOf } from "../../lib/status/health.ts";
import { DEFAULT_PROFILE } from "../../lib/status/profiles/catalogue.ts";
import { corpus } from "./corpus.ts";

const labelled = readFileSync(corpus("health/objects.jsonl"), "utf8")
  .trim()
  .split("\n")
  .map((line) => JSON.parse(line));

/** By the group's domain, so that one project's kinds all fall on one side. Do not look at these while changing a rule. */
function isHeldOut({ object }) {
  const domain = object.apiVersion.split("/")[0].split(".").slice(-2).join(".");
  const digest = createHash("sha256").update(domain).digest();
  return digest[1] % 2 === 1 && digest[2] % 2 === 1;
}

const SETS = [
  ["Held out, general rules only", labelled.filter(isHeldOut), DEFAULT_PROFILE],
  ["All, general rules only", labelled, DEFAULT_PROFILE],
  ["All, with profiles", labelled, undefined],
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

test("on held-out kinds, 80% of the Degraded and of the Healthy are right, and at most 5% are the opposite", (t) => {
  for (const { all, right, wrong } of scores(SETS[0][1], DEFAULT_PROFILE)) {
    t.true(right / all >= 0.8, `${right} of ${all} are right`);
    t.true(wrong / all <= 0.05, `${wrong} of ${all} are wrong`);
  }
});

for (const [name, objects, profile] of SETS) {
  test(`the docs give today's figures for: ${name}`, (t) => {
    const cells = scores(objects, profile).flatMap(({ all, right, wrong }) => {
      const share = (count) => `${Math.round((100 * count) / all)}%`;
      return [`${share(right)} (${right} of ${all})`, `${share(wrong)} (${wrong})`];
    });
    const docs = readFileSync(new URL("../../docs/health.md", import.meta.url), "utf8");
    t.is(
      docs.split("\n").find((line) => line.startsWith(`| ${name} |`)),
      `| ${[name, ...cells].join(" | ")} |`,
    );
  });
}
