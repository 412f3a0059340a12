import test from "ava";
import { assess } from "../../../lib/status/assess.ts";
import { needsAttention } from "../../../lib/status/attention.ts";
import { OwnerTree } from "../../../lib/status/owner-tree.ts";
import { type ControlPlane, startControlPlane } from "../../harness/control-plane.ts";
import { widgetCrd } from "../../sidecar/rig.ts";
import { running } from "../running.ts";
import { BUCKET_CRD, stage } from "../screens/stage.ts";

let cluster: ControlPlane;
test.before(async () => {
  cluster = await startControlPlane();
  await cluster.apply(BUCKET_CRD);
  await cluster.apply(widgetCrd("plain.example.com", { versions: [{ subresources: {} }] }));
});
test.after.always(() => cluster?.stop());

const TEMPLATE = {
  metadata: { labels: { app: "web" } },
  spec: { containers: [{ name: "web", image: "web" }] },
};
const WORKLOAD = { replicas: 1, selector: { matchLabels: { app: "web" } }, template: TEMPLATE };
const ROLLED_OUT = { observedGeneration: 1, replicas: 1, readyReplicas: 1, availableReplicas: 1 };
const RUNNING = { phase: "Running", conditions: [{ type: "Ready", status: "True" }], containerStatuses: [] };
const CRASHING = {
  phase: "Running",
  conditions: [{ type: "Ready", status: "False", reason: "ContainersNotReady" }],
  containerStatuses: [
    {
      name: "web",
      image: "web",
      imageID: "",
      ready: false,
      restartCount: 5,
      state: { waiting: { reason: "CrashLoopBackOff" } },
    },
  ],
};
const rows = (stdout) => stdout.split("\n").map((line) => line.split(/ {2,}/).slice(0, 3).join(" | "));

/** No controller runs, so the test writes each status itself. */
function inNamespace(namespace) {
  const setStatus = async ({ apiVersion, kind, metadata }, status) =>
    cluster.client.patch(
      await cluster.discovery.forKind(apiVersion, kind),
      metadata,
      { status },
      { type: "merge", subresource: "status" },
    );
  async function make(apiVersion, kind, name, spec, status?, owner?) {
    const { name: ownerName, uid } = owner?.metadata ?? {};
    const ownerReferences = owner && [
      { apiVersion: owner.apiVersion, kind: owner.kind, name: ownerName, uid, controller: true },
    ];
    const type = await cluster.discovery.forKind(apiVersion, kind);
    const made = await cluster.client.create(type, {
      apiVersion,
      kind,
      metadata: { name, namespace, ownerReferences, labels: owner && TEMPLATE.metadata.labels },
      spec,
    });
    return status ? setStatus(made, status) : made;
  }
  return { make, setStatus };
}

/** A Bucket that is Ready and owns a running pod, by way of a Deployment and a ReplicaSet. */
async function ownedPod(t, namespace) {
  const s = await stage(t, cluster, namespace);
  const { make, setStatus } = inNamespace(namespace);
  await s.create("photos", { name: "photos" });
  const bucket = await s.setReady("photos");
  const deployment = await make(
    "apps/v1",
    "Deployment",
    "web",
    WORKLOAD,
    { ...ROLLED_OUT, updatedReplicas: 1 },
    bucket,
  );
  const replicaSet = await make("apps/v1", "ReplicaSet", "web-1", WORKLOAD, ROLLED_OUT, deployment);
  const pod = await make("v1", "Pod", "web-1-a", TEMPLATE.spec, RUNNING, replicaSet);
  return { s, make, setStatus, pod };
}

test("with no argument, status covers all that is reconciled, and an owner's row stands for its children", async (t) => {
  const { s, make, setStatus, pod } = await ownedPod(t, "folded");
  await make("v1", "Pod", "alone", TEMPLATE.spec, RUNNING);
  await make("v1", "Service", "web", { ports: [{ port: 80 }] });
  await make("plain.example.com/v1", "Widget", "only-data", { a: 1 });
  t.deepEqual(rows((await s.run("status --no-headers")).stdout).sort(), [
    "bucket/photos | Applied (inferred) | Healthy",
    "pod/alone | Applied (inferred) | Healthy",
  ]);
  t.like(await s.run("status --problems"), { exitCode: 0, stdout: "", stderr: "No problems in 2 objects." });

  await setStatus(pod, CRASHING);
  const { items } = JSON.parse((await s.run("status --problems -o json")).stdout);
  t.like(items, [{ kind: "Bucket", state: "Applied", health: "Degraded" }]);
  t.is(items.length, 1);
  t.regex(items[0].why, /^pod\/web-1-a: .*CrashLoopBackOff/);
  t.regex((await s.run("status -A --problems")).stdout, /^folded +bucket\/photos +Applied/m);
});

test("status says in one line what it could not read, and shows the rest", async (t) => {
  const { s } = await ownedPod(t, "tenant");
  const env = { KUBECONFIG: await cluster.viewerKubeconfig() };
  const { exitCode, stdout, stderr } = await s.run("status --no-headers", { env });
  t.deepEqual([exitCode, ...rows(stdout)], [0, "deployment/web | Applied (inferred) | Healthy"]);
  t.regex(stderr, /^Could not read .*buckets.demo.example.com.* \(forbidden\)\.$/);
});

