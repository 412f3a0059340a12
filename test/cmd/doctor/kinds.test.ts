import test from "ava";
import { parse } from "yaml";
import { eventually } from "../../harness/eventually.ts";
import { installSidecar } from "../../harness/sidecar.ts";
import { CONDITIONS, OPEN, object, rigs, TEXT, widgetCrd } from "../../sidecar/rig.ts";
import { doctor, doctorOnce } from "./rig.ts";

const rig = rigs(test);
const READY = { type: "Ready", status: "True", observedGeneration: 1 };
const ref = (r) => ({ namespace: r.namespace, name: "w" });

test.serial("with no place for the stamp it prints schema lines, and they make the field work", async (t) => {
  const r = await rig(t, { versions: [{ status: object({ phase: TEXT }) }] });
  const { hash } = await r.apply({ name: "a" });
  const report = await doctorOnce(r, "stamp-place", "warning");
  t.is(report.exitCode, 0, "everything else works");
  t.regex(
    report.of("stamp-place").message,
    /does not declare status.lastApplied, and there is no status.conditions/,
  );

  const { stdout } = await r.plugin("doctor", "--operator", r.operator);
  const lines = parse(/^( +)lastApplied:\n(\1 .*\n)+/m.exec(stdout)[0]);
  t.deepEqual(lines, parse(report.of("stamp-place").addToStatusProperties));
  await r.cluster.apply(widgetCrd(r.group, { versions: [{ status: object({ phase: TEXT, ...lines }) }] }));
  await r.stamped(1);
  t.deepEqual((await r.get()).status.lastApplied, {
    hash,
    generation: 1,
    evidence: "reported",
    fields: { name: "ac8d8342bbb2362d" },
  });
  t.regex((await doctorOnce(r, "stamp-write", "ok")).of("stamp-place").message, /goes in status.lastApplied/);
});

