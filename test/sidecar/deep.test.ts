// Whoever may create one object can make it nest thousands of levels deep.
import test from "ava";
import { parseJson } from "../../lib/diff/json.ts";
import { eventually } from "../harness/eventually.ts";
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
