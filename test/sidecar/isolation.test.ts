// One object, tenant or namespace must not stop the rest, and what does go wrong must show.
import { randomBytes } from "node:crypto";
import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import test from "ava";
import { problemsFor } from "../../lib/api/lease.ts";
import { RECORD_TYPE } from "../../lib/api/names.ts";
import { parseJson } from "../../lib/json/json.ts";
import { eventually } from "../harness/eventually.ts";
import { statusWebhook } from "./admission.ts";
import { rigs } from "./rig.ts";

const rig = rigs(test);
const nested = (levels) => parseJson(`${"[".repeat(levels)}9007199254740993${"]".repeat(levels)}`);
const nestedMaps = (levels) => parseJson(`${'{"a":'.repeat(levels)}1${"}".repeat(levels)}`);

test("a deep object with a large integer, listed or watched, is refused alone", async (t) => {
  const r = await rig(t, { start: false });
  await r.create({ spec: { deep: nested(9_000) } }, "listed");
  await r.start();
  const { announced } = await r.sidecar.changes();
  await r.create({ spec: { deep: nested(9_000) } }, "watched");
  await r.set({ name: "a" });
  await eventually(() => announced.some(({ name }) => name === "w"));
  await r.finish(await r.begin());
  await r.stamped(1);
  for (const name of ["listed", "watched"]) {
    await t.throwsAsync(r.begin(name), { code: "record-too-large", message: /nests more than 200 levels/ });
  }
  t.is(await r.sidecar.metric("watch_restarts_total"), 0);

  const { stdout } = await r.plugin("status", r.resource);
  t.regex(stdout, /\bw +Applied/);
  t.regex(stdout, /listed +Unknown/);
  const json = await r.plugin("status", r.resource, "-o", "json");
  t.regex(json.stdout, /"Applied"/);
});

test("an object that has become too deep can still be deleted, with previous", async (t) => {
  const r = await rig(t);
  await r.apply({ name: "a" });
  await r.patch({ metadata: { finalizers: ["example.com/cleanup"] }, spec: { deep: nestedMaps(300) } });
  await t.throwsAsync(r.begin(), { code: "record-too-large" });
  await r.delete();
  const plan = await r.begin();
  t.like(plan, { action: "delete", previous: { spec: { name: "a" } } });
  await t.notThrowsAsync(r.finish(plan));
});

test("a record that makes evaluation throw costs that object alone", async (t) => {
  const r = await rig(t, { rules: { ignore: ["spec.note"] } });
  await r.applyNew("bad");
  await r.settle();
  const stored = await r.stored("bad");
  stored.spec.state = stored.spec.state.replace("spec.note", "spec[");
  await r.cluster.client.replace(RECORD_TYPE, stored);
  await eventually(() => r.sidecar.metric("objects", { state: "Unknown" }));
  await r.applyNew("good");
  await r.stamped(1, "good");
  t.is(r.logged(/synced|starting again/).length, 1);
});

test("stamps that admission denies, strips or holds up cost no other object, and no message gets out", async (t) => {
  const r = await rig(t, { rules: { redact: ["spec.pin"] }, sidecar: { args: ["--log-level", "debug"] } });
  const reviewed = [];
  const held = [];
  await statusWebhook(t, r, ({ metadata: { name }, spec }) => {
    reviewed.push(name);
    if (spec.code) return { deny: { code: spec.code, message: `no ${spec.pin}` } };
    if (spec.strip) return { patch: [{ op: "remove", path: "/status/lastApplied" }] };
    return spec.hold && new Promise((resolve) => held.push(resolve));
  });
  for (const code of [403, 409, 500]) await r.applyNew(`denied-${code}`, { code, pin: "secret-pin" });
  await r.applyNew("stripped", { strip: true });
  for (let n = 0; n < 5; n++) await r.applyNew(`held-${n}`, { hold: true });
  await eventually(() => held.length >= 5 && r.logged(/did not keep it/).length > 0);
  await r.applyNew("good");
  await r.stamped(1, "good");
  t.is(await r.sidecar.metric("api_requests_total", { code: "0" }), 0, "no held write had to time out first");

  const refused = ({ kinds }) => kinds[0].refusedWrites[0]?.objects === 3 && !kinds[0].stamp.stopped;
  const lease = await eventually(async () => [await r.lease()].find(refused));
  t.like(lease, {
    problems: { length: 0 },
    kinds: [{ refusedWrites: [{ write: "stamp", code: "admission" }] }],
  });
  t.is(reviewed.filter((name) => name === "denied-403").length, 1);
  t.notRegex(JSON.stringify([lease, r.sidecar.logs]), /secret-pin/);
  for (const release of held) release();
  const doctor = await r.cluster.kubectl(["reconcile", "doctor", r.resource, "-n", r.operator], {
    reject: false,
  });
  t.regex(doctor.stdout, /admission refused the stamp on 3 objects/);
  t.notRegex(doctor.stdout, /secret-pin/);
});

test("a watched namespace that may not be read silences no other", async (t) => {
  const r = await rig(t, { start: false });
  await r.start({ watchNamespaces: [r.namespace], args: ["--watch-namespace", "closed"] });
  const { announced } = await r.sidecar.changes();
  await r.set({ name: "a" });
  await eventually(() => announced.length > 0);
  await r.finish(await r.begin());
  await r.stamped(1);
  const lease = await eventually(async () => [await r.lease()].find(({ problems }) => problems.length > 0));
  t.deepEqual(
    [r.namespace, "closed"].map(
      (namespace) => problemsFor(lease, { resource: r.resource, namespace }).length,
    ),
    [0, 1],
  );
});

