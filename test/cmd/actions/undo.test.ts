import test from "ava";
import { assumedType } from "../../../lib/status/well-known-types.ts";
import { type ControlPlane, startControlPlane } from "../../harness/control-plane.ts";
import { mutatingWebhook } from "../../harness/webhook.ts";
import { fails } from "../running.ts";
import { stage } from "../screens/stage.ts";
import { openCrd, ownedBy } from "./kinds.ts";

const DATABASE = openCrd("db.example.com", "Database", {
  scale: true,
  spec: { properties: { suspend: { type: "boolean" } } },
});

let cluster: ControlPlane;
test.before(async () => {
  cluster = await startControlPlane();
  await cluster.apply(DATABASE.crd);
});
test.after.always(() => cluster?.stop());

/** A Database whose operator has applied this spec. */
async function database(t, namespace, spec, metadata = {}) {
  const s = await stage(t, cluster, namespace, DATABASE.type);
  const sidecar = await s.sidecar({ track: ["databases.db.example.com"] });
  await s.create("db", spec, metadata);
  await sidecar.reconcile("db");
  await s.setReady("db");
  const apply = async (edit, manager?) => {
    await s.edit("db", edit, manager);
    await sidecar.reconcile("db");
  };
  const kubectl = (words, input?) => cluster.kubectl([...words.split(" "), "-n", namespace], { input });
  return { ...s, sidecar, apply, kubectl, spec: async () => (await s.get("db")).spec };
}

test.serial("after edits that went back and forth, undo puts back the spec just before", async (t) => {
  const s = await database(t, "flapping", { users: ["a"], tier: "cold" });
  await s.apply({ users: ["a", "b"] });
  for (const tier of ["hot", "cold", "hot", "cold"]) await s.apply({ tier });
  t.regex((await s.run("undo database/db")).stdout, /rolled back to generation 5$/);
  t.deepEqual(await s.spec(), { users: ["a", "b"], tier: "hot" });
});

test.serial(
  "undo keeps a volume's growth, a controller's fields and a scale, and says so first",
  async (t) => {
    const main = { kind: "Instance", name: "main" };
    const s = await database(t, "kept", {
      image: "v1",
      instances: 2,
      storage: { size: "10Gi" },
      crossplane: { resourceRefs: [main] },
    });
    await s.edit("db", { image: "v2", storage: { size: "100Gi" } });
    const crossplane = { resourceRefs: [main, { kind: "Instance", name: "replica" }] };
    await s.edit("db", { crossplane }, "velero");
    await s.edit("db", { endpoint: "db.internal" }, "bucket-operator");
    await s.kubectl("scale database/db --replicas 30");

    const { stderr } = await s.run("undo database/db");
    const kept = { instances: 30, storage: { size: "100Gi" }, crossplane, endpoint: "db.internal" };
    t.deepEqual(await s.spec(), { image: "v1", ...kept });
    for (const said of [
      /storage.size stays/,
      /resourceRefs and spec.endpoint stays/,
      /instances stays, as `kubectl scale`/,
    ])
      t.regex(stderr, said);
  },
);

test.serial("undo does not go past a last edit that it keeps, and explain offers no such undo", async (t) => {
  const s = await database(t, "past", { image: "v1", disk: "10Gi" });
  await s.apply({ image: "v2" });
  await s.apply({ disk: "20Gi" });
  fails(t, await s.run("undo database/db"), /an earlier edit than the last.*spec.disk stays.*--force/);
  await s.edit("db", { disk: "30Gi" });
  await s.sidecar.reconcile("db", "failed", { message: "no room" });
  fails(t, await s.run("undo database/db"), /spec.disk stays/);
  t.notRegex((await s.run("explain database/db")).stdout, /reconcile undo/);
  t.deepEqual(await s.spec(), { image: "v2", disk: "30Gi" });
});

test.serial("an object that an owner controls is not undone without --force", async (t) => {
  const s = await database(t, "owned", { image: "v1" }, ownedBy("ApplicationSet", "fleet"));
  await s.edit("db", { image: "v2" });
  fails(t, await s.run("undo database/db"), /ApplicationSet fleet controls it.*--force/);
  t.deepEqual(await s.spec(), { image: "v2" });
});

async function guard(t, s, review) {
  const { namespace } = (await s.get("db")).metadata;
  const probe = () => s.patch("db", {}, "probe");
  await mutatingWebhook(t, cluster, { group: DATABASE.type.group, resource: "*", namespace, probe, review });
}

test.serial("a write that a webhook overrules is an error, and never a success", async (t) => {
  const s = await database(t, "overruled", { image: "v1", tier: "a" });
  await s.edit("db", { image: "v2", tier: "b" });
  await guard(t, s, (object, old) => ({
    patch: [
      { op: "add", path: "/spec", value: { ...object.spec, image: old.spec.image, suspend: undefined } },
      { op: "add", path: "/metadata/annotations", value: { seen: "yes" } },
    ],
  }));
  const undone = await s.run("undo database/db --wait --timeout 1s");
  fails(t, undone, /overruled spec.image; only spec.tier was written/);
  t.notRegex(undone.stdout + undone.stderr, /rolled back/);
  fails(t, await s.run("pause database/db --force"), /overruled.*spec.suspend/);
  fails(t, await s.run("trigger database/db"), /overruled.*requestedAt/);
});

