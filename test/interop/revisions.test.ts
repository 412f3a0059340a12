// `diff` and `history` with no sidecar, under the real kube-controller-manager. The test plays the kubelet.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import test from "ava";
import { assumedType } from "../../lib/status/well-known-types.ts";
import { stage } from "../cmd/screens/stage.ts";
import { type ControlPlane, startControlPlane } from "../harness/control-plane.ts";
import { eventually } from "../harness/eventually.ts";

const POD = assumedType("v1", "Pod");
const IMAGE = "spec.template.spec.containers[name=web].image";
const PASSWORD = "correct-horse-battery";

let cluster: ControlPlane;
test.before(async () => {
  cluster = await startControlPlane({
    controllers: ["deployment", "replicaset", "statefulset", "daemonset", "serviceaccount"],
  });
  for (const name of ["a", "b"]) await cluster.apply({ apiVersion: "v1", kind: "Node", metadata: { name } });
});
test.after.always(() => cluster?.stop());

const template = (image, password = PASSWORD) => ({
  metadata: { labels: { app: "web" } },
  spec: {
    tolerations: [{ operator: "Exists" }],
    containers: [{ name: "web", image, env: [{ name: "DB_PASSWORD", value: password }] }],
  },
});

/** Pods become ready, unless their image is a bad one. */
async function workload(t, kind, namespace = kind.toLowerCase()) {
  const s = await stage(t, cluster, namespace, assumedType("apps/v1", kind));
  const selector = { matchLabels: { app: "web" } };
  const more = { Deployment: { replicas: 2 }, StatefulSet: { replicas: 2, serviceName: "web" } }[kind];
  await s.create("web", { selector, template: template("web:1"), ...more });
  const kubelet = async () => {
    for (const { metadata, spec, status } of await cluster.client.list(POD, { namespace })) {
      if (status.phase === "Running" || spec.containers[0].image.includes("bad")) continue;
      const body = { status: { phase: "Running", conditions: [{ type: "Ready", status: "True" }] } };
      await cluster.client
        .patch(POD, metadata, body, { type: "merge", subresource: "status" })
        .catch((error) => {
          if (error.status !== 404) throw error;
        });
    }
  };
  const until = (isDone) =>
    eventually(
      async () => {
        await kubelet();
        const { metadata, status } = await s.get("web");
        const pods = await cluster.client.list(POD, { namespace });
        return status.observedGeneration === metadata.generation && isDone(pods, status);
      },
      { timeoutMs: 120_000 },
    );
  const hasImage = (image) => (pod) => pod.spec.containers[0].image === image;
  const rolledOut = (image) =>
    until(
      (pods, status) =>
        pods.length === 2 &&
        pods.every(hasImage(image)) &&
        (status.replicas ?? 2) === 2 &&
        (status.updatedReplicas ?? status.updatedNumberScheduled) === 2 &&
        (status.availableReplicas ?? status.numberAvailable) === 2,
    );
  await rolledOut("web:1");
  return {
    ...s,
    rolledOut,
    until,
    tried: (image) => until((pods) => pods.some(hasImage(image))),
    set: (image, password?) => s.edit("web", { template: template(image, password) }, "deployer"),
    json: async (words) => JSON.parse((await s.run(`${words} -o json`)).stdout).items,
  };
}

for (const kind of ["Deployment", "StatefulSet", "DaemonSet"]) {
  test(`a ${kind}'s stuck edit is compared with the revision that worked last`, async (t) => {
    const s = await workload(t, kind);
    const name = `${kind}/web`;
    await s.set("web:2");
    await s.rolledOut("web:2");
    const settled = await s.run(`diff ${name}`);
    t.is(settled.exitCode, 0, settled.stdout + settled.stderr);
    t.regex(settled.stdout, /nothing waits at revision 2\n.*--to 2$/s);

    await s.set("web:bad");
    await s.tried("web:bad");
    await s.set("web:bad-too", "another-horse-battery");
    // A StatefulSet makes the revision, and leaves its stuck pod.
    await (kind === "StatefulSet" ? s.until(() => true) : s.tried("web:bad-too"));
    const [stuck] = await s.json(`diff ${name}`);
    t.like(stuck, { result: "changes", from: { revision: 2 }, to: { revision: 4 } });
    t.like(stuck.changes.at(-1), { path: IMAGE, old: "web:2", new: "web:bad-too", manager: "deployer" });

    const [{ revisions }] = await s.json(`history ${name}`);
    t.deepEqual(
      revisions.map(({ revision, managers, changes }) => [revision, managers, changes.at(-1)?.new]),
      [
        [4, ["deployer"], "web:bad-too"],
        [3, [], "web:bad"],
        [2, [], "web:2"],
        [1, [], undefined],
      ],
    );
    t.deepEqual(
      revisions.slice(1).map(({ outcome }) => outcome),
      ["replaced", "applied", "replaced"],
    );
    for (const words of [`history ${name} -o wide`, `diff ${name} -u`, `diff ${name} --from 1`]) {
      const { stdout } = await s.run(words);
      t.log(stdout);
      t.regex(stdout, /web:bad-too/);
      t.notRegex(stdout, /horse/);
    }
    t.like(await s.run(`diff ${name} --to 9`), { exitCode: 2 });

    await s.set("web:1");
    await s.until(() => true);
    const [back] = (await s.json(`history ${name}`))[0].revisions;
    t.like(back, { revision: 5, sameAs: kind === "Deployment" ? 1 : undefined });
    t.true(Date.parse(back.time) >= Date.parse(revisions[0].time), "it is not dated by its first use");
  });
}

