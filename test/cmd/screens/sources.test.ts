// Where answers come from: which operator, which version, which rights, or a saved file.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import test from "ava";
import { parse } from "yaml";
import { RECORD_TYPE, recordName } from "../../../lib/api/names.ts";
import { type ControlPlane, startControlPlane } from "../../harness/control-plane.ts";
import { eventually } from "../../harness/eventually.ts";
import { golden, timeless } from "./golden.ts";
import { BUCKET, BUCKET_CRD, stage } from "./stage.ts";

let cluster: ControlPlane;
test.before(async () => {
  cluster = await startControlPlane();
  await cluster.apply(BUCKET_CRD);
});
test.after.always(() => cluster?.stop());

const itemsOf = ({ stdout }) => JSON.parse(stdout).items;

/** The Bucket CRD in a group of its own, for a test that changes it. */
function ownCrd(group: string) {
  const crd = parse(BUCKET_CRD.replaceAll("demo.example.com", group));
  return {
    crd,
    type: { ...BUCKET, group },
    fields: crd.spec.versions[0].schema.openAPIV3Schema.properties.spec.properties,
  };
}

test.serial("a user gets all that their rights allow, and is told why there is no more", async (t) => {
  const { create, edit, get, setReady, run, sidecar } = await stage(t, cluster, "rights");
  const operator = await sidecar();
  await create("photos", { name: "photos" });
  await setReady("photos");
  await operator.reconcile("photos");
  await eventually(async () => (await get("photos")).status.lastApplied);
  const grant = (name: string, apiGroup: string, verbs: string[], namespace: string) =>
    [
      ["create", "role", name, `--resource=${name}.${apiGroup}`, `--verb=${verbs}`, "-n", namespace],
      ["create", "rolebinding", name, `--role=${name}`, "--user=viewer", "-n", namespace],
    ].reduce((last, args) => last.then(() => cluster.kubectl(args)), Promise.resolve() as Promise<unknown>);
  await grant("buckets", BUCKET.group, ["get", "list"], "rights");
  const viewer = { env: { KUBECONFIG: await cluster.viewerKubeconfig() } };
  t.like(itemsOf(await run("status buckets -o json", viewer)), [{ state: "Applied", evidence: "reported" }]);

  await edit("photos", { tier: "cold" });
  golden(t, "viewer-explain", timeless((await run("explain bucket/photos", viewer)).stdout));
  t.like(await run("diff bucket/photos", viewer), { exitCode: 1 });
  t.like(await run("history bucket/photos", viewer), { exitCode: 1, stdout: "" });

  await grant("leases", "coordination.k8s.io", ["get"], operator.namespace);
  const named = "bucket/photos --operator rights-system/rights-operator";
  await eventually(async () =>
    (await run(`explain ${named}`, viewer)).stdout.includes(
      "You may not read reconcilerecords in rights-system, so no diff.",
    ),
  );
  await grant("reconcilerecords", RECORD_TYPE.group, ["get"], operator.namespace);
  await eventually(async () => (await run(`diff ${named}`, viewer)).exitCode === 1);

  const rules = [{ apiGroups: ["coordination.k8s.io"], resources: ["leases"], verbs: ["list"] }];
  await cluster.kubectl(["patch", "role/leases", "-n", operator.namespace, "-p", JSON.stringify({ rules })]);
  await eventually(async () => (await run("diff bucket/photos", viewer)).exitCode === 1);
});

