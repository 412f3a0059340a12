import { readdirSync } from "node:fs";
import { delimiter, join } from "node:path";
import test from "ava";
import { execa } from "execa";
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
const java = (classes, namespace, cloud) => [
  ...["java", ...QUICK, "-cp", [classes, libraries].join(delimiter)],
  ...["com.example.bucket.Main", cloud, namespace],
];

const builds = [await maven("clients/java", "install"), await maven("examples/java", "test")];
const cluster = await startControlPlane();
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

testBucketOwnership(rig);
testStepsTable(rig);

test.serial("the operator of the 0.1.0 guide compiles and starts, for the tests that follow", async (t) => {
  await rig.stop();
  const cwd = inRepo("test/interop/java-released");
  await execa("javac", ["-cp", libraries, "-d", releasedClasses, ...readdirSync(cwd)], { cwd });
  await t.notThrowsAsync(released.start());
});

testBucketOperator(released);