test("an edit under a pause waits, and kubectl's own dumps show it too", async (t) => {
  const s = await workload(t, "Deployment", "paused");
  await s.edit("web", { paused: true, template: template("web:2") });
  await s.until(() => true);
  const expected = /applied revision 1 → current template\n\n.*"web:1" → "web:2"/;
  t.regex((await s.run("diff deploy/web")).stdout, expected);
  t.regex(
    (await s.run("history deploy/web")).stdout,
    /\n- .*kubectl-edit +waiting .*"web:2"\n1 .*applied +\(created\)/,
  );

  const dump = (...flags) => cluster.kubectl(["cluster-info", "dump", "--namespaces", "paused", ...flags]);
  const paths = ["folder", "json.txt", "yaml.txt"].map((name) => join(cluster.dir, name));
  await dump("--output-directory", paths[0]);
  writeFileSync(paths[1], (await dump()).stdout);
  writeFileSync(paths[2], (await dump("-o", "yaml")).stdout);
  for (const path of paths) t.regex((await s.run(`diff deploy web --local -f ${path}`)).stdout, expected);
  t.regex((await s.run(`status po --local -f ${paths[1]} -o name`)).stdout, /^pod\/web-\S+\npod\/web-\S+$/);
});

test("--since lists a namespace's changes in one timeline, and says what it may not read", async (t) => {
  const s = await workload(t, "Deployment", "since");
  const nextSecond = () => {
    const start = cluster.client.serverNow();
    return eventually(() => cluster.client.serverNow() > start + 1500);
  };
  const SECRET = assumedType("v1", "Secret");
  const metadata = { name: "db", namespace: "since" };
  await cluster.client.create(
    SECRET,
    { metadata, stringData: { password: "old" } },
    { fieldManager: "installer" },
  );
  await nextSecond();
  await cluster.client.patch(
    SECRET,
    metadata,
    { stringData: { password: PASSWORD } },
    { type: "merge", fieldManager: "rotator" },
  );
  await nextSecond();
  await s.set("web:2");
  await s.rolledOut("web:2");

  const { stdout } = await s.run("history --since 1h");
  t.log(stdout);
  const [header, first, second, ...rest] = stdout.split("\n");
  t.regex(header, /^WHEN +OBJECT +BY +OUTCOME +CHANGE$/);
  t.regex(first, /deployment\/web +deployer +applied .*"web:1" → "web:2"$/);
  t.regex(second, /secret\/db +rotator +- +\(wrote data.password\)$/);
  t.deepEqual(rest.map((line) => line.split(/ +/)[2]).sort(), [
    "deployment/web",
    "secret/db",
    "serviceaccount/default",
  ]);
  t.deepEqual(
    (await s.json("history secrets --since 1h")).map(({ created }) => created),
    [false, true],
  );
  await nextSecond();
  t.like(await s.run("history --since 1ms"), { exitCode: 0, stdout: "" });
  t.like(await s.run("history secret/gone --since 1h"), { exitCode: 1 });
  t.like(await s.run("history --since today"), { exitCode: 2 });

  await cluster.kubectl([
    "create",
    "role",
    "few",
    "-n",
    "since",
    "--verb=get,list",
    "--resource=deployments",
  ]);
  await cluster.kubectl(["create", "rolebinding", "few", "-n", "since", "--role=few", "--user=ann"]);
  const limited = await eventually(async () => {
    const result = await s.run("history --since 1h --as ann");
    return result.stdout && result;
  });
  t.regex(limited.stdout, /deployment\/web +deployer +- +\(wrote /);
  t.regex(limited.stderr, /could not read configmaps.*you may not list ReplicaSets in since/is);
  const refused = await s.run("diff deploy/web --as ann");
  t.is(refused.exitCode, 2);
  t.regex(refused.stdout, /You may not list ReplicaSets in since/);
});
