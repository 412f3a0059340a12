import test from "ava";
import { readStamp } from "../../lib/api/stamp.ts";
import { waitingFields } from "../../lib/api/stamp-fields.ts";
import { eventually } from "../harness/eventually.ts";
import { CONDITIONS, OPEN, object, rigs, TEXT } from "./rig.ts";

const rig = rigs(test);
const [A, B] = [{ name: "a" }, { name: "b" }];
const READY = { type: "Ready", status: "True", reason: "Done", observedGeneration: 1 };
const stamps = (r) => r.writes().filter((write) => write === "stamp").length;
const withConditions = { versions: [{ status: object({ conditions: CONDITIONS }) }] };

test("with no place in the schema nothing is stamped, all else works, and the log says so once", async (t) => {
  const r = await rig(t, { versions: [{ status: object({ phase: TEXT }) }] });
  await r.apply(A);
  t.like(await r.apply(B), { action: "update", previous: { spec: A } });
  await r.settle();
  t.is(stamps(r), 0);
  const lines = r.logged(/not stamping/);
  t.is(lines.length, 1);
  t.regex(lines[0].addToStatusProperties, /^lastApplied:/);
});

test("an erased stamp is restored once, and after repeats the object gets no more", async (t) => {
  const r = await rig(t);
  let pass = 0;
  for (let generation = 1; generation <= 3; generation++) {
    await r.apply({ generation });
    for (let erasure = 0; erasure < 2; erasure++) {
      await r.stamped(generation);
      await r.setStatus({ pass: pass++ });
    }
    await eventually(async () => (await r.sidecar.metric("stamps_erased_total")) === 2 * generation);
  }
  await r.apply(B);
  await r.settle();
  t.is(stamps(r), 6);
  t.is(r.logged(/stopped stamping: the operator erases/).length, 1);
  t.like(await eventually(async () => (await r.lease()).kinds.find(({ stamp }) => stamp.stopped)), {
    stamp: { erased: 6 },
  });
});

test("in an atomic list the stamp is appended, and Ready is untouched even by a racing write", async (t) => {
  const r = await rig(t, withConditions);
  await r.set(A);
  await r.setStatus({ conditions: [{ ...READY, status: "False" }] });
  r.proxy.fault({
    when: ({ method }) => method === "PATCH",
    times: 1,
    action: () => r.setStatus({ conditions: [READY] }),
  });
  const { hash } = await r.apply(A);
  await r.stamped(1);
  const [ready, stamp, ...rest] = (await r.get()).status.conditions;
  t.deepEqual([ready, ...rest], [READY]);
  t.like(stamp, { type: "LastApplied", status: "True", message: hash, reason: "Reported" });
});

test("an atomic list that its operator applies server-side is left alone", async (t) => {
  const r = await rig(t, withConditions);
  const { apiVersion, kind } = await r.set(A);
  const options = { type: "apply", subresource: "status", fieldManager: "the-operator" };
  await r.cluster.client.patch(
    r.type,
    { namespace: r.namespace, name: "w" },
    { apiVersion, kind, status: { conditions: [READY] } },
    options,
  );
  await r.apply(A);
  await eventually(() => r.logged(/the-operator applies status.conditions as one atomic list/).length === 1);
  t.deepEqual((await r.get()).status.conditions, [READY]);
});

test("kubectl wait passes only once the current spec is applied", async (t) => {
  const r = await rig(t, withConditions);
  const wait = async (timeout) =>
    (
      await r.cluster.kubectl(
        ["wait", "--for=condition=LastApplied", `${r.resource}/w`, "-n", r.namespace, `--timeout=${timeout}`],
        { reject: false },
      )
    ).exitCode;
  await r.apply(A);
  t.is(await wait("60s"), 0);
  await r.apply(B, "failed");
  t.is(await wait("3s"), 1);
  await r.finish(await r.begin());
  t.is(await wait("60s"), 0);
});

