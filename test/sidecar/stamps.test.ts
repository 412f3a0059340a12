import test from "ava";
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

test("an erased stamp is restored once, and after repeats the kind gets no more", async (t) => {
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

test("an object that is never quiet still gets its stamp", async (t) => {
  const r = await rig(t);
  await r.apply(A);
  let n = 0;
  const status = await eventually(
    async () => (await r.patch({ metadata: { labels: { n: `${n++}` } } })).status,
  );
  t.is(status.lastApplied.generation, 1);
});
