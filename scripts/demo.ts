// `npm run demo [-- --keep | --no-story]`: a control plane, the sidecar and examples/bucket, driven by the real kubectl.
import { once } from "node:events";
import { join } from "node:path";
import chalk from "chalk";
import { Command } from "commander";
import { build, type Plugin } from "esbuild";
import { field } from "../lib/json/json.ts";
import { typescriptExample } from "../test/examples/buckets.ts";
import { bucketFile, type Deployment, Rig } from "../test/examples/rig.ts";
import { kubeAssets } from "../test/harness/assets.ts";
import { startControlPlane } from "../test/harness/control-plane.ts";
import { SPLIT_BUNDLE } from "./bundle.ts";

const { keep, story } = new Command("npm run demo --")
  .option("--keep", "leave everything running until Ctrl-C, and say how to explore it")
  .option("--no-story", "like --keep, but start with no Buckets, as the tutorials do")
  .parse()
  .opts<{ keep?: boolean; story: boolean }>();

const STEPS = ["storage", "seed", "access", "password"];
const FLEET_SIZE = 12;
let callsShown = 0;

say("Starting etcd, kube-apiserver, the sidecar and the Bucket operator, whose cloud is a folder.");
const cluster = await startControlPlane();
const rig = new Rig(cluster, "default", typescriptExample());
try {
  await rig.start();
  if (story) await tellStory();
  if (keep || !story) await explore();
  else say("Done. To look around in this cluster, run: npm run demo -- --keep");
} finally {
  await rig.stop();
  await cluster.stop();
}

async function tellStory(): Promise<void> {
  await firstApply();
  await editOneField();
  await rotateSecret();
  await revertedFailure();
  await waitingRename();
  await badRelease();
}

async function firstApply(): Promise<void> {
  say(
    "1. The operator declares its steps. A new Bucket runs them all, and its status gets a hash for each field.",
  );
  console.log(
    `\n${bucketFile("bucket.ts")
      .match(/steps\.(step|ignore|cleanUp)\(.*/g)
      ?.join("\n")}`,
  );
  await kubectl("apply -f examples/bucket/photos.yaml");
  await rig.applied("photos");
  await kubectl("reconcile status bucket/photos");
  await kubectl("get bucket/photos -o jsonpath={.status.lastApplied}");
  showCloud();
}

async function editOneField(): Promise<void> {
  say("2. An edit runs only the step that names its field.");
  await kubectl("create secret generic photos --from-literal password=first");
  await edit({ passwordSecret: "photos" });
  await rig.applied("photos");
  showCloud();
}

async function rotateSecret(): Promise<void> {
  say("3. The Secret is rotated. It is an input of one step, so that step runs, with no edit to the Bucket.");
  const before = rig.read("photos-v1/password");
  await kubectl(`patch secret/photos -p ${JSON.stringify({ stringData: { password: "second" } })}`);
  await rig.until(() => rig.read("photos-v1/password") !== before);
  showCloud();
}

async function revertedFailure(): Promise<void> {
  say("4. An edit fails for good. The operator stops trying, and status names the step.");
  await edit({ tier: "platinum" });
  await rig.until(async () => field(await rig.get("photos"), "status", "observedGeneration") === 3);
  await kubectl("reconcile status bucket/photos");
  showCloud();

  say(
    "5. The edit is reverted. The spec equals the applied one again, yet the step that failed is still owed.",
  );
  await edit({ tier: "standard" });
  await rig.applied("photos");
  await kubectl("reconcile status bucket/photos");
  showCloud();
}

async function waitingRename(): Promise<void> {
  say("6. With the operator stopped, a rename waits, and diff shows it against what was applied.");
  await rig.operator?.stop();
  await edit({ name: "photos-v2" });
  await kubectl("reconcile status bucket/photos");
  await kubectl("reconcile diff bucket/photos", 1);

  say("7. The operator starts again. It never saw the rename, but its clean-up gets the old name.");
  await rig.startOperator();
  await rig.applied("photos");
  await kubectl("reconcile status bucket/photos");
  showCloud();
}

async function badRelease(): Promise<void> {
  say(
    `8. With ${FLEET_SIZE} Buckets, a bad release gives the step "access" a new version that always fails.`,
  );
  const others = Array.from({ length: FLEET_SIZE - 1 }, (_, index) => `team-${index + 1}`);
  await Promise.all(others.map((name) => rig.apply(name, { name })));
  callsShown = rig.calls();
  await release(typescriptExample([await buildBadRelease()]));
  await rig.until(() => rig.calls() > callsShown);
  await kubectl("reconcile wait buckets --rollout", 3);
  await kubectl("reconcile status buckets --problems");
  showReached();

  say("9. The release has stopped by itself. Rolling it back mends those Buckets, and touches no other.");
  await release(typescriptExample(), () => {
    callsShown = rig.calls();
  });
  await kubectl("reconcile wait buckets");
  await kubectl("reconcile status buckets");
  showReached();
}

/** The example, with one step changed as a careless release might change it. */
async function buildBadRelease(): Promise<string> {
  const contents = bucketFile("bucket.ts")
    .replace('.version("2")', '.version("3")')
    .replace("setAccess(spec.name, spec.users)", 'setAccess(spec.name, [{ name: "auditor" }])');
  const outfile = join(cluster.dir, "bad-release.mjs");
  const edited: Plugin = {
    name: "bad-release",
    setup: ({ onLoad }) => onLoad({ filter: /bucket[/\\]bucket\.ts$/ }, () => ({ contents, loader: "ts" })),
  };
  await build({
    ...SPLIT_BUNDLE,
    splitting: false,
    entryPoints: ["examples/bucket/operator.ts"],
    outfile,
    plugins: [edited],
  });
  return outfile;
}

async function release({ command }: Deployment, whileStopped = (): void => {}): Promise<void> {
  await rig.operator?.stop();
  whileStopped();
  rig.example.command = command;
  await rig.startOperator();
}

async function explore(): Promise<void> {
  const stopped = Promise.race([once(process, "SIGINT"), once(process, "SIGTERM")]);
  say("Still running. In another terminal:");
  console.log(`
export KUBECONFIG=${quote(cluster.kubeconfig)}
export PATH=${quote(join(cluster.dir, "bin"))}:${quote(await kubeAssets())}:"$PATH"
${story ? suggestions() : "Then go on with a page of docs/tutorials."}

Ctrl-C stops it, and removes everything.`);
  await stopped;
}

function suggestions(): string {
  return `kubectl edit bucket/photos
kubectl reconcile history bucket/photos
kubectl reconcile watch buckets
ls ${quote(rig.cloud)}`;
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

/** The cloud's calls since they were last shown, each as a verb and a bucket. */
function newCalls(): string[][] {
  const calls = rig.read(".calls").trim().split("\n").slice(callsShown);
  callsShown += calls.length;
  return calls.map((call) => call.split(" "));
}

function showReached(): void {
  const reached = new Set(newCalls().flatMap(([verb, bucket]) => (verb === "access" ? [bucket] : [])));
  console.log(
    `\nThe step ran on ${reached.size} of ${FLEET_SIZE} buckets: ${[...reached].sort().join(", ")}`,
  );
}

function showCloud(): void {
  const ran = newCalls().flatMap(([verb]) => STEPS.filter((step) => step === verb));
  console.log(`\nCostly steps that ran: ${ran.join(", ")}`);
  console.log(`Buckets in the cloud: ${rig.buckets().join(", ")}`);
}

function say(text: string): void {
  console.log(chalk.bold(`\n${text}`));
}

function quote(word: string): string {
  return /^[\w./=:-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}
