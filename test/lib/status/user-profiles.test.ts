import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import test from "ava";
import { execaNode } from "execa";
import * as v from "valibot";
import { parseYamlDocuments } from "../../../lib/kube/yaml.ts";
import { kindRulesSchema } from "../../../lib/rules/rules.ts";
import { parseRulesFile } from "../../../lib/rules/rules-file.ts";
import { healthOf } from "../../../lib/status/health.ts";
import { pausedBy, useProfiles } from "../../../lib/status/profiles/catalogue.ts";
import { infer, inferrer, profileFor } from "../../../lib/status/profiles/inference.ts";
import { readProfiles } from "../../../lib/status/profiles/profiles-file.ts";
import { switchesOf } from "../../../lib/status/switches/catalogue.ts";

const parseProfilesFile = (text) => readProfiles(parseYamlDocuments(text));

const FILE = `# The databases of the storage team.
profiles:
  - group: db.example.com
    kind: Database
    appliedWhen: status.code == 0 && status.size == spec.size
    failedWhen: status.code > 0
    failureMessage: status.detail
    pausedWhen: spec.mode == "frozen"
    pause: {annotation: db.example.com/hold, value: "on"}
    trigger: {annotation: db.example.com/sync, echoedIn: lastSync, harmfulWhen: has(spec.rotate)}
---
`;
useProfiles(parseProfilesFile(FILE));

const database = (spec, status, metadata = {}, kind = "Database") => ({
  apiVersion: "db.example.com/v1",
  kind,
  metadata: { name: "a", generation: 2, ...metadata },
  spec: { size: 3, ...spec },
  status,
});

for (const [expected, when, object] of [
  ["applied Healthy", "appliedWhen is true", database({}, { code: 0, size: 3 })],
  ["working Progressing", "it is false", database({}, { code: 0, size: 2 })],
  ["failed Degraded", "failedWhen is true", database({}, { code: 5, size: 3 })],
  [
    "working",
    "the failure is of the last generation",
    database({}, { code: 5, size: 3, observedGeneration: 1 }),
  ],
  ["applied Suspended", "pausedWhen is true", database({ mode: "frozen" }, { code: 0, size: 3 })],
  ["unknown", "there is no status", database({})],
  ["unknown", "the kind is another", database({}, { code: 0, size: 3 }, {}, "Backup")],
]) {
  test(`a profile in a file says ${expected} when ${when}`, (t) => {
    t.is([infer(object).verdict, healthOf(object).health].filter(Boolean).join(" "), expected);
  });
}

for (const [expected, appliedWhen, status] of [
  ["unknown", "status.observedGeneration == metadata.generation", { phase: "Running" }],
  ["applied", "status.observedGeneration == metadata.generation", { observedGeneration: 1 }],
  ["applied", 'status.phase == "Running"', { phase: "Running" }],
]) {
  test(`at generation 1, ${appliedWhen} on ${JSON.stringify(status)} gives ${expected}`, async (t) => {
    const tracked = await inferrer({ appliedWhen });
    t.is(tracked(database({}, status, { generation: 1 }, "Backup")).verdict, expected);
  });
}

test("a rules file's profile reaches the plugin whole, through the Lease", async (t) => {
  const fields =
    "failedWhen: status.size == 0, failureMessage: status.detail, trigger: {annotation: a.io/go}";
  const [rules] = parseRulesFile(`kinds: [{resource: databases.db.example.com, ${fields}}]`);
  const tracked = await inferrer(v.parse(kindRulesSchema, JSON.parse(JSON.stringify(rules))));
  const backup = database({}, { size: 0, detail: "empty" }, {}, "Backup");
  t.like(tracked(backup), { verdict: "failed", why: "empty" });
  t.is(switchesOf(backup, profileFor(backup, tracked)).trigger.annotation, "a.io/go");
  t.throws(() => parseRulesFile("kinds: [{resource: a, trigger: {value: go}}]"), {
    message: /value: unknown field/,
  });
});

test("the rules add to the profile that a kind has", async (t) => {
  const tracked = await inferrer({ failedWhen: "status.size == 0", pausedWhen: "spec.size == 0" });
  t.is(tracked(database({}, { code: 0, size: 0 })).verdict, "failed");
  t.is(tracked(database({}, { code: 0, size: 3 })).verdict, "applied");
  const empty = database({ size: 0 });
  t.is(pausedBy(empty, profileFor(empty, tracked)), "pausedWhen");
});

for (const [entry, message] of [
  ["{kind: A}", /^profiles\[0\]\.group: is required/],
  ["{group: a.io/v1}", /with no version/],
  ["{group: a.io, kind: databases}", /such as Database/],
  ["{group: a.io, failed: 'true'}", /failed: unknown field/],
  ["{group: a.io, failedWhen: 'statu.a'}", /^profiles\[0\]: failedWhen .* Unknown variable: statu/],
  ["{group: a.io, failureMessage: '1'}", /gives int, not text/],
  ["{group: a.io, trigger: {value: go, echoedIn: a}}", /remove value or echoedIn/],
]) {
  test(`the profile ${entry} is refused with its cause`, (t) => {
    t.throws(() => parseProfilesFile(`profiles: [${entry}]`), { message });
  });
}

test("the plugin takes profiles from a file saved on Windows, and names a file that it cannot use", async (t) => {
  const dir = mkdtempSync(join(tmpdir(), "profiles-"));
  t.teardown(() => rmSync(dir, { recursive: true }));
  writeFileSync(join(dir, "p.yaml"), `\ufeff${FILE.replaceAll("\n", "\r\n")}`, "utf16le");
  const input = JSON.stringify(database({}, { code: 5, detail: "disk is full" }));
  const status = (file) =>
    execaNode("dist/kubectl-reconcile.cjs", ["status", "--local", "-f", "-", "--profiles", join(dir, file)], {
      input,
      reject: false,
      nodeOptions: [],
    });
  t.regex((await status("p.yaml")).stdout, /Failed .* disk is full/);
  const missing = await status("none.yaml");
  t.is(missing.exitCode, 2);
  t.regex(missing.stderr, /cannot use the profiles in .*none.yaml/);
});

test("a failedWhen that throws hides no failure, and a pausedWhen may read a field that is left out", async (t) => {
  const tracked = await inferrer({
    failedWhen: 'status.phase == "Stuck"',
    pausedWhen: 'spec.mode == "frozen"',
  });
  const read = (status) => tracked(database({}, status, { generation: 1 }, "Store"));
  t.like(read({ phase: "Ready" }), { verdict: "applied", health: { health: "Healthy" } });
  t.like(read({ state: "Ready" }), { verdict: "unknown", health: { health: null } });
  t.like(read({ state: "Failed" }), { verdict: "failed", health: { health: "Degraded" } });
  t.like(read({ robustness: "faulted" }), { verdict: "unknown", health: { health: "Degraded" } });
  t.like(read(undefined), { verdict: "unknown", why: "it has no status" });
});

test("a harmfulWhen that reads a field which the object lacks guards the trigger", async (t) => {
  const tracked = await inferrer({ trigger: { annotation: "a.io/go", harmfulWhen: "spec.rotaet" } });
  const object = { apiVersion: "a.io/v1", kind: "A", metadata: { name: "a" }, spec: { rotate: true } };
  t.truthy(switchesOf(object, profileFor(object, tracked)).triggerHarm);
});
