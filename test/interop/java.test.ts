import { createHash } from "node:crypto";
import { readdirSync, rmSync } from "node:fs";
import { delimiter, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import test from "ava";
import { execa } from "execa";
import { testContract } from "../contract/driver.ts";
import { bucketExample } from "../examples/buckets.ts";
import { testBucketOperator, testBucketOwnership } from "../examples/contract.ts";
import { inRepo, Rig, releasedBucket } from "../examples/rig.ts";
import { testStepsTable } from "../examples/table.ts";
import { startControlPlane } from "../harness/control-plane.ts";

// The tests start many JVMs, so a quick start matters more than peak speed.
const QUICK = ["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"];
const maven = (folder, goal) =>
  execa("mvn", ["--batch-mode", `-DargLine=${QUICK.join(" ")}`, goal], {
    cwd: inRepo(folder),
    env: { MAVEN_OPTS: QUICK.join(" ") },
  });
const libraries = inRepo("examples/java/target/dependency/*");
const jvm = (classes) => ["java", ...QUICK, "-cp", [classes, libraries].join(delimiter)];
const java = (classes, namespace, cloud) => [...jvm(classes), "com.example.bucket.Main", cloud, namespace];

// A jar of an earlier version would stay there, and be on the class path too.
rmSync(inRepo("examples/java/target/dependency"), { recursive: true, force: true });
const builds = [await maven("clients/java", "install"), await maven("examples/java", "test")];
const cluster = await startControlPlane();
const puppetClasses = join(cluster.dir, "puppet");
await execa("javac", ["-cp", libraries, "-d", puppetClasses, inRepo("test/contract/java/Puppet.java")]);
const example = bucketExample((...where) => java(inRepo("examples/java/target/classes"), ...where));
const rig = await new Rig(cluster, "java", example).start();
const releasedClasses = join(cluster.dir, "released");
const released = new Rig(
  cluster,
  "released",
  releasedBucket((cloud, namespace) => java(releasedClasses, namespace, cloud)),
);
test.after.always(async () => {
  await Promise.all([rig.stop(), released.stop()]);
  await cluster.stop();
});

test.serial("the library's unit tests pass, and so does the example's with the fake", (t) => {
  for (const { stdout } of builds) t.regex(stdout, /Tests run: [1-9]\d*, Failures: 0, Errors: 0, Skipped: 0/);
});

testContract(cluster, {
  command: [...jvm(puppetClasses), "Puppet"],
  requiredStatus: true,
  releasedHash(uid, generation, secret) {
    // Java's UUID.nameUUIDFromBytes.
    const bytes = createHash("md5")
      .update(JSON.stringify([uid, generation, null, `{secret=${secret}}`]))
      .digest();
    bytes[6] = (bytes[6] & 0x0f) | 0x30;
    bytes[8] = (bytes[8] & 0x3f) | 0x80;
    return bytes.toString("hex").replace(/(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-");
  },
});
testBucketOwnership(rig);
testStepsTable(rig);

test.serial("the operator of the 0.1.0 guide compiles and starts, for the tests that follow", async (t) => {
  await rig.stop();
  const cwd = inRepo("test/interop/java-released");
  await execa("javac", ["-cp", libraries, "-d", releasedClasses, ...readdirSync(cwd)], { cwd });
  await t.notThrowsAsync(released.start());
});

test.serial("a tracked annotation causes one reconcile, and an untracked one none", async (t) => {
  const plans = () => released.log.flatMap((line) => /released\/annotated: (.*)/.exec(line)?.[1] ?? []);
  // No write for longer than the sidecar's stamp delay and the operator's first retry together.
  const quiet = () =>
    released.until(async () => {
      const before = await released.get("annotated");
      await sleep(4000);
      const after = await released.get("annotated");
      return before.metadata.resourceVersion === after.metadata.resourceVersion && after;
    });
  const spec = { name: "annotated" };
  await released.apply("annotated", spec);
  const { hash } = (await quiet()).status.lastApplied;
  const from = plans().length;
  // The announcement may outrun the SDK's cache. That pass does nothing but ask again.
  const passes = () =>
    plans()
      .slice(from)
      .filter((plan) => !plan.startsWith("stale"));

  const tracked = { "demo.example.com/team": "blue" };
  await released.set("annotated", spec, tracked);
  await released.until(async () => (await released.get("annotated")).status.lastApplied.hash !== hash);
  t.is((await quiet()).metadata.generation, 1);
  t.deepEqual(passes(), ["update [edited]"]);

  await released.set("annotated", spec, { ...tracked, untracked: "1" });
  await quiet();
  t.deepEqual(passes(), ["update [edited]"]);
  await released.remove("annotated");
});

testBucketOperator(released);
