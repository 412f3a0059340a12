// `watch`, and `status` of what is named, beside `status` with no argument. The tests play the controllers.
import test from "ava";
import { LEASE_TYPE, leaseName, REPORT_ANNOTATION } from "../../../lib/api/lease.ts";
import { type ControlPlane, startControlPlane } from "../../harness/control-plane.ts";
import { startProxy } from "../../harness/proxy.ts";
import { applied } from "../buckets.ts";
import { running } from "../running.ts";
import { BUCKET_CRD, stage } from "../screens/stage.ts";
import { inTerminal } from "./terminal.ts";

let cluster: ControlPlane;
test.before(async () => {
  cluster = await startControlPlane();
  await cluster.apply(BUCKET_CRD);
});
test.after.always(() => cluster?.stop());

const PASSWORD = "correct-horse-battery";
const container = (ready, state) => ({
  name: "web",
  image: "web",
  imageID: "",
  ready,
  restartCount: 0,
  state,
});
const podStatus = (ready, state) => ({
  phase: "Running",
  conditions: [{ type: "Ready", status: ready ? "True" : "False" }],
  containerStatuses: [container(ready, state)],
});
const RUNNING = podStatus(true, { running: {}, waiting: null });
const failing = (message) =>
  podStatus(false, { running: null, waiting: { reason: "CreateContainerError", message } });

async function setStatus({ apiVersion, kind, metadata }, status) {
  const type = await cluster.discovery.forKind(apiVersion, kind);
  return cluster.client.patch(type, metadata, { status }, { type: "merge", subresource: "status" });
}

/** A Deployment that is rolled out, and its pod. */
async function app(namespace, name, owner?) {
  const labels = { app: name };
  const spec = { containers: [{ name: "web", image: "web" }] };
  const workload = {
    replicas: 1,
    selector: { matchLabels: labels },
    template: { metadata: { labels }, spec },
  };
  const counts = { observedGeneration: 1, replicas: 1, readyReplicas: 1, availableReplicas: 1 };
  let last = owner;
  for (const [apiVersion, kind, itsSpec, status] of [
    ["apps/v1", "Deployment", workload, { ...counts, updatedReplicas: 1 }],
    ["apps/v1", "ReplicaSet", workload, counts],
    ["v1", "Pod", spec, RUNNING],
  ]) {
    const { name: ownerName, uid } = last?.metadata ?? {};
    const ownerReferences = last && [
      { apiVersion: last.apiVersion, kind: last.kind, name: ownerName, uid, controller: true },
    ];
    const metadata = { name, namespace, labels, ownerReferences };
    const type = await cluster.discovery.forKind(apiVersion, kind);
    last = await setStatus(
      await cluster.client.create(type, { apiVersion, kind, metadata, spec: itsSpec }),
      status,
    );
  }
  return last;
}