test.serial("two operators each get their own answer, and --operator picks one", async (t) => {
  const { create, edit, run, sidecar } = await stage(t, cluster, "two");
  const [fast, slow] = [await sidecar({ operator: "fast" }), await sidecar({ operator: "slow" })];
  await create("both", { name: "both" });
  await fast.reconcile("both");
  await slow.reconcile("both");
  await edit("both", { tier: "cold" });
  await fast.reconcile("both");

  golden(t, "two-status", timeless((await run("status")).stdout));
  t.like(itemsOf(await run("status -o json")), [
    { operator: "two-system/slow" },
    { operator: "two-system/fast" },
  ]);
  t.deepEqual([(await run("diff")).exitCode, (await run("diff --operator fast")).exitCode], [1, 0]);
  t.regex(
    (await run("explain bucket/both")).stdout,
    /two-system\/slow\)\nPending.*two-system\/fast\)\nApplied/s,
  );
  t.like(itemsOf(await run("history bucket/both --operator two-system/fast -o json")), [
    { operator: "two-system/fast", revisions: [{ generation: 2, outcome: "applied" }] },
  ]);
  golden(t, "two-status-wide", timeless((await run("status -A -o wide --operator slow")).stdout));
  t.regex((await run("status --operator fast --no-headers")).stdout, /^both +Applied [^\n]+$/);
  t.regex(
    (await run("status --operator fats")).stderr,
    /found no operator "fats": choose from .*two-system\/fast/,
  );
});

test.serial(
  "a damaged record, a newer Lease, an old uid or a selector each spoil only their own row",
  async (t) => {
    const { create, run, sidecar } = await stage(t, cluster, "odd");
    const operator = await sidecar({ args: ["--selector", "team in (a,b)"] });
    const labels = { labels: { team: "a" } };
    for (const name of ["damaged", "fine", "reborn"]) {
      await create(name, { name }, labels);
      await operator.reconcile(name);
    }
    await create("unselected", { name: "unselected" });
    await operator.stop();
    await cluster.client.delete(BUCKET, { namespace: "odd", name: "reborn" });
    await create("reborn", { name: "reborn" }, labels);
    const name = recordName("odd-operator", {
      apiVersion: "demo.example.com/v1",
      kind: "Bucket",
      namespace: "odd",
      name: "damaged",
    });
    await cluster.client.patch(
      RECORD_TYPE,
      { namespace: "odd-system", name },
      { spec: { state: "{" } },
      { type: "merge" },
    );
    const metadata = {
      name: "future",
      namespace: "odd",
      labels: { "kubectl-reconcile.dev/operator": "future" },
    };
    await cluster.apply({ apiVersion: "coordination.k8s.io/v1", kind: "Lease", metadata });
    t.teardown(() => cluster.kubectl(["delete", "lease/future", "-n", "odd"]));

    const result = await run("status buckets -o json");
    const byName = Object.fromEntries(itemsOf(result).map((item) => [item.name, item]));
    t.like(byName, {
      fine: { state: "Applied" },
      reborn: { state: "Pending", appliedHash: null },
      unselected: { state: "Unknown" },
    });
    t.regex(result.stderr, /cannot read lease odd\/future.*\n.*is damaged/);
    t.is(result.exitCode, 0);
    t.regex((await run("diff bucket/unselected")).stdout, /tracks only objects labelled team in \(a,b\)/);
    t.is((await run("diff bucket/damaged")).exitCode, 2);
  },
);

test.serial("a new default is no pending edit, also together with an edit", async (t) => {
  const { crd, type, fields } = ownCrd("defaults.example.com");
  await cluster.apply(crd);
  const { create, edit, get, run, sidecar } = await stage(t, cluster, "defaults", type);
  const operator = await sidecar({ track: ["buckets.defaults.example.com"] });
  await create("a", { name: "a" });
  await operator.reconcile("a");
  fields.tier.default = "standard";
  await cluster.apply(crd);
  await eventually(async () => (await get("a")).spec.tier);

  const it = "buckets.defaults.example.com/a";
  t.like(itemsOf(await run(`status ${it} -o json`))[0], { state: "Applied" });
  t.like(await run(`diff ${it} -u`), { exitCode: 0, stdout: "" });
  t.regex((await run(`explain ${it}`)).stdout, /Schema +a default in the CRD/);
  await edit("a", { name: "b" });
  t.deepEqual(itemsOf(await run(`status ${it} -o json`))[0].changes, [
    { path: "spec.name", op: "replace", old: "a", new: "b" },
  ]);
});

