import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import test from "ava";
import type { Rig } from "./rig.ts";

const CONFIG_MAPS = { group: "", version: "v1", kind: "ConfigMap", plural: "configmaps", namespaced: true };

/** What a Bucket operator that calls `begin` and `finish` itself must do, in whatever language. */
export function testBucketOperator(rig: Rig): void {
  const { cluster, namespace } = rig;
  const published = async (name) =>
    (await cluster.client.get(CONFIG_MAPS, { namespace, name: `${name}-bucket` }))?.data;
  const status = (name) => rig.status(name);
  const reaches = (name, state) => rig.until(async () => (await status(name)).state === state);
  const plant = (name, owner) => {
    mkdirSync(join(rig.cloud, name), { recursive: true });
    writeFileSync(join(rig.cloud, name, "owner"), owner);
  };
  const remove = (name) => rig.remove(name);

  test.serial("a new Bucket is made, stamped as reported, and removed with its object", async (t) => {
    await rig.apply("new", { name: "new", retentionDays: 9007199254740993n, users: [{ name: "ann" }] });
    t.is(rig.read("new/storage"), "standard 9007199254740993\n");
    t.is(rig.read("new/access"), "ann reader\n");
    const { hash } = await status("new");
    t.like((await rig.get("new")).status.lastApplied, { hash, generation: 1, evidence: "reported" });
    await remove("new");
    t.deepEqual(rig.buckets("new"), []);
  });

  test.serial("an edit runs only its group's step, and an ignored one only the cheap part", async (t) => {
    await rig.apply("gated", { name: "gated" });
    const storageCalls = rig.calls("storage gated");
    const spec = { name: "gated", users: [{ name: "bob", role: "writer" }] };
    await rig.apply("gated", spec);
    t.is(rig.read("gated/access"), "bob writer\n");
    t.is(rig.calls("storage gated"), storageCalls);

    const calls = rig.calls();
    await rig.apply("gated", { ...spec, description: "words" });
    t.deepEqual(await published("gated"), { bucket: "gated", description: "words" });
    t.is(rig.calls(), calls);
  });

  test.serial("renames made while the operator and the sidecar were down are cleaned up", async (t) => {
    await rig.apply("renamed", { name: "renamed-a" });
    await rig.stop();
    await rig.set("renamed", { name: "renamed-b" });
    await rig.set("renamed", { name: "renamed-c" });
    await rig.startSidecar();
    await rig.startOperator();
    await rig.applied("renamed");
    t.deepEqual(rig.buckets("renamed"), ["renamed-c"]);
    t.is(rig.calls("create renamed-b"), 0);
  });

  test.serial("an edit that failed halfway is repaired when it is reverted", async (t) => {
    const a = { name: "undone", users: [{ name: "ann" }] };
    await rig.apply("undone", a);
    await rig.set("undone", { ...a, tier: "platinum", name: "undone-tmp" });
    await reaches("undone", "Failed");
    t.deepEqual(rig.buckets("undone"), ["undone", "undone-tmp"]);
    writeFileSync(join(rig.cloud, "undone/storage"), "half changed");

    await rig.apply("undone", a);
    t.deepEqual(rig.buckets("undone"), ["undone"]);
    t.is(rig.read("undone/storage"), "standard 0\n");
  });

  test.serial("someone else's bucket is never changed or cleaned up", async (t) => {
    plant("theirs", "other/owner");
    await rig.apply("grab", { name: "grab" });
    for (const ending of [() => rig.apply("grab", { name: "grab" }), () => remove("grab")]) {
      await rig.set("grab", { name: "theirs" });
      await reaches("grab", "Failed");
      await ending();
      t.deepEqual([rig.read("theirs/owner"), rig.read("theirs/storage")], ["other/owner", ""]);
    }
    t.deepEqual(rig.buckets("grab"), []);
  });

  test.serial("a restored Bucket finds its bucket instead of creating it", async (t) => {
    plant("restored", `${namespace}/restored`);
    await rig.apply("restored", { name: "restored" });
    t.is(rig.calls("create restored"), 0);
    t.is(rig.read("restored/storage"), "standard 0\n");
  });

  test.serial("a rename cut short after the create still gives the new bucket its users", async (t) => {
    const users = [{ name: "ann" }];
    await rig.apply("cut", { name: "cut-a", users });
    plant("cut-b", `${namespace}/cut`);
    await rig.apply("cut", { name: "cut-b", users });
    t.deepEqual([rig.buckets("cut"), rig.read("cut-b/access")], [["cut-b"], "ann reader\n"]);
  });

  test.serial("a replaced pod's unfinished attempt for the current spec removes nothing", async (t) => {
    plant("handed", "other/owner");
    await rig.set("handed", { name: "handed" });
    await reaches("handed", "Failed");
    await rig.stop();
    plant("handed", `${namespace}/handed`);
    await rig.startSidecar();
    await rig.startOperator();
    await rig.applied("handed");
    await reaches("handed", "Applied");
    t.deepEqual([rig.buckets("handed"), rig.calls("remove handed")], [["handed"], 0]);
  });

  test.serial("nothing is done without a plan, and work resumes when the sidecar is back", async (t) => {
    await rig.sidecar.stop();
    const { log } = rig.operator;
    const from = log.length;
    await rig.set("waiting", { name: "waiting" });
    await rig.until(() => log.slice(from).some((line) => /waiting.*no answer from the sidecar/.test(line)));
    t.deepEqual([rig.calls("look waiting"), await published("waiting")], [0, undefined]);
    await rig.startSidecar({ dataDir: rig.sidecar.dataDir });
    await rig.applied("waiting");
    t.deepEqual(rig.buckets("waiting"), ["waiting"]);
  });

  test.serial("a bucket deleted behind the operator's back returns at the next due time", async (t) => {
    await rig.startSidecar({ resyncAfter: "5s", dataDir: rig.sidecar.dataDir });
    await rig.apply("healed", { name: "healed", tier: "archive" });
    rmSync(join(rig.cloud, "healed"), { recursive: true, maxRetries: 5 });
    await rig.until(() => rig.read("healed/storage") === "archive 0\n");
    t.is(rig.calls("create healed"), 2);
    t.true(rig.operator.log.some((line) => /healed.*resync.*due/.test(line)));
  });
}

/** The one rule that the library cannot keep for the author. */
export function testBucketOwnership(rig: Rig): void {
  test.serial("a failed rename to someone else's bucket never changes or removes it", async (t) => {
    await rig.apply("owner", { name: "theirs" });
    await rig.apply("grab", { name: "mine" });
    await rig.set("grab", { name: "theirs", tier: "archive" });
    await rig.until(async () => (await rig.get("grab")).status.conditions[0].reason === "Failed");
    await rig.remove("grab");
    t.deepEqual([rig.buckets(), rig.read("theirs/storage")], [["theirs"], "standard 0\n"]);
    await rig.remove("owner");
  });
}
