// An operator written by the first release's guide, against today's client and sidecar.
import { readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import test from "ava";
import pLimit from "p-limit";
import { testBucketOperator } from "../examples/contract.ts";
import { BUCKETS, isApplied, Rig, releasedBucket } from "../examples/rig.ts";
import { startControlPlane } from "../harness/control-plane.ts";
import { freePort } from "../harness/daemons.ts";
import { build } from "./go.ts";

const cluster = await startControlPlane();
const program = await build("test/interop/go-released", ".", cluster.dir);
const launch = (cloud, namespace) => [
  program,
  "--cloud",
  cloud,
  "--namespace",
  namespace,
  "--operation-time=0",
];
const rig = await new Rig(
  cluster,
  "go",
  releasedBucket((...args) => [...launch(...args), "--leader-elect"]),
).start();
test.after.always(async () => {
  await rig.stop();
  await cluster.stop();
});

/** Without leader election, so that a killed operator's Lease need not run out. */
async function ownRig(t, namespace, address?: string): Promise<Rig> {
  const own = new Rig(cluster, namespace, releasedBucket(launch), address);
  t.teardown(() => own.stop());
  return own.start();
}

const operations = (own) => readdirSync(own.cloud).filter((name) => name.startsWith(".op-"));
const polls = (own, operation) => own.calls(`poll ${operation.slice(1)}`);

/** Leaves the operator polling an operation that ends only by `end`. */
async function startOperation(own, name, spec) {
  await own.startOperator("--operation-time=1h");
  await own.set(name, spec);
  // It is polled only once its id has come back from the sidecar.
  const operation = await own.until(() => operations(own).find((found) => polls(own, found) > 0));
  const ended = { ...JSON.parse(own.read(operation)), endsAt: new Date(0) };
  return {
    end: () => writeFileSync(join(own.cloud, operation), JSON.stringify(ended)),
    async polledAgain() {
      const before = polls(own, operation);
      await own.until(() => polls(own, operation) >= before + 2);
    },
  };
}

testBucketOperator(rig);

test.serial("the operator works as the elected leader", async (t) => {
  const lease = [
    "lease/bucket-operator.demo.example.com",
    "-n",
    "go",
    "-o",
    "jsonpath={.spec.holderIdentity}",
  ];
  t.not((await cluster.kubectl(["get", ...lease])).stdout, "");
  await rig.stop();
});

test.serial("a pending operation is resumed after a crash, and after the pod is replaced", async (t) => {
  const own = await ownRig(t, "resumed");
  const operation = await startOperation(own, "slow", { name: "slow", tier: "archive" });
  for (const dataDir of [own.sidecar.dataDir, undefined]) {
    await Promise.all([own.operator.stop("SIGKILL"), own.sidecar.stop("SIGKILL")]);
    await own.startSidecar({ dataDir });
    await own.startOperator("--operation-time=1h");
    await operation.polledAgain();
  }
  operation.end();
  await own.until(() => own.read("slow/storage") === "archive 0\n");
  await own.until(async () => (await own.get("slow")).status.conditions[0].status === "True");
  t.deepEqual([own.calls("start slow"), own.calls("create slow"), own.calls("remove")], [1, 1, 0]);
});

test.serial("after a revert, the abandoned operation ends before it is undone", async (t) => {
  const own = await ownRig(t, "reverted");
  await own.apply("slow", { name: "slow" });
  const operation = await startOperation(own, "slow", { name: "slow", tier: "archive" });
  await own.set("slow", { name: "slow" });
  await own.startOperator();
  await operation.polledAgain();
  t.false(isApplied(await own.get("slow")));
  operation.end();
  await own.applied("slow");
  t.is(own.read("slow/storage"), "standard 0\n");
  t.is(own.calls("start slow"), 3);
});

test.serial(
  "a restart over 200 applied objects does the cheap part for all, and no costly step",
  async (t) => {
    const own = await ownRig(t, "fleet", `127.0.0.1:${await freePort()}`);
    const names = Array.from({ length: 200 }, (_, index) => `b${index}`);
    await pLimit(8).map(names, (name) => own.set(name, { name }));
    await own.until(
      async () => (await cluster.client.list(BUCKETS, { namespace: "fleet" })).every(isApplied),
      300_000,
    );
    await own.stop();
    const calls = own.calls();
    t.is(own.calls("start"), 200);
    const maps = { method: "DELETE", path: "/api/v1/namespaces/fleet/configmaps" };
    await cluster.client.request(maps);

    await own.startSidecar();
    await own.startOperator();
    await own.until(async () => (await cluster.client.request({ path: maps.path })).items.length === 200);
    // Not the operator's log, which drops a line that comes more than 100 times a second.
    const plans = (action) => own.sidecar.metric("plans_total", { action });
    const idle = await plans("none");
    t.log(`${idle} reconciles and ${own.calls() - calls} calls to the cloud after the restart`);
    t.true(idle >= 200);
    t.deepEqual(await Promise.all(["initial", "update", "resync"].map(plans)), [0, 0, 0]);
    t.is(own.calls() - calls, 0);
  },
);

test.serial("with --track alone, no group is skipped", async (t) => {
  const own = new Rig(cluster, "tracked", { ...releasedBucket(launch), rules: undefined });
  t.teardown(() => own.stop());
  await own.start();
  await own.apply("users", { name: "users", users: [{ name: "ann" }, { name: "bob" }] });
  await own.apply("users", { name: "users", users: [{ name: "ann" }] });
  t.is(own.read("users/access"), "ann reader\n");
});