test.serial("it names who erases the stamp, and fails once stamping has stopped", async (t) => {
  const r = await rig(t);
  let pass = 0;
  const options = { type: "json", subresource: "status", fieldManager: "typed-operator" };
  for (let generation = 1; generation <= 3; generation++) {
    await r.apply({ generation });
    for (let erasure = 0; erasure < 2; erasure++) {
      await r.stamped(generation);
      await r.cluster.client.patch(
        r.type,
        ref(r),
        [{ op: "add", path: "/status", value: { pass: pass++ } }],
        options,
      );
    }
    await eventually(async () => (await r.sidecar.metric("stamps_erased_total")) === 2 * generation);
    if (generation === 1) t.is((await doctorOnce(r, "stamp-erased", "warning")).exitCode, 0);
  }
  const report = await doctorOnce(r, "stamp-erased", "failed");
  t.is(report.exitCode, 1);
  t.is(
    report.of("stamp-erased").message,
    "stamping has stopped, with 6 stamps erased: typed-operator replaces all of status, and leaves out status.lastApplied",
  );
  t.regex(report.of("stamp-erased").fix, /add the field to the operator's status type.*--status off/);
});

test.serial("an atomic conditions list is foreseen, and named once it has stopped the sidecar", async (t) => {
  const r = await rig(t, { versions: [{ status: object({ conditions: CONDITIONS }) }] });
  const { apiVersion, kind } = await r.set({ name: "a" });
  t.regex((await doctorOnce(r, "stamp-write", "ok")).of("stamp-place").message, /a LastApplied condition/);
  const options = { type: "apply", subresource: "status", fieldManager: "applier" };
  const degraded = { ...READY, status: "False" };
  await r.cluster.client.patch(
    r.type,
    ref(r),
    { apiVersion, kind, status: { conditions: [degraded] } },
    options,
  );
  t.regex(
    (await doctor(r)).of("stamp-write").message,
    /^applier applies status.conditions as one atomic list/,
  );
  await r.apply({ name: "a" });
  t.regex(
    (await doctorOnce(r, "stamp-erased", "failed")).of("stamp-erased").message,
    /stopped: applier applies/,
  );
});

test.serial("a dry run finds the validation that would refuse a stamp", async (t) => {
  const status = { ...OPEN, properties: { phase: TEXT }, required: ["phase"] };
  const r = await rig(t, { versions: [{ status }], start: false });
  await r.set({ name: "a" });
  const report = await doctorOnce(r, "stamp-write", "warning", [r.resource]);
  t.is(report.of("stamp-write").message, "a dry run on widget/w was refused by validation of status.phase");
  t.like(report.of("tracking"), { result: "warning" });
});

test.serial("a built-in type gets no schema lines, as it has no CRD", async (t) => {
  const report = await doctor(await rig(t, { start: false }), ["deployments"]);
  t.like(report.of("stamp-place"), { result: "ok", addToStatusProperties: undefined });
  t.regex(report.of("stamp-place").message, /^nothing is stamped/);
});

test.serial("--status off is a choice, and no fault", async (t) => {
  const r = await rig(t, { sidecar: { args: ["--status=off"] } });
  const report = await doctorOnce(r, "stamp-place", "ok");
  t.is(report.of("stamp-place").message, "nothing is stamped: --status is off");
  t.is(report.of("stamp-write"), undefined);
});

test.serial(
  "inference fails on a status that names no generation, and passes on one that does",
  async (t) => {
    const r = await rig(t);
    await doctorOnce(r, "inference", "skipped");
    await r.set({ name: "a" });
    t.like((await doctor(r)).of("inference"), { result: "warning" });
    await r.setStatus({ phase: "Ready" });
    const report = await doctor(r);
    t.like(report, { exitCode: 1 });
    t.regex(report.of("inference").message, /For widget\/w, its status names no generation/);
    await r.setStatus({ conditions: [READY] });
    t.is(
      (await doctor(r)).of("inference").message,
      "by the default rule, the status shows 1 of 1 object applied",
    );
  },
);

test.serial("an appliedWhen that is never true gets a warning", async (t) => {
  const r = await rig(t, { rules: { appliedWhen: 'status.phase == "Redy"' } });
  await r.set({ name: "a" });
  await r.setStatus({ phase: "Ready", observedGeneration: 1 });
  t.regex(
    (await doctorOnce(r, "inference", "warning")).of("inference").message,
    /^by appliedWhen, no object/,
  );
});

test.serial("rules that match nothing are listed, and only those", async (t) => {
  const rules = {
    ignore: ["spec.note", "spec.ports[*].nodePort", "spec.ports[*].port"],
    redact: ["spec.pasword"],
    annotations: ["a.example/*", "b.example/*"],
    labels: ["tier"],
    groups: { storage: ["spec.name", "spec.nmae"] },
  };
  const r = await rig(t, { rules });
  await r.create({
    metadata: { annotations: { "a.example/x": "1" } },
    spec: { name: "a", password: "hunter2" },
  });
  await r.create({ spec: { note: "", ports: [{ port: 1 }] } }, "other");
  const report = await doctorOnce(r, "rules", "warning");
  t.is(
    report.of("rules").message.split(": ")[1],
    "ignore spec.ports[*].nodePort, redact spec.pasword, groups.storage spec.nmae, annotations b.example/*, labels tier",
  );
  t.notRegex(JSON.stringify(report.items), /hunter2/);
});

test.serial("a path that the schema rules out fails, with the nearest valid one", async (t) => {
  const r = await rig(t, {
    versions: [{ spec: object({ name: TEXT }) }],
    rules: { ignore: ["spec.nmae"] },
    start: false,
  });
  await r.cluster.serviceAccountToken(r.operator, r.operator);
  await installSidecar(r.cluster, { operator: r.operator, track: [r.resource] });
  await r.start({ install: false });
  for (const args of [undefined, [r.resource]]) {
    const { message, fix } = (await doctorOnce(r, "problems", "failed", args)).of("problems");
    t.regex(message, /spec.nmae is not in the schema; the nearest path is spec.name/);
    t.regex(fix, /^correct the rules for widgets/);
  }
});

test.serial("a selector that matches no object gets a warning", async (t) => {
  const r = await rig(t, { sidecar: { args: ["--selector=shard=a"] } });
  await r.set({ name: "a" });
  t.is(
    (await doctorOnce(r, "tracking", "warning")).of("tracking").message,
    "there is no object labelled shard=a",
  );
  await r.patch({ metadata: { labels: { shard: "a" } } });
  t.is((await doctor(r)).of("tracking").message, "the sidecar watches 1 object");
});
