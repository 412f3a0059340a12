import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import test from "ava";
import { stringify } from "yaml";
import { EVENT_RIGHT } from "../../../lib/api/rights.ts";
import { parseRulesFile } from "../../../lib/rules/rules-file.ts";
import { ARGS, deployment, IMAGE, inject, objectsOf, sidecarIn } from "./fixtures.ts";

const MANIFEST = stringify(deployment());
const folder = mkdtempSync(join(tmpdir(), "inject-"));
test.after.always(() => rmSync(folder, { recursive: true }));

function withRules(name, entry) {
  const file = join(folder, name);
  writeFileSync(file, stringify({ kinds: [{ resource: "buckets.demo.example.com", ...entry }] }));
  return inject(MANIFEST, ["--config", file, ...IMAGE]);
}

test("--rollout reaches the sidecar, which may create Events only where it watches", async (t) => {
  const { stdout } = await inject(MANIFEST, [...ARGS, "--rollout=manual", "--watch-namespace=prod"]);
  t.true(sidecarIn(stdout).args.includes("--rollout=manual"));
  const granting = objectsOf(stdout).filter(({ rules }) =>
    rules?.some(({ resources }) => resources[0] === "events"),
  );
  t.like(granting, [{ kind: "Role", metadata: { namespace: "prod" } }]);
  t.deepEqual(
    granting.map(({ rules }) => rules.at(-1)),
    [EVENT_RIGHT],
  );
});

test("a kind's rollout, cap and window reach the rules in the ConfigMap", async (t) => {
  const entry = { rollout: "manual", maxInFlight: 2, window: "0 2 * * SAT for 2h Europe/Berlin" };
  const { data } = objectsOf((await withRules("good", entry)).stdout).find(
    ({ kind }) => kind === "ConfigMap",
  );
  t.like(parseRulesFile(data["rules.yaml"]), [entry]);
});

for (const [key, value, message] of [
  ["rollout", "slow", /rollout: expected .*"paced"/],
  ["maxInFlight", "10%", /maxInFlight: expected a whole number/],
  ["window", "Saturdays", /the window cannot be read/],
]) {
  test(`${key}: ${value} is refused, with the fix`, async (t) => {
    const { stdout, stderr } = await withRules(key, { [key]: value });
    t.is(stdout, "");
    t.regex(stderr, message);
  });
}