test("watch --problems shows an owner when a child breaks, and once more when it has healed", async (t) => {
  const { s, setStatus, pod } = await ownedPod(t, "watched");
  const command = running(s.run("watch --problems"));
  t.teardown(command.stop);
  await command.says(/No problems yet/);
  await setStatus(pod, CRASHING);
  await command.says(/bucket\/photos .* Degraded .*pod\/web-1-a/);
  await setStatus(pod, RUNNING);
  await command.says(/bucket\/photos .* Healthy/);
  t.is(command.printed.stdout.trim().split("\n").length, 2);
});

test("wait passes a whole release, and sees a Job finish that is deleted at once", async (t) => {
  const s = await stage(t, cluster, "release");
  const { make, setStatus } = inNamespace("release");
  const jobSpec = { template: { spec: { ...TEMPLATE.spec, restartPolicy: "Never" } } };
  const objects = [
    await make("v1", "ConfigMap", "settings"),
    await make("v1", "Service", "web", { ports: [{ port: 80 }] }),
    await make("batch/v1", "Job", "migrate", jobSpec),
  ];
  const input = objects.map((each) => JSON.stringify(each)).join("\n");
  const command = running(s.run("wait -f -", { input }));
  await command.says(/job\/migrate: /);
  const time = "2026-01-01T00:00:00Z";
  const ended = (...types) =>
    types.map((type) => ({
      type,
      status: "True",
      reason: "Ended",
      lastTransitionTime: new Date().toISOString(),
    }));
  await setStatus(objects[2], {
    startTime: time,
    completionTime: time,
    succeeded: 1,
    conditions: ended("SuccessCriteriaMet", "Complete"),
  });
  await cluster.kubectl(["delete", "job", "migrate", "-n", "release"]);
  const { exitCode, stdout } = await command.done;
  t.is(exitCode, 0);
  t.regex(stdout, /^configmap\/settings .*nothing reconciles it$/m);
  t.regex(stdout, /^job\/migrate applied/m);

  await setStatus(await make("batch/v1", "Job", "broken", jobSpec), {
    startTime: time,
    failed: 1,
    conditions: ended("FailureTarget", "Failed"),
  });
  t.is((await s.run("wait job/broken --timeout 1h")).exitCode, 3);
});

test("a preview shows the diff for a new namespace, and for a change that the server would refuse", async (t) => {
  const { s } = await ownedPod(t, "previewed");
  const manifest = (namespace, spec) =>
    JSON.stringify({ apiVersion: "apps/v1", kind: "Deployment", metadata: { name: "web", namespace }, spec });
  const fresh = await cluster.kubectl(["reconcile", "diff", "--preview", "-f", "-"], {
    input: manifest("not-yet", WORKLOAD),
    reject: false,
  });
  t.is(fresh.exitCode, 1);
  t.regex(fresh.stdout, /\+ spec.replicas +1.*The namespace not-yet does not exist yet/s);

  const labels = { app: "shop" };
  const relabelled = {
    ...WORKLOAD,
    selector: { matchLabels: labels },
    template: { ...TEMPLATE, metadata: { labels } },
  };
  const refused = await s.run("diff --preview -f - -o json", { input: manifest("previewed", relabelled) });
  t.is(refused.exitCode, 2);
  t.regex(refused.stderr, /immutable/);
  t.deepEqual(
    JSON.parse(refused.stdout).items[0].changes.map(({ path }) => path),
    ["spec.selector.matchLabels.app", "spec.template.metadata.labels.app"],
  );
});

test("a workload that is named shows its crashing pod too, and a CronJob its stuck Job", async (t) => {
  const { s, make, setStatus, pod } = await ownedPod(t, "named");
  const deployment = await cluster.client.get(await cluster.discovery.forKind("apps/v1", "Deployment"), {
    namespace: "named",
    name: "web",
  });
  await setStatus(deployment, { readyReplicas: 0, availableReplicas: 0 });
  await setStatus(pod, CRASHING);
  t.regex(
    (await s.run("status deployments --problems")).stdout,
    /^web .* Degraded .*pod\/web-1-a: .*CrashLoopBackOff/m,
  );

  const jobSpec = { template: { spec: { ...TEMPLATE.spec, restartPolicy: "Never" } } };
  const cronJob = await make("batch/v1", "CronJob", "backup", {
    schedule: "* * * * *",
    jobTemplate: { spec: jobSpec },
  });
  const job = await make(
    "batch/v1",
    "Job",
    "backup-1",
    jobSpec,
    { startTime: "2026-01-01T00:00:00Z" },
    cronJob,
  );
  const [owner, stuck] = [cronJob, job].map((object) => assess({ object }, Date.now()));
  const tree = new OwnerTree();
  for (const item of [owner, stuck]) tree.add(item);
  const attention = (now) => needsAttention(tree.folded(owner, now).assessment, now);
  t.deepEqual([attention(Date.now()), attention(Date.now() + 10 * 60_000)], [false, true]);
});

test("status --problems counts the objects whose state it cannot tell", async (t) => {
  const { s } = await ownedPod(t, "doubt");
  await s.create("untouched", { name: "untouched" });
  t.like(await s.run("status --problems"), {
    exitCode: 0,
    stderr: "No problems in 2 objects, but the state of 1 is Unknown.",
  });
});
