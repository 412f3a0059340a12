import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import test from "ava";
import { parse } from "yaml";
import { eventually } from "../harness/eventually.ts";
import { apply, kubectl } from "./kubectl.ts";
import { CLOUD, describeSite, prepareSite } from "./site.ts";

const PATIENCE = { timeoutMs: 180_000 };

test.before(prepareSite);
test.afterEach.always(async (t) => {
  if (!t.passed) t.log(await describeSite());
});

async function deploy({ replicas = 1, operationTime = "1s", hostNetwork = false } = {}): Promise<void> {
  const workload = parse(
    readFileSync("test/pod/operator.yaml", "utf8").replace("time=1s", `time=${operationTime}`),
  );
  workload.spec.replicas = replicas;
  workload.spec.template.spec.hostNetwork = hostNetwork;
  const options =
    "--config examples/bucket/rules.yaml --watch-namespace buckets --image localhost/reconcile-sidecar:test";
  await apply(await kubectl(`reconcile inject -f - ${options}`, JSON.stringify(workload)));
  await rolledOut(replicas);
}

async function rolledOut(replicas: number): Promise<void> {
  await kubectl("rollout status deployment/bucket-operator --timeout 3m");
  await eventually(async () => (await pods()).length === replicas, PATIENCE);
}

const pods = async () => JSON.parse(await kubectl("get pods -o json")).items;
const edit = (spec: object) =>
  kubectl(["patch", "bucket/photos", "--type=merge", "-p", JSON.stringify({ spec })]);
const applied = () => kubectl("reconcile wait bucket/photos --timeout 3m");
const status = async () => JSON.parse(await kubectl("reconcile status bucket/photos -o json")).items[0];
const buckets = (): string[] => readdirSync(CLOUD).filter((name) => !name.startsWith("."));
const calls = (call: string): number =>
  readFileSync(join(CLOUD, ".calls"), "utf8")
    .split("\n")
    .filter((line) => line.startsWith(call)).length;

async function metrics(): Promise<string> {
  const [{ status }] = await pods();
  return (await fetch(`http://${status.podIP}:9877/metrics`)).text();
}

async function restarts(): Promise<number[]> {
  return (await pods()).flatMap(({ status }) =>
    [...status.initContainerStatuses, ...status.containerStatuses].map(({ restartCount }) => restartCount),
  );
}

test.serial(
  "in a restricted namespace the pod becomes Ready, and stays so, while our CRD is missing",
  async (t) => {
    await deploy();
    await apply({
      apiVersion: "demo.example.com/v1",
      kind: "Bucket",
      metadata: { name: "photos" },
      spec: { name: "one" },
    });
    await eventually(async () => /^reconcile_sidecar_problems\S* [1-9]/m.test(await metrics()), PATIENCE);
    await eventually(
      async () => /Reconciler error/.test(await kubectl("logs deployment/bucket-operator -c manager")),
      PATIENCE,
    );
    const [{ status }] = await pods();
    t.is(status.conditions.find(({ type }) => type === "Ready").status, "True");
    t.deepEqual(await restarts(), [0, 0]);
    t.false(existsSync(join(CLOUD, "one")), "nothing is applied without a record");
    const doctor = await t.throwsAsync(kubectl("reconcile doctor"));
    t.regex(doctor.stdout, /kubectl reconcile crds \| kubectl apply -f -/);
  },
);

test.serial("once the CRD is there, the same pod applies the Bucket and stamps it", async (t) => {
  await apply(await kubectl("reconcile crds"));
  await eventually(async () => (await status()).evidence === "reported", PATIENCE);
  await applied();
  t.deepEqual(buckets(), ["one"]);
  const { hash } = await status();
  await kubectl(`wait bucket/photos --for=jsonpath={.status.lastApplied.hash}=${hash} --timeout 3m`);
  t.deepEqual(await restarts(), [0, 0]);
  t.regex(await eventually(() => kubectl("reconcile doctor"), PATIENCE), /has every right/);
});

test.serial("a rename removes the old bucket", async (t) => {
  await edit({ name: "two" });
  await applied();
  t.deepEqual(buckets(), ["two"]);
});

test.serial("a trigger makes the operator do the work again", async (t) => {
  const before = calls("access two");
  await kubectl("reconcile trigger bucket/photos --wait --timeout 3m");
  t.true(calls("access two") > before);
});

test.serial("an edit that waits for an operator at zero replicas leads to that operator", async (t) => {
  await kubectl("scale deployment/bucket-operator --replicas=0");
  await eventually(async () => (await pods()).length === 0, PATIENCE);
  await edit({ name: "idle" });
  const [{ causes, next }] = JSON.parse(await kubectl("reconcile explain bucket/photos -o json")).items;
  t.like(causes, [{ kind: "Deployment", name: "bucket-operator" }]);
  await edit({ name: "two" });
  await kubectl(next.replace(/^kubectl /, ""));
  await rolledOut(1);
  await applied();
});

