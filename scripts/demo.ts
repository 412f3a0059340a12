// `npm run demo [-- --keep]`: a control plane, the sidecar and examples/bucket, driven by the real kubectl.
import { once } from "node:events";
import { join } from "node:path";
import chalk from "chalk";
import { Command } from "commander";
import { field } from "../lib/diff/json.ts";
import { Rig, typescriptOperator } from "../test/examples/rig.ts";
import { kubeAssets } from "../test/harness/assets.ts";
import { startControlPlane } from "../test/harness/control-plane.ts";

const { keep } = new Command("npm run demo --")
  .option("--keep", "leave everything running until Ctrl-C, and say how to explore it")
  .parse()
  .opts<{ keep?: boolean }>();

say("Starting etcd, kube-apiserver, the sidecar and the Bucket operator, whose cloud is a folder.");
const cluster = await startControlPlane();
const rig = new Rig(cluster, "default", typescriptOperator);
try {
  await rig.start();
  await firstApply();
  await waitingEdit();
  await rename();
  await revertedFailure();
  if (keep) await explore();
  else say("Done. To look around in this cluster, run: npm run demo -- --keep");
} finally {
  await rig.stop();
  await cluster.stop();
}

async function firstApply(): Promise<void> {
  say("1. A Bucket is applied, and its status gets the hash of that spec.");
  await kubectl("apply -f examples/bucket/photos.yaml");
  await rig.applied("photos");
  await kubectl("reconcile status bucket/photos");
  await kubectl("get bucket/photos -o jsonpath={.status.lastApplied}");
  showCloud();
}

async function waitingEdit(): Promise<void> {
  say("2. With the operator stopped, an edit waits, and diff shows it against what was applied.");
  await rig.operator?.stop();
  await edit({ name: "photos-v2", retentionDays: 90 });
  await kubectl("reconcile status bucket/photos");
  await kubectl("reconcile diff bucket/photos", 1);
}

async function rename(): Promise<void> {
  say("3. The operator starts again. It never saw the rename, but its plan has the old name to clean up.");
  await rig.startOperator();
  await rig.applied("photos");
  await kubectl("reconcile status bucket/photos");
  showCloud();
}

async function revertedFailure(): Promise<void> {
  say("4. An edit fails halfway, and leaves a stray bucket.");
  await edit({ name: "photos-tmp", tier: "platinum" });
  await rig.until(async () => field(await rig.get("photos"), "status", "observedGeneration") === 3);
  await kubectl("reconcile status bucket/photos");
  showCloud();

  say(
    "5. The edit is reverted. The spec equals the applied one again, yet the plan lists the failed attempt.",
  );
  await edit({ name: "photos-v2", tier: "standard" });
  await rig.applied("photos");
  await kubectl("reconcile status bucket/photos");
  showCloud();
}

async function explore(): Promise<void> {
  const stopped = Promise.race([once(process, "SIGINT"), once(process, "SIGTERM")]);
  say("Still running. In another terminal:");
  console.log(`
export KUBECONFIG=${quote(cluster.kubeconfig)}
export PATH=${quote(join(cluster.dir, "bin"))}:${quote(await kubeAssets())}:"$PATH"
kubectl edit bucket/photos
kubectl reconcile history bucket/photos
kubectl reconcile watch buckets
ls ${quote(rig.cloud)}

Ctrl-C stops it, and removes everything.`);
  await stopped;
}

function edit(spec: object): Promise<void> {
  return kubectl(`patch bucket/photos --type merge -p ${JSON.stringify({ spec })}`);
}

/** No argument may hold a space. Any exit code but the expected one ends the demo. */
async function kubectl(command: string, expectedCode = 0): Promise<void> {
  const args = command.split(" ");
  console.log(chalk.cyan(`\n$ kubectl ${args.map(quote).join(" ")}`));
  const { stdout, stderr, exitCode } = await cluster.kubectl(args, { reject: false });
  console.log([stdout, stderr].filter(Boolean).join("\n"));
  if (exitCode !== expectedCode) throw new Error(`kubectl ${command} exited with ${exitCode}`);
}

function showCloud(): void {
  console.log(`\nBuckets in the cloud: ${rig.buckets().join(", ")}`);
}

function say(text: string): void {
  console.log(chalk.bold(`\n${text}`));
}

function quote(word: string): string {
  return /^[\w./=:-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}
