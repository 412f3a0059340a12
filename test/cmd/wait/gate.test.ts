// `wait` as a pipeline's gate, and the same answer from the sidecar's metrics. The tests play the controllers.
import { once } from "node:events";
import { createServer } from "node:net";
import test from "ava";
import { LEASE_TYPE, leaseName, REPORT_ANNOTATION } from "../../../lib/api/lease.ts";
import { assumedType } from "../../../lib/status/well-known-types.ts";
import { type ControlPlane, startControlPlane } from "../../harness/control-plane.ts";
import { eventually } from "../../harness/eventually.ts";
import { crdOf, crdVersion } from "../../lib/kube/fixtures.ts";
import { says } from "../../lib/status/conditions.ts";
import { applied } from "../buckets.ts";
import { running } from "../running.ts";
import { BUCKET_CRD, stage } from "../screens/stage.ts";
import { assertDegradedEverywhere } from "./degraded.ts";

const RUN = assumedType("ci.example.com/v1", "TestRun");
const KUSTOMIZATION = assumedType("kustomize.toolkit.fluxcd.io/v1", "Kustomization");
const REPOSITORY = assumedType("source.toolkit.fluxcd.io/v1", "GitRepository");

let cluster: ControlPlane;
test.before(async () => {
  cluster = await startControlPlane();
  await cluster.apply(BUCKET_CRD);
  await cluster.apply([RUN, KUSTOMIZATION, REPOSITORY].map((type) => crdOf(type)));
});
test.after.always(() => cluster?.stop());

const labels = { app: "web" };
const podSpec = { automountServiceAccountToken: false, containers: [{ name: "app", image: "web" }] };
const workload = {
  replicas: 1,
  selector: { matchLabels: labels },
  template: { metadata: { labels }, spec: podSpec },
};
const ownedBy = ({ apiVersion, kind, metadata: { name, uid } }) => ({
  labels,
  ownerReferences: [{ apiVersion, kind, name, uid, controller: true }],
});
const revision = (number) => ({ annotations: { "deployment.kubernetes.io/revision": `${number}` } });

async function addPod(namespace, name, owner, reason) {
  const type = assumedType("v1", "Pod");
  await cluster.apply({ apiVersion: "v1", kind: "ServiceAccount", metadata: { name: "default", namespace } });
  await cluster.client.create(type, {
    apiVersion: "v1",
    kind: "Pod",
    metadata: { name, namespace, ...ownedBy(owner) },
    spec: podSpec,
  });
  const container = {
    name: "app",
    image: "web",
    imageID: "",
    ready: false,
    restartCount: 0,
    state: { waiting: { reason } },
  };
  const status = says("Ready=False", { containerStatuses: [container] });
  await cluster.client.patch(type, { namespace, name }, { status }, { type: "merge", subresource: "status" });
}

test.serial(
  "an applied Deployment passes only once its pod is available, or with --applied-only",
  async (t) => {
    const s = await stage(t, cluster, "down", assumedType("apps/v1", "Deployment"));
    await s.create("web", workload);
    const counts = { observedGeneration: 1, replicas: 1, updatedReplicas: 1 };
    await s.setStatus("web", says("Progressing=True:NewReplicaSetAvailable Available=False", counts));
    const result = await s.run("wait deployment/web --timeout 0");
    t.like(result, { exitCode: 3, stdout: "" });
    t.regex(result.stderr, /applied, but it is Degraded: 0 of 1 pods are available/);
    t.is((await s.run("wait deployment/web --timeout 0 --applied-only")).exitCode, 0);

    const command = running(s.run("wait deployment/web"));
    await command.says(/Degraded/);
    await s.setStatus(
      "web",
      says("Progressing=True:NewReplicaSetAvailable Available=True", {
        readyReplicas: 1,
        availableReplicas: 1,
      }),
    );
    t.is((await command.done).exitCode, 0);
  },
);

test.serial(
  "--fail-fast stops at a new pod that cannot start, and not at the old one that it replaces",
  async (t) => {
    const s = await stage(t, cluster, "fast", assumedType("apps/v1", "Deployment"));
    const sets = await stage(t, cluster, "fast", assumedType("apps/v1", "ReplicaSet"));
    const web = await s.create("web", workload, revision(2));
    await s.setStatus("web", { observedGeneration: 1, replicas: 2, updatedReplicas: 1 });
    const [old, next] = await Promise.all(
      [1, 2].map((number) =>
        sets.create(`web-${number}`, workload, { ...ownedBy(web), ...revision(number) }),
      ),
    );
    await addPod("fast", "old", old, "CrashLoopBackOff");
    t.is((await s.run("wait deployment/web --fail-fast --timeout 0")).exitCode, 6);

    const command = running(s.run("wait deployment/web --fail-fast --timeout 1h"));
    await command.says(/old pod/);
    await addPod("fast", "new", next, "ImagePullBackOff");
    const { exitCode, stderr } = await command.done;
    t.is(exitCode, 3);
    t.regex(stderr, /failed: pod\/new: container app is in ImagePullBackOff/);
  },
);

test.serial(
  "an object that says Ready over a crashing pod is Degraded by name, in the list, in a file and to wait",
  async (t) => {
    const s = await stage(t, cluster, "same");
    const bucket = await s.create("photos", { name: "photos" });
    await s.setReady("photos");
    await addPod("same", "photos-0", bucket, "CrashLoopBackOff");
    const { stdout: input } = await cluster.kubectl(["get", "buckets,pods", "-n", "same", "-o", "json"]);
    await assertDegradedEverywhere(t, s, input);
  },
);