test.serial("objects are read at the tracked version, and judged by the sidecar's appliedWhen", async (t) => {
  const { crd, type } = ownCrd("versions.example.com");
  const narrow = ownCrd("versions.example.com");
  delete narrow.fields.tier;
  crd.spec.versions.push({ ...narrow.crd.spec.versions[0], name: "v2", storage: false });
  await cluster.apply(crd);
  const { create, edit, setStatus, run, sidecar } = await stage(t, cluster, "versions", type);
  await sidecar({
    rules: {
      kinds: [
        { resource: "buckets.v1.versions.example.com", appliedWhen: "status.lastSyncTime == spec.tier" },
      ],
    },
  });
  await create("a", { name: "a", tier: "cold" });
  await setStatus("a", { lastSyncTime: "cold" });

  const it = "buckets.versions.example.com/a";
  await eventually(async () => (await run(`diff ${it}`)).exitCode === 0);
  await edit("a", { tier: "hot" });
  t.like(itemsOf(await run(`status ${it} -o json`)), [
    {
      apiVersion: "versions.example.com/v1",
      state: "Applying",
      changes: [{ path: "spec.tier", new: "hot" }],
    },
  ]);
});

test.serial(
  "--local judges trimmed files with no cluster, and names what is wrong with a bad one",
  async (t) => {
    const file = join(cluster.dir, "saved.yaml");
    const local = (words: string, text: string) => {
      writeFileSync(file, text);
      return cluster.kubectl(["reconcile", ...words.split(" "), "--local", "-f", file], {
        env: { KUBECONFIG: "/nonexistent" },
        reject: false,
      });
    };
    const saved = [
      "\ufeff# saved\r\napiVersion: a.example.com/v1\r\nkind: A\r\nmetadata: {generation: 2, finalizers: }\r\nstatus: {conditions: [{type: Ready, status: True, observedGeneration: 2}]}",
      "",
      "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: web, generation: 4}\nstatus: {observedGeneration: 3}",
      "apiVersion: v1\nkind: ConfigMap\nstatus: {conditions: [null, 7]}",
    ].join("\n---\n");
    golden(t, "local-status", (await local("status", saved)).stdout);
    golden(t, "local-explain", (await local("explain", saved)).stdout);
    t.like(await local("status -l a=b", saved), {
      exitCode: 0,
      stdout: "",
      stderr: "No object in the files is labelled a=b.",
    });
    t.like(await local("status -l a(b", saved), { exitCode: 2, stdout: "" });
    t.regex((await local("explain", "apiVersion: v1\nkind: --server=x")).stderr, /kind.*should be a name/);
    const bad = await local("status", "apiVersion: v1\nkind: Pod\nmetadata: {name: p, generation: two}");
    t.is(bad.exitCode, 1);
    t.regex(bad.stderr, /^error: pod\/p: metadata.generation/);
  },
);

test.serial(
  "no cluster, a refused login, no right, no such type and no such object get one line",
  async (t) => {
    const { run } = await stage(t, cluster, "errors");
    const cases: [string, RegExp][] = [
      ["bucket/a --kubeconfig /dev/null", /cluster/],
      ["bucket/a --token expired", /log in again/],
      ["bucket/a --as nobody", /forbidden: User "nobody"/],
      ["bukets/a", /no resource type "bukets": did you mean "buckets"/],
      ["bucket/a", /"a" not found in the namespace "errors"/],
    ];
    for (const command of ["status", "diff", "explain", "history"]) {
      for (const [words, says] of cases) {
        const { exitCode, stdout, stderr } = await run(`${command} ${words}`);
        t.deepEqual([exitCode, stdout], [command === "diff" ? 2 : 1, ""], `${command} ${words}`);
        t.regex(stderr, /^error: [^\n]+$/);
        t.regex(stderr, says);
      }
    }
  },
);