const narrowPreferred = [{}, { name: "v2", storage: false, spec: object({ name: TEXT }) }];
for (const version of ["", ".v2"]) {
  test(`tracking widgets${version}, the stamp goes through the storage version and no field is lost`, async (t) => {
    const r = await rig(t, { versions: narrowPreferred, start: false });
    await r.start({ rules: { resource: `widgets${version}.${r.group}` } });
    const spec = { name: "a", onlyInV1: "kept" };
    await r.apply(spec);
    await r.stamped(1);
    t.deepEqual((await r.get()).spec, spec);
    t.true(
      r.proxy.requests.filter(({ method }) => method === "PATCH").every(({ path }) => path.includes("/v1/")),
    );
  });
}

test("when the storage version is not served, nothing is stamped", async (t) => {
  const r = await rig(t, { versions: [{ storage: false }, { name: "v0", served: false }] });
  await r.apply(A);
  await r.settle();
  t.is(stamps(r), 0);
  t.is(r.logged(/not stamping: the storage version/).length, 1);
});

test("without a status subresource nothing is written, for a stamp or for a status write", async (t) => {
  const r = await rig(t, { versions: [{ subresources: {} }] });
  await r.apply(A);
  await r.settle();
  t.is((await r.get()).metadata.generation, 1);
  t.is((await r.patch({ status: { phase: "Ready" } })).metadata.generation, 2);
  t.is((await r.begin()).action, "none");
  await r.settle();
  t.deepEqual(r.writes(), ["record", "record"]);
});

test("an operator that writes the stamp itself saves the sidecar that write", async (t) => {
  const r = await rig(t);
  // However slow this test is, the operator's write comes first.
  let written = false;
  r.proxy.fault({ when: ({ method }) => method === "PATCH", action: () => eventually(() => written) });
  const { stamp } = await r.finish(await r.sidecar.begin(await r.set(A)));
  await r.setStatus({ lastApplied: stamp });
  written = true;
  await r.settle();
  t.deepEqual(r.writes(), ["record", "record"]);
});

test("a stamp that validation rejects is tried once, and the log shows no value", async (t) => {
  const r = await rig(t, {
    versions: [{ status: { ...OPEN, properties: { phase: TEXT }, required: ["phase"] } }],
  });
  await r.apply(A);
  await eventually(() => r.logged(/rejected the stamp/).length > 0);
  await r.settle();
  t.like(r.logged(/rejected the stamp/), { length: 1, 0: { fields: ["status.phase"] } });
});

const RELEASED_FIELDS = object({ hash: TEXT, generation: { type: "integer" }, evidence: TEXT });
const withReleasedFields = { versions: [{ status: object({ lastApplied: RELEASED_FIELDS }) }] };
const NOTE = "example.com/note";
const stampOf = async (r) => readStamp(await r.get());

for (const [place, crd] of Object.entries({ field: {}, condition: withConditions })) {
  test(`an object that is written before each of our writes still gets its stamp as a ${place}`, async (t) => {
    const r = await rig(t, crd);
    let n = 0;
    const write = () => r.patch({ metadata: { labels: { n: `${++n}` } } });
    r.proxy.fault({ when: ({ method }) => method === "PATCH", action: write });
    await r.apply(A);
    await r.stamped(1);
    await r.setStatus({
      ...(await r.get()).status,
      conditions: [...((await r.get()).status.conditions ?? []), READY],
    });
    await r.apply(B);
    await r.stamped(2);
    const types = (await r.get()).status.conditions.map(({ type }) => type);
    t.deepEqual(types, place === "field" ? ["Ready"] : ["Ready", "LastApplied"]);
  });
}

for (const [where, crd, lease] of [
  ["a field, and reads the Lease", {}, true],
  ["a condition, and no Lease", withConditions, false],
  ["the released three fields, and no Lease", withReleasedFields, false],
]) {
  test(`open and failed work on inputs or an annotation is no success to a tenant who has ${where}`, async (t) => {
    const r = await rig(t, { ...crd, rules: { annotations: [NOTE] } });
    const tenant = await r.tenant("tenant", { lease });
    const wait = async (...flags) => (await tenant("wait", `${r.resource}/w`, ...flags)).exitCode;
    await r.apply(A);
    await r.stamped(1);

    // For the first seconds the stamp still shows a success.
    const plan = await r.sidecar.begin(await r.get(), { secret: "2" });
    t.is(await wait("--timeout=0"), 6);

    await r.finish(plan);
    await eventually(async () => !(await stampOf(r)).state);
    await r.finish(
      await r.sidecar.begin(await r.patch({ metadata: { annotations: { [NOTE]: "1" } } })),
      "failed",
    );
    await eventually(async () => (await stampOf(r)).state === "Failed");
    t.is(await wait("--timeout=0"), 3);
    await r.finish(await r.begin());
    t.is(await wait("--timeout=60s"), 0);
  });
}

