// What outlasts a change of the sidecar, the CRD or the cluster: an upgrade, a new API version, a restore.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import test from "ava";
import { RECORD_CRD } from "../../lib/api/crd.ts";
import { LEASE_TYPE } from "../../lib/api/lease.ts";
import { RECORD_TYPE, UNTRACKED_LABEL } from "../../lib/api/names.ts";
import { readStamp } from "../../lib/api/stamp.ts";
import { eventually } from "../harness/eventually.ts";
import { rig as namedRig, OPEN, object, rigs, TEXT, widgetCrd } from "./rig.ts";

const rig = rigs(test);
const [A, B] = [{ name: "a" }, { name: "b" }];
const WITH_USERNAME = [{ schema: { openAPIV3Schema: object({ spec: OPEN, status: OPEN, username: TEXT }) } }];
const STEPS = {
  steps: [
    { name: "seed", on: ["spec.name"], resyncAfter: "never" },
    { name: "roles", on: ["spec"] },
  ],
};

/** As a backup tool creates it again. */
const fresh = ({ metadata: { name, namespace, labels, annotations }, ...rest }) => ({
  ...rest,
  metadata: { name, namespace, labels, annotations },
});

test("an edit of a field beside spec is an update", async (t) => {
  const r = await rig(t, { versions: WITH_USERNAME });
  await r.create({ spec: A, username: "ann" });
  await r.finish(await r.begin());
  await r.patch({ username: "bob" });
  await r.settle();
  t.like(await r.begin(), { action: "update", changes: [{ path: "username", old: "ann", new: "bob" }] });
});

test("what release 0.1.0 stored opens with its whole history, loses no edit and causes no work", async (t) => {
  const saved = JSON.parse(
    readFileSync(new URL("../lib/record/format-1/cluster.json", import.meta.url), "utf8"),
  );
  const { cluster } = await rig(t, { start: false });
  const rules = { groups: { storage: ["spec.name"], access: ["spec.users"] }, resyncAfter: "never" };
  const r = await namedRig(t, cluster, "released", { versions: WITH_USERNAME, rules, start: false });
  const { client } = cluster;
  await cluster.apply([RECORD_CRD, { apiVersion: "v1", kind: "Namespace", metadata: { name: "released" } }]);
  await client.create(LEASE_TYPE, fresh(saved.lease));
  for (const [index, stored] of saved.objects.entries()) {
    const { name, generation } = stored.metadata;
    const { metadata } = await r.create({ ...fresh(stored), spec: generation > 1 ? {} : stored.spec }, name);
    for (let n = 2; n <= generation; n++) await r.set(n < generation ? { n } : stored.spec, name);
    await r.setStatus(stored.status, name);
    saved.records[index].spec.subject.uid = metadata.uid;
    await client.create(RECORD_TYPE, fresh(saved.records[index]));
  }
  await r.patch({ username: "bob" }, "edited");
  await r.patch({ username: null }, "removed");
  await r.start();
  await r.settle();

  const actions = {};
  for (const name of ["applied", "kept", "edited", "removed"]) actions[name] = (await r.begin(name)).action;
  t.deepEqual(actions, { applied: "none", kept: "none", edited: "update", removed: "update" });
  t.like(await r.begin("failed"), {
    action: "update",
    previous: { spec: A },
    unfinished: [{ outcome: "failed" }],
  });
  t.deepEqual((await r.stored("applied")).spec, saved.records[0].spec);
  t.like(readStamp(await r.get("applied")), saved.objects[0].status.lastApplied);
  const { since } = JSON.parse(Object.values(saved.lease.metadata.annotations)[0]).kinds[0];
  t.is((await r.lease()).kinds[0].since, since);
  t.like((await r.record("applied")).history, [
    { action: "initial", view: { spec: { name: "a", users: ["ann"] } } },
    { action: "update", changes: [{ path: "spec.name", old: "a", new: "b" }] },
    { action: "update", changes: [{ op: "add", new: "bob" }] },
    { action: "resync", reasons: ["triggered"] },
  ]);

  await r.set(B, "kept");
  t.like(await r.begin("kept"), {
    previous: { username: "ann" },
    changes: { length: 1 },
    groups: ["storage"],
  });
  t.is((await r.sidecar.beginSteps(await r.get("applied"), STEPS)).action, "none");
});