test.serial("a pod that is deleted mid-attempt loses neither the attempt nor the old spec", async (t) => {
  await deploy({ operationTime: "25s" });
  await edit({ name: "three" });
  // A poll shows that the operation's id has been reported, and handed back.
  const polls = calls("poll");
  await eventually(() => calls("start three") > 0 && calls("poll") > polls, PATIENCE);
  const [{ metadata }] = await pods();
  await kubectl(`delete pod ${metadata.name} --grace-period 1`);
  t.deepEqual(buckets(), ["three", "two"]);
  await applied();
  t.not((await pods())[0].metadata.name, metadata.name);
  t.deepEqual(buckets(), ["three"]);
  t.is(calls("start three"), 1, "the new pod waits for the operation, and starts no other");
});

test.serial("two replicas roll out, and an edit made during a rollout is applied", async (t) => {
  await deploy({ replicas: 2 });
  await kubectl("rollout restart deployment/bucket-operator");
  await edit({ name: "four" });
  await rolledOut(2);
  await applied();
  t.deepEqual(buckets(), ["four"]);
  await edit({ name: "five" });
  await applied();
  t.deepEqual(buckets(), ["five"]);
  t.deepEqual(await restarts(), [0, 0, 0, 0]);
  const held = async ({ status }): Promise<boolean> =>
    /^reconcile_sidecar_lease_held\S* 1/m.test(
      await (await fetch(`http://${status.podIP}:9877/metrics`)).text(),
    );
  await eventually(
    async () => (await Promise.all((await pods()).map(held))).filter(Boolean).length === 1,
    PATIENCE,
  );
});

test.serial(
  "under hostNetwork the operator reaches the sidecar by its socket, and the node cannot",
  async (t) => {
    await kubectl("label namespace buckets pod-security.kubernetes.io/enforce-");
    await deploy({ hostNetwork: true });
    await edit({ name: "six" });
    await applied();
    t.deepEqual(buckets(), ["six"]);
    for (const port of [9876, 9877]) await t.throwsAsync(fetch(`http://127.0.0.1:${port}/healthz`));
  },
);

test.serial("the image has Node, and no shell or package manager", async (t) => {
  const listing = `const walk = (dir) => fs.readdirSync(dir, { withFileTypes: true }).flatMap((entry) =>
    /^\\/(proc|sys|dev)$/.test(dir) ? [] : entry.isDirectory() ? walk(path.join(dir, entry.name)) : entry.name);
    console.log(walk("/").join("\\n"))`;
  const names = (
    await kubectl([..."exec deployment/bucket-operator -c reconcile-sidecar -- node -e".split(" "), listing])
  ).split("\n");
  t.deepEqual(
    new Set(
      names.filter((name) =>
        /^(node|(ba|da)?sh|busybox|npm|npx|yarn|corepack|apt(-get)?|dpkg|apk)$/.test(name),
      ),
    ),
    new Set(["node"]),
  );
});

test.serial(
  "a standalone sidecar shows a real Deployment's bad image, and writes nothing to it",
  async (t) => {
    await kubectl("create namespace watchers");
    await kubectl("label namespace watchers pod-security.kubernetes.io/enforce=restricted");
    const options =
      "--operator web --track deployments --watch-namespace default --image localhost/reconcile-sidecar:test";
    await apply(await kubectl(`reconcile inject --standalone -n watchers ${options}`));
    await kubectl("create deployment web -n default --image localhost/busybox:1");
    await kubectl("rollout status deployment/web -n default --timeout 3m");
    await eventually(
      async () => /web/.test(await kubectl("get reconcilerecords -n watchers -o name")),
      PATIENCE,
    );
    await kubectl("set image deployment/web -n default busybox=localhost/busybox:absent");
    const diff = await t.throwsAsync(kubectl("reconcile diff deployment/web -n default"));
    t.regex(diff.stdout, /busybox:1.*busybox:absent/s);
    t.regex(await eventually(() => kubectl("reconcile doctor --operator web"), PATIENCE), /has every right/);
    t.notRegex(await kubectl("get deployment/web -n default -o jsonpath={.status}"), /lastApplied/i);
  },
);

test.serial("undo repairs that Deployment, and history shows the revert", async (t) => {
  const history = () => kubectl("reconcile history deployment/web -n default");
  await eventually(async () => /busybox:absent/.test(await history()), PATIENCE);
  const printed = await kubectl("reconcile undo deployment/web -n default --wait --timeout 3m");
  t.regex(printed, /busybox:absent.*busybox:1.*rolled back to generation 1\n.*applied/s);
  const image = "jsonpath={.spec.template.spec.containers[0].image}";
  t.is(await kubectl(`get deployment/web -n default -o ${image}`), "localhost/busybox:1");
  await kubectl("rollout status deployment/web -n default --timeout 3m");
  await eventually(async () => /reverts generation 2/.test(await history()), PATIENCE);
});