for (const [place, crd, lease] of [
  ["field", {}, false],
  ["condition", withConditions, true],
]) {
  test(`a tenant's trigger --wait gets the failure, and the success, from the stamp's ${place}`, async (t) => {
    const r = await rig(t, crd);
    const tenant = await r.tenant("tenant", { lease });
    await r.apply(A);
    await r.stamped(1);
    for (const [outcome, exitCode] of [
      ["failed", 3],
      ["succeeded", 0],
    ]) {
      const token = async () => JSON.stringify((await r.get()).metadata.annotations);
      const before = await token();
      const running = tenant("trigger", `${r.resource}/w`, "--wait");
      await eventually(async () => (await token()) !== before);
      // Work that failed is resumed under its old token, so the new one takes a second run.
      if (outcome === "succeeded") await r.finish(await r.begin());
      await r.finish(await r.begin(), outcome);
      t.is((await running).exitCode, exitCode);
    }
  });
}

test("a status type that drops the new parts erases nothing, and cannot turn a failure into a success", async (t) => {
  const r = await rig(t);
  const dropNewParts = async () => {
    const { hash, generation, evidence } = (await r.get()).status.lastApplied;
    await r.setStatus({ lastApplied: { hash, generation, evidence } });
    await r.settle();
  };
  await r.apply(A);
  await r.stamped(1);
  await dropNewParts();
  await r.finish(await r.sidecar.begin(await r.get(), { secret: "2" }), "failed");
  await eventually(async () => (await stampOf(r)).state);
  await dropNewParts();
  t.like(await stampOf(r), { state: "Failed" });
  await r.apply(B, "failed");
  await eventually(async () => (await stampOf(r)).observedGeneration === 2);
  await dropNewParts();
  t.deepEqual([stamps(r), await r.sidecar.metric("stamps_erased_total")], [3, 0]);
});

test("the stamp tells which fields wait, and running work on an edit costs no write that could conflict", async (t) => {
  const r = await rig(t, { rules: { redact: ["spec.pin"] } });
  await r.apply({ name: "a", tier: "hot", pin: "1" });
  t.deepEqual(Object.keys((await r.stamped(1)).fields), ["name", "tier"]);
  const plan = await r.sidecar.begin(await r.set({ name: "a", size: 1 }));
  await r.settle();
  t.is(stamps(r), 1);
  t.deepEqual(waitingFields(await r.get(), await stampOf(r)), ["size", "tier"]);
  await r.finish(plan);
  t.deepEqual(Object.keys((await r.stamped(2)).fields), ["name", "size"]);
});

test("a success that the operator writes over a failure is corrected each time", async (t) => {
  const r = await rig(t);
  const { stamp } = await r.finish(await r.sidecar.begin(await r.set(A)));
  await r.finish(await r.sidecar.begin(await r.get(), { secret: "2" }), "failed");
  for (let round = 0; round < 3; round++) {
    await r.setStatus({ lastApplied: stamp });
    t.is(await eventually(async () => (await stampOf(r)).state), "Failed");
  }
});

test("an object restored with an edit waiting is not applied, though its status names its generation", async (t) => {
  const r = await rig(t);
  await r.set(A);
  await r.setStatus({ conditions: [READY] });
  await r.stamped(1);
  const { status } = await r.get();
  for (const [name, spec] of Object.entries({ edited: B, same: A })) {
    await r.create({ spec }, name);
    await r.setStatus(status, name);
  }
  await r.settle();
  t.is(await r.stored("edited"), undefined);
  const { stdout } = await r.plugin("status", r.resource);
  t.regex(stdout, /edited +Unknown.*as by a restore/);
  t.regex(stdout, /same +Applied/);
});