test("a new storage version of the same shape is no work, keeps a waiting edit, and views come in the caller's version", async (t) => {
  const spec = object({ name: TEXT });
  const r = await rig(t, { versions: [{ spec }] });
  await r.set(A, "idle");
  await r.finish(await r.sidecar.beginSteps(await r.get("idle"), STEPS));
  await r.apply(A);
  await r.apply({ name: "c" }, "failed");
  await r.set(B);
  await r.cluster.apply(
    widgetCrd(r.group, {
      versions: [
        { spec, storage: false },
        { name: "v2", spec },
      ],
    }),
  );
  await eventually(() => r.logged(/tracking/).some(({ version }) => version === "v2"));

  for (const version of ["v1", "v2"]) {
    const apiVersion = `${r.group}/${version}`;
    const get = (name) => r.cluster.client.get({ ...r.type, version }, { namespace: r.namespace, name });
    t.is((await r.sidecar.beginSteps(await get("idle"), STEPS)).action, "none");
    t.like(await r.sidecar.begin(await get("w")), {
      action: "update",
      reasons: ["edited", "unfinished"],
      changes: [{ path: "spec.name", old: "a", new: "b" }],
      previousApiVersion: apiVersion,
      unfinished: [{ apiVersion }],
    });
  }
});

test("a restored record waits for its object and passes to it, but a later namesake inherits nothing", async (t) => {
  const r = await rig(t);
  await r.apply(A);
  const [record, waiting] = [await r.stored(), await r.set(B)];
  await r.delete();
  await eventually(async () => !(await r.stored()));
  await r.cluster.client.create(RECORD_TYPE, fresh(record));
  await r.settle();

  await r.create(fresh(waiting));
  const plan = await r.begin();
  t.like(plan, { action: "update", reasons: ["restored", "edited"], previous: { spec: A } });
  await r.finish(plan);
  t.like((await r.record()).history, [{ action: "initial" }, { action: "update" }]);
  await r.delete();
  await r.set(A);
  t.like(await r.begin(), { action: "initial", previous: null });
});

test("a restored object whose status says Ready still gets its record, as inference leaves that alone", async (t) => {
  const r = await rig(t);
  await r.apply(A);
  const record = await r.stored();
  await r.delete();
  await eventually(async () => !(await r.stored()));
  await r.cluster.client.create(RECORD_TYPE, fresh(record));
  // Inference takes objects in turn, so the second one's record shows that the first one's turn has passed.
  for (const name of ["w", "later"]) {
    await r.create({ spec: B }, name);
    await r.setStatus({ observedGeneration: 1, conditions: [{ type: "Ready", status: "True" }] }, name);
  }
  await eventually(async () => (await r.record("later")).applied);
  await r.settle();
  t.deepEqual((await r.stored())?.spec, record.spec);
  t.like(await r.begin(), { reasons: ["restored", "edited"], previous: { spec: A } });
});

test("a new redact rule purges the stored record and the plan, though the work goes on failing", async (t) => {
  const r = await rig(t);
  await r.apply({ code: "first-swordfish" });
  await r.apply({ code: "second-swordfish" }, "failed", { message: "second-swordfish was refused" });
  t.regex(JSON.stringify(await r.stored()), /first-swordfish.*second-swordfish/);
  await r.sidecar.stop();
  await r.start({ rules: { redact: ["spec.code"] } });
  const plan = await r.apply({ code: "third-swordfish" }, "failed");
  t.is(plan.unfinished.length, 1);
  const stored = await r.stored();
  t.is(stored.spec.encoding, "json");
  t.notRegex(JSON.stringify([plan, stored]), /swordfish/);
});

test("the documented restore replaces the records that the operator has made since their loss", async (t) => {
  const r = await rig(t);
  await r.apply(A);
  const records = ["reconcilerecords", "-n", r.operator];
  const file = join(r.cluster.dir, `${r.operator}-records.json`);
  writeFileSync(file, (await r.cluster.kubectl(["get", ...records, "-o", "json"])).stdout);
  await r.cluster.kubectl(["delete", ...records, "--all"]);
  t.like(await r.apply(B), { action: "initial", previous: null });

  await r.sidecar.stop();
  await r.cluster.kubectl(["replace", "--force", "-f", file]);
  await r.start();
  t.like(await r.begin(), { action: "update", previous: { spec: A } });
});

test("the records of a kind that is no longer tracked go after a week, unless it is tracked again", async (t) => {
  const r = await rig(t);
  await r.apply(A);
  const since = async () => (await r.stored()).metadata.labels[UNTRACKED_LABEL];
  const restart = async (resource) => {
    await r.sidecar.stop();
    await r.start({ rules: { resource } });
  };
  await restart("configmaps");
  await eventually(since);
  await restart(r.resource);
  await eventually(async () => !(await since()));
  t.is((await r.begin()).action, "none");

  await restart("configmaps");
  const labels = { [UNTRACKED_LABEL]: String((await eventually(since)) - 8 * 86_400) };
  await r.cluster.client.patch(
    RECORD_TYPE,
    (await r.stored()).metadata,
    { metadata: { labels } },
    { type: "merge" },
  );
  await restart("configmaps");
  await eventually(async () => !(await r.stored()));
});