test.serial("a run that has failed and finished ends the wait at once", async (t) => {
  const s = await stage(t, cluster, "runs", RUN);
  await s.create("smoke", {});
  await s.setStatus("smoke", { phase: "Failed", message: "2 tests failed" });
  const { exitCode, stderr } = await s.run("wait testrun/smoke --timeout 1h");
  t.is(exitCode, 3);
  t.regex(stderr, /2 tests failed/);
});

test.serial(
  "--rollout follows the Lease's report, and believes only one that is newer than the wait",
  async (t) => {
    const { s, sidecar } = await applied(t, cluster, "release", "photos");
    await sidecar.stop();
    const ref = { namespace: sidecar.namespace, name: leaseName(sidecar.operator) };
    const publish = async (counts?) => {
      const report = JSON.parse(
        (await cluster.client.get(LEASE_TYPE, ref)).metadata.annotations[REPORT_ANNOTATION],
      );
      const none = { done: 0, running: 0, failed: 0, waiting: 0, held: 0, paused: 0 };
      const rollouts = counts
        ? [{ step: "restart", version: "3", cause: "version", ...none, ...counts }]
        : [];
      report.kinds[0].rollout = {
        current: true,
        unplanned: 0,
        inFlight: counts ? 3 : 0,
        maxInFlight: 3,
        rollouts,
      };
      const spec = {
        holderIdentity: "a",
        leaseDurationSeconds: 600,
        renewTime: new Date().toISOString().replace("Z", "000Z"),
      };
      const metadata = { annotations: { [REPORT_ANNOTATION]: JSON.stringify(report) } };
      await cluster.client.patch(LEASE_TYPE, ref, { metadata, spec }, { type: "merge" });
    };
    const whileRenewing = async (counts, until) => {
      let isOver = false;
      until.finally(() => (isOver = true));
      await eventually(() => publish(counts).then(() => isOver));
      return until;
    };
    await publish({ running: 3, waiting: 7 });
    const command = running(s.run("wait buckets --rollout"));
    await whileRenewing(
      { running: 3, waiting: 7 },
      command.says(/restart, version 3: 0 of 10 done, 3 running/),
    );
    t.is((await whileRenewing(undefined, command.done)).exitCode, 0);

    await publish({ failed: 3, waiting: 7 });
    const stopped = await whileRenewing(
      { failed: 3, waiting: 7 },
      s.run("wait buckets --rollout --timeout 0"),
    );
    t.is(stopped.exitCode, 3);
    t.regex(stopped.stderr, /has stopped: restart, version 3: 0 of 10 done, 3 failed/);
    t.is((await s.run("wait bucket/photos --rollout")).exitCode, 2);
    t.regex((await s.run("wait deployments --rollout")).stderr, /no sidecar tracks deployments.apps/);
  },
);

test.serial(
  "the objects metric counts a Kustomization as Pending while its source fails, as status does",
  async (t) => {
    const s = await stage(t, cluster, "flux", KUSTOMIZATION);
    const sources = await stage(t, cluster, "flux", REPOSITORY);
    await sources.create("repo", {});
    await sources.setStatus(
      "repo",
      says("Ready=False:GitOperationFailed@1", { artifact: { revision: "a" } }),
    );
    await s.create("app", { sourceRef: { kind: "GitRepository", name: "repo" } });
    await s.setStatus("app", says("Ready=True@1", { lastAppliedRevision: "a", lastAttemptedRevision: "a" }));
    await cluster.kubectl([
      "create",
      "role",
      "sources",
      "--verb=list",
      "--resource=gitrepositories",
      "-n",
      "flux",
    ]);
    await cluster.kubectl([
      "create",
      "rolebinding",
      "sources",
      "--role=sources",
      "--serviceaccount=flux-system:flux-operator",
      "-n",
      "flux",
    ]);
    const sidecar = await s.sidecar({ track: ["kustomizations.kustomize.toolkit.fluxcd.io"] });
    await eventually(async () => (await sidecar.metric("objects", { state: "Pending" })) === 1);
    await eventually(() => sidecar.metric("oldest_waiting_seconds"));
    t.regex((await s.run("status kustomizations")).stdout, /Pending/);
    await sources.setReady("repo");
    await eventually(async () => (await sidecar.metric("objects", { state: "Applied" })) === 1);
  },
);

test.serial("wait keeps to its timeout when a conversion webhook hangs", async (t) => {
  const sockets = [];
  const server = createServer((socket) => sockets.push(socket.on("error", () => {}))).listen(0, "127.0.0.1");
  await once(server, "listening");
  t.teardown(() => {
    for (const socket of sockets) socket.destroy();
    server.close();
  });
  const type = assumedType("hangs.example.com/v1", "Thing");
  const webhook = {
    conversionReviewVersions: ["v1"],
    clientConfig: { url: `https://127.0.0.1:${server.address().port}` },
  };
  await cluster.apply(crdOf(type));
  const s = await stage(t, cluster, "hangs", type);
  await s.create("a", {});
  const { metadata, spec } = crdOf(type, [crdVersion("v1"), crdVersion("v2", { storage: false })]);
  const broken = { spec: { ...spec, conversion: { strategy: "Webhook", webhook } } };
  await cluster.kubectl(["patch", "crd", metadata.name, "--type=merge", "-p", JSON.stringify(broken)]);
  await eventually(async () =>
    (await cluster.kubectl(["api-versions"])).stdout.includes("hangs.example.com/v2"),
  );
  const { exitCode, stderr } = await s.run("wait things.v2.hangs.example.com/a --timeout 1s");
  t.is(exitCode, 7);
  t.regex(stderr, /cannot be known: the API server did not answer in time/);
});