test("records that a quota refuses are a problem, with its code, until one is written", async (t) => {
  const r = await rig(t);
  const quotas = {
    group: "",
    version: "v1",
    kind: "ResourceQuota",
    plural: "resourcequotas",
    namespaced: true,
  };
  const metadata = { namespace: r.operator, name: "records" };
  const hard = { [`count/${RECORD_TYPE.plural}.${RECORD_TYPE.group}`]: "0" };
  await r.cluster.client.create(quotas, { apiVersion: "v1", kind: quotas.kind, metadata, spec: { hard } });
  await r.cluster.client.patch(
    quotas,
    metadata,
    { status: { hard, used: hard } },
    { type: "merge", subresource: "status" },
  );
  await r.set({ name: "a" });
  await t.throwsAsync(r.begin(), { code: "unavailable", message: /quota/ });
  t.like(await eventually(async () => [await r.lease()].find(({ problems }) => problems.length > 0)), {
    problemCauses: [{ code: "record-refused", resource: r.resource }],
    kinds: [{ refusedWrites: [{ write: "record", code: "quota", status: 403, objects: 1 }] }],
  });
  t.is(r.logged(/ResourceQuota is used up/).length, 1);
  t.is(await r.sidecar.metric("refused_writes", { code: "quota" }), 1);
  const [explain, doctor] = await Promise.all([
    r.plugin("explain", `${r.resource}/w`),
    r.plugin("doctor", "--operator", `${r.operator}/${r.operator}`),
  ]);
  t.regex(explain.stdout, /^Pending.*its sidecar cannot write records/);
  t.is(doctor.exitCode, 1);
  t.regex(doctor.stdout, /ResourceQuota/);
  await r.cluster.client.delete(quotas, metadata);
  await eventually(() => r.begin());
  await eventually(async () => (await r.sidecar.metric("problems")) === 0);
});

test("a periodic resync that hangs shows as Applying, and still ends in success", async (t) => {
  const r = await rig(t, { rules: { resyncAfter: "1s" } });
  await r.apply({ name: "a" });
  const plan = await eventually(async () => [await r.begin()].find(({ attempt }) => attempt));
  t.deepEqual(plan.reasons, ["due"]);
  await eventually(() => r.sidecar.metric("objects", { state: "Applying" }));
  t.like((await r.record()).attempts, [{ reasons: ["due"], outcome: "running" }]);
  await r.finish(plan);
  t.deepEqual((await r.record()).attempts, []);
});

/** The clock is an hour fast, and after SIGUSR2 an hour slow. */
const STEPPING = `const now = Date.now; let off = 36e5; Date.now = () => now() + off; process.on('SIGUSR2', () => { off = -off; });`;
const STEPPING_CLOCK = {
  env: { NODE_OPTIONS: `--import=data:text/javascript,${encodeURIComponent(STEPPING)}` },
};

test("the change stream's heartbeats go on after the pod's clock steps back", async (t) => {
  const r = await rig(t, { sidecar: STEPPING_CLOCK });
  const { heartbeats } = await r.sidecar.changes();
  const before = await eventually(() => heartbeats.length);
  process.kill(r.sidecar.pid, "SIGUSR2");
  await t.notThrowsAsync(eventually(() => heartbeats.length > before));
});

test("a pod's clock that is off, or steps back, stops neither the Lease nor the stamps", async (t) => {
  const r = await rig(t, { sidecar: STEPPING_CLOCK });
  const isPresent = (time) => Math.abs(time - Date.now()) < 30 * 60_000;
  const first = await eventually(() => r.lease());
  t.true(isPresent(first.renewedAt));
  process.kill(r.sidecar.pid, "SIGUSR2");
  await r.apply({ name: "a" });
  await r.stamped(1);
  t.true(isPresent((await r.record()).applied.at));
  // The server's time is known to a second, so the very next renewal may be dated earlier.
  const later = await eventually(async () =>
    [await r.lease()].find(({ lastCallAt, renewedAt }) => lastCallAt && renewedAt > first.renewedAt),
  );
  t.true(isPresent(later.renewedAt) && isPresent(later.lastCallAt));
});

test("past its limit the cache's file stops growing, all objects are still served, and space comes back", async (t) => {
  const r = await rig(t, { sidecar: { args: ["--cache-size", "1Mi"] } });
  const { dataDir } = r.sidecar;
  const names = Array.from({ length: 20 }, (_, index) => `w${index}`);
  const large = () => ({ data: randomBytes(150_000).toString("base64") });
  for (const name of names) await r.applyNew(name, large());
  for (const name of names) await r.stamped(1, name);
  await r.settle();
  // Twenty objects and their records would take 8 MB.
  t.true(statSync(join(dataDir, "cache.sqlite")).size < 4_000_000);
  t.is(await r.sidecar.metric("objects", { state: "Applied" }), names.length);
  t.is((await r.begin("w0")).action, "none");
  const { announced } = await r.sidecar.changes();
  await r.patch({ spec: { more: 1 } }, "w1");
  await eventually(() => announced.some(({ name, reasons }) => name === "w1" && reasons.includes("edited")));

  for (const name of names) await r.delete(name);
  const used = () => readdirSync(dataDir).reduce((sum, file) => sum + statSync(join(dataDir, file)).size, 0);
  await eventually(async () => used() < 1_500_000 && !(await r.stored("w2")));
});