test.serial(
  "an owner that says Ready over a failing pod is Degraded however it is asked for, with its password masked",
  async (t) => {
    const s = await stage(t, cluster, "same");
    await s.create("db", { name: "db", password: PASSWORD });
    const pod = await app("same", "db", await s.setReady("db"));
    const watches = ["watch --problems", "watch bucket/db", "watch buckets --problems"].map((words) =>
      running(s.run(words)),
    );
    for (const each of watches) t.teardown(each.stop);
    for (const each of watches) await each.says(/No problems yet|Healthy/);

    await setStatus(pod, failing(`${PASSWORD} was refused`));
    for (const each of watches) {
      await each.says(/bucket\/db .*Degraded .*pod\/db.*was refused/);
      t.false(each.printed.stdout.includes(PASSWORD), each.printed.stdout);
    }
    const { stdout: input } = await cluster.kubectl(["get", "buckets,all", "-n", "same", "-o", "json"]);
    for (const words of [
      "status --problems",
      "status bucket/db",
      "status buckets --problems",
      "status --local -f -",
    ]) {
      const { stdout } = await s.run(`${words} -o json`, { input });
      t.like(JSON.parse(stdout).items, [{ name: "db", health: "Degraded" }], words);
      t.regex(stdout, /"hash": "sha256/, words);
      t.false(stdout.includes(PASSWORD), stdout);
    }
    await setStatus(pod, RUNNING);
    for (const each of watches) await each.says(/Degraded[\s\S]*bucket\/db .*Healthy/);
  },
);

test.serial(
  "status of one Deployment reads none of its neighbours, and gives the hash that the list does",
  async (t) => {
    const s = await stage(t, cluster, "narrow");
    await Promise.all(["web", "neighbour"].map((name) => app("narrow", name)));
    const proxy = await startProxy(cluster);
    t.teardown(() => proxy.stop());
    const named = await s.run("status deployment/web -o json", { env: { KUBECONFIG: proxy.kubeconfig } });
    const lists = proxy.requests.filter(({ path }) => /\/(pods|replicasets)$/.test(path));
    t.deepEqual(
      lists.map(({ query }) => query.get("labelSelector")),
      ["app in (web)", "app in (web)"],
    );
    const { items } = JSON.parse((await s.run("status -o json")).stdout);
    t.deepEqual(
      items.filter(({ name }) => name === "web"),
      JSON.parse(named.stdout).items,
    );
  },
);

test.serial(
  "watch finds a Service that selects nothing, until it does, and shows a name to paste",
  async (t) => {
    const s = await stage(t, cluster, "links");
    await app("links", "storefront");
    const service = (selected) => ({
      apiVersion: "v1",
      kind: "Service",
      metadata: { name: "storefront-of-the-shop", namespace: "links" },
      spec: { selector: { app: selected }, ports: [{ port: 80 }] },
    });
    await cluster.apply(service("storefrnt"));
    const view = inTerminal(t, ["watch", "-A", "--problems"], cluster.env);
    await view.shows(
      /^> links +service\/storefront-of-the-shop [\s\S]*^service\/storefront-of-the-shop -n links: /m,
    );
    const command = running(s.run("watch --problems"));
    t.teardown(command.stop);
    await command.says(/service\/storefront.* Degraded .*app=storefrnt/);
    await cluster.apply(service("storefront"));
    await command.says(/storefrnt.*\n.*service\/storefront/);
    t.notRegex(command.printed.stdout.trim().split("\n").at(-1), /Degraded/);
  },
);

test.serial("status ends with a line for each rollout, and watch follows them", async (t) => {
  const { s, sidecar } = await applied(t, cluster, "rollout", "photos");
  t.deepEqual(JSON.parse((await s.run("status -o json")).stdout).rollouts, []);
  await sidecar.stop();
  const ref = { namespace: sidecar.namespace, name: leaseName(sidecar.operator) };
  const publish = async (counts?) => {
    const report = JSON.parse(
      (await cluster.client.get(LEASE_TYPE, ref)).metadata.annotations[REPORT_ANNOTATION],
    );
    const none = {
      step: "restart",
      version: "3",
      cause: "version",
      running: 0,
      failed: 0,
      held: 0,
      paused: 0,
    };
    const rollouts = counts ? [{ ...none, ...counts }] : [];
    report.kinds[0].rollout = { current: true, unplanned: 0, inFlight: 5, maxInFlight: 5, rollouts };
    const spec = {
      holderIdentity: "a",
      leaseDurationSeconds: 600,
      renewTime: new Date().toISOString().replace("Z", "000Z"),
    };
    const metadata = { annotations: { [REPORT_ANNOTATION]: JSON.stringify(report) } };
    await cluster.client.patch(LEASE_TYPE, ref, { metadata, spec }, { type: "merge" });
  };
  await publish({ done: 212, running: 3, failed: 2, waiting: 283 });
  const line = "Rollout of buckets: restart, version 3: 212 of 500 done, 3 running, 2 failed";
  for (const words of ["status", "status buckets", "status --problems"])
    t.is((await s.run(words)).stdout.split("\n").at(-1), line);
  t.is((await s.run("status -o name")).stdout, "bucket.demo.example.com/photos");
  t.like(JSON.parse((await s.run("status -o json")).stdout).rollouts, [
    { resource: "buckets.demo.example.com", step: "restart", done: 212, total: 500, state: "progressing" },
  ]);

  const command = running(s.run("watch"));
  t.teardown(command.stop);
  const view = inTerminal(t, ["watch", "buckets", "-n", "rollout"], cluster.env);
  await Promise.all([command.says(new RegExp(line)), view.shows(new RegExp(line))]);
  await publish({ done: 212, failed: 5, waiting: 283 });
  await command.says(/5 failed; stopped/);
  await publish();
  await command.says(/No rollout is under way/);
});
