// Nothing that the API server accepts may take the sidecar past the memory limit that `inject` gives it.
import test from "ava";
import { eventually } from "../harness/eventually.ts";
import { startSidecar } from "../harness/sidecar.ts";
import { object, rigs, widgetCrd } from "../sidecar/rig.ts";
import { cpuOf, peakOf } from "./memory.ts";

const rig = rigs(test);
const LIMIT_MIB = 192;
const list = (length, item) => Array.from({ length }, (_, index) => item(index));

function assertWithinLimit(t, { pid, crash }) {
  t.log(`peak memory was ${Math.round(peakOf(pid))} MiB, and CPU time ${cpuOf(pid)} s`);
  t.is(crash(), undefined);
  t.true(peakOf(pid) < LIMIT_MIB);
}

for (const [content, specOf] of Object.entries({
  "a 30 KB key over 10,000 numbers": (n) => ({ ["k".repeat(30_000)]: list(10_000, () => n) }),
  "150,000 numbers": (n) => ({ items: list(150_000, (index) => index * 3 + n) }),
  "60,000 small objects": (n) => ({ items: list(60_000, (index) => ({ a: index + n })) }),
  "the most empty objects that are allowed": (n) => ({ items: list(83_000, () => (n % 2 ? {} : [])) }),
})) {
  test.serial(`edits of ${content}, and a restart, stay within the limit`, async (t) => {
    const r = await rig(t);
    const begin = async (n) => {
      const { apiVersion, kind, metadata } = await r.set(specOf(n));
      await r.settle();
      return r.sidecar.begin({ apiVersion, kind, metadata: { ...metadata, managedFields: undefined } });
    };
    await r.finish(await begin(1));
    await r.finish(await begin(2), "failed");
    await r.finish(await begin(3));
    await r.set(specOf(4));
    await r.settle();
    assertWithinLimit(t, r.sidecar);
    await r.sidecar.stop();
    await r.start();
    await r.settle();
    assertWithinLimit(t, r.sidecar);
  });
}

test.serial("a spec with too many values is refused alone, and can still be deleted", async (t) => {
  const r = await rig(t);
  const begin = async () => {
    const { apiVersion, kind, metadata } = await r.get();
    return r.sidecar.begin({ apiVersion, kind, metadata });
  };
  await r.create({
    metadata: { finalizers: ["example.com/held"] },
    spec: { items: list(500_000, () => ({})) },
  });
  await t.throwsAsync(begin(), { code: "record-too-large", message: /more than 250000 values/ });
  await r.applyNew("other");
  await r.stamped(1, "other");
  await r.delete();
  t.is((await begin()).action, "delete");
  assertWithinLimit(t, r.sidecar);
});

test.serial("a status with too many values, written over and over, stays within the limit", async (t) => {
  const r = await rig(t);
  await r.apply({ name: "a" });
  for (let n = 0; n < 4; n++) await r.setStatus({ items: list(480_000 + n, () => ({})) });
  await r.stamped(1);
  await r.settle();
  assertWithinLimit(t, r.sidecar);
});

test.serial("fifty kinds of one group, with 290 KB schemas, stay within the limit", async (t) => {
  const { cluster, group, operator } = await rig(t, { start: false });
  const leaves = () =>
    list(40, (index) => [`leaf${index}`, { type: "string", description: "d".repeat(100) }]);
  const spec = object(
    Object.fromEntries(list(50, (index) => [`part${index}`, object(Object.fromEntries(leaves()))])),
  );
  const crds = list(50, (index) => {
    const crd = widgetCrd(group, { versions: [{ spec }] });
    crd.metadata.name = `kind${index}s.${group}`;
    crd.spec.names = { kind: `Kind${index}`, plural: `kind${index}s` };
    return crd;
  });
  await cluster.apply(crds);
  const sidecar = await startSidecar(cluster, { operator, track: crds.map(({ metadata }) => metadata.name) });
  t.teardown(() => sidecar.stop());
  await eventually(() => sidecar.metric("lease_held"));
  assertWithinLimit(t, sidecar);
});

test.serial("with 200 ms of latency, stamps are written many at a time", async (t) => {
  const r = await rig(t);
  let [open, most] = [0, 0];
  const delay = async () => {
    most = Math.max(most, ++open);
    await new Promise((resolve) => setTimeout(resolve, 200));
    open--;
  };
  r.proxy.fault({ when: ({ method }) => method === "PATCH", action: delay });
  const names = list(40, (index) => `w${index}`);
  await Promise.all(names.map((name) => r.applyNew(name)));
  for (const name of names) await r.stamped(1, name);
  t.log(`${most} stamps were under way at once`);
  t.true(most > 4);
});