test.serial("a refusal or a warning shows neither the old nor the new password", async (t) => {
  const s = await database(t, "refused", { password: "first-swordfish" });
  await s.edit("db", { password: "second-swordfish" });
  let code = 400;
  await guard(t, s, ({ spec }, old) => {
    const message = `cannot go from ${old.spec.password} to ${spec.password} today`;
    return { deny: { code, message }, warnings: [message] };
  });
  for (const [words, status] of [
    ["undo", 422],
    ["undo", 403],
    ["trigger", 400],
    ["pause --force", 500],
  ]) {
    code = status;
    const result = await s.run(`${words} database/db`);
    fails(
      t,
      result,
      /Warning: cannot go from \(hidden\).*error: .*cannot go from \(hidden\) to \(hidden\) today/s,
    );
    t.notRegex(result.stdout + result.stderr, /swordfish/);
  }
  t.regex((await s.run("undo database/db --show-secrets")).stderr, /second-swordfish to first-swordfish/);
});

const containers = (...list) => ({ metadata: { labels: { app: "web" } }, spec: { containers: list } });
const workload = (kind, template, more = {}) => ({
  apiVersion: "apps/v1",
  kind,
  metadata: { name: "web" },
  spec: { selector: { matchLabels: { app: "web" } }, template, ...more },
});

test.serial("after an undo, a client-side apply still removes what its manifest lacks", async (t) => {
  const s = await stage(t, cluster, "applied", assumedType("apps/v1", "Deployment"));
  const sidecar = await s.sidecar({ track: ["deployments.apps"] });
  const apply = (manifest) =>
    cluster.kubectl(["apply", "-n", "applied", "-f", "-"], { input: JSON.stringify(manifest) });
  const [level, skip] = [
    { name: "LEVEL", value: "1" },
    { name: "SKIP_AUTH", value: "true" },
  ];
  const web = { name: "web", image: "web:1", ports: [{ containerPort: 80, name: "http" }] };
  await apply(
    workload("Deployment", containers({ ...web, env: [level, skip] }, { name: "debug", image: "debug" }), {
      minReadySeconds: 5,
    }),
  );
  await sidecar.reconcile("web");
  const first = (await s.get("web")).spec;
  const manifest = workload(
    "Deployment",
    containers({ ...web, env: [level], ports: [{ containerPort: 80 }] }),
  );
  await apply(manifest);
  const second = (await s.get("web")).spec;

  t.is((await s.run("undo deployment/web")).exitCode, 0);
  t.deepEqual((await s.get("web")).spec, first);
  await apply(manifest);
  t.deepEqual((await s.get("web")).spec, second);
});

test.serial(
  "without a sidecar, undo takes a StatefulSet's revision, and names the pod that must go",
  async (t) => {
    const s = await stage(t, cluster, "stuck", assumedType("apps/v1", "StatefulSet"));
    const template = (image) => containers({ name: "web", image });
    const { metadata, spec } = await s.create(
      "web",
      workload("StatefulSet", template("web:1"), { replicas: 2 }).spec,
    );
    const edited = await s.edit("web", { template: template("web:bad"), minReadySeconds: 3 });
    const child = (name, labels = {}) => ({
      name,
      namespace: "stuck",
      labels: { app: "web", ...labels },
      ...ownedBy("StatefulSet", "web", metadata.uid, "apps/v1"),
    });
    await cluster.serviceAccountToken("stuck", "default");
    for (const [index, { template: kept }] of [spec, edited.spec].entries()) {
      const name = `web-r${index + 1}`;
      await cluster.apply([
        {
          apiVersion: "apps/v1",
          kind: "ControllerRevision",
          metadata: child(name),
          revision: index + 1,
          data: { spec: { template: kept } },
        },
        {
          apiVersion: "v1",
          kind: "Pod",
          metadata: child(`web-${index}`, { "controller-revision-hash": name }),
          spec: kept.spec,
        },
      ]);
    }
    const counts = {
      replicas: 2,
      readyReplicas: 1,
      availableReplicas: 1,
      updatedReplicas: 1,
      currentReplicas: 1,
    };
    await s.setStatus("web", {
      observedGeneration: 2,
      currentRevision: "web-r1",
      updateRevision: "web-r2",
      ...counts,
    });

    fails(
      t,
      await s.run("undo statefulset/web --to 7"),
      /revision 7 is not in its history, which has 1 and 2/,
    );
    const { stdout, stderr } = await s.run("undo statefulset/web");
    t.regex(stdout, /"web:bad" → "web:1"[\s\S]*rolled back to revision 1$/);
    t.regex(stderr, /`kubectl delete pod web-1 -n stuck`/);
    t.deepEqual((await s.get("web")).spec, { ...spec, minReadySeconds: 3 });
    fails(t, await s.run("undo statefulset/web"), /already going back|reverse an undo|no earlier/);
  },
);

test.serial("the Flux health check that doctor prints makes Flux wait", async (t) => {
  const s = await database(t, "flux", {});
  const { stdout } = await s.run(
    "doctor databases --health-check flux -o json --operator flux-system/flux-operator",
  );
  t.like(JSON.parse(stdout).spec, { wait: true, healthCheckExprs: [{ kind: "Database" }] });
});
