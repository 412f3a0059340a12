import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import test from "ava";
import { execa } from "execa";
import { parse } from "yaml";
import { PAUSED_ANNOTATION } from "../../../lib/api/annotations.ts";
import { assumedType } from "../../../lib/status/well-known-types.ts";
import { type ControlPlane, startControlPlane } from "../../harness/control-plane.ts";
import { eventually } from "../../harness/eventually.ts";
import { startProxy } from "../../harness/proxy.ts";
import { annotate, annotation, applied, viewRole } from "../buckets.ts";
import { fails, running } from "../running.ts";
import { BUCKET_CRD, stage } from "../screens/stage.ts";
import { inTerminal } from "../watch/terminal.ts";

const STEPS = { steps: [{ name: "storage", on: ["spec"] }] };

let cluster: ControlPlane;
test.before(async () => {
  cluster = await startControlPlane();
  await cluster.apply(BUCKET_CRD);
  await cluster.apply(viewRole());
});
test.after.always(() => cluster?.stop());

/** Runs the plugin, and `edit` just before its first write reaches the API server. */
async function racing(t, s, words, edit) {
  const proxy = await startProxy(cluster);
  t.teardown(() => proxy.stop());
  proxy.fault({ when: ({ method }) => method === "PATCH", times: 1, action: edit });
  return s.run(words, { env: { KUBECONFIG: proxy.kubeconfig } });
}

const asViewer = async (s, words) => s.run(words, { env: { KUBECONFIG: await cluster.viewerKubeconfig() } });
const specOf = async (s, name) => (await s.get(name)).spec;

test.serial("pause by the operator's own switch says who and why, and resume shows what waits", async (t) => {
  const s = await stage(t, cluster, "own", assumedType("apps/v1", "Deployment"));
  await s.sidecar({ track: ["deployments.apps"] });
  await cluster.kubectl(["create", "deployment", "web", "--image=web:1", "-n", "own"]);
  const { stdout: user } = await cluster.kubectl([
    "auth",
    "whoami",
    "-o",
    "jsonpath={.status.userInfo.username}",
  ]);

  t.is(
    (await s.run("pause deployments --all --dry-run=server")).stdout,
    "deployment/web paused by spec.paused (server dry run)",
  );
  fails(t, await asViewer(s, "pause deployment/web"), /cannot patch/);
  t.falsy((await specOf(s, "web")).paused);
  t.is((await s.run("pause deployments")).exitCode, 2);

  const paused = await racing(t, s, "pause deployment/web --reason migrating", () =>
    s.edit("web", { replicas: 2 }),
  );
  t.is(paused.stdout, "deployment/web paused by spec.paused");
  t.like(await specOf(s, "web"), { paused: true, replicas: 2 });
  const who = new RegExp(`spec.paused \\(${user}, \\w+ ago: migrating\\)`);
  t.regex((await asViewer(s, "status deployment/web")).stdout, who);
  t.regex((await s.run("pause deployment/web --reason other")).stdout, who);
  const { stdout } = await s.run("explain deployment/web");
  t.regex(stdout, who);
  t.regex(stdout, /kubectl reconcile resume deployment.apps\/web -n own$/);

  fails(t, await asViewer(s, "resume deployment/web"), /cannot patch/);
  fails(t, await racing(t, s, "resume deployment/web", () => s.edit("web", { replicas: 3 })), /stays paused/);
  await s.edit("web", { paused: false });
  await s.edit("web", { paused: true }, "argocd-controller");
  t.notRegex((await s.run("status deployment/web")).stdout, /migrating/);
  fails(t, await s.run("resume deployment/web"), /Argo CD owns spec.paused.*change the source/);
  t.is((await s.run("resume deployment/web --force")).stdout, "deployment/web resumed");
  t.falsy((await specOf(s, "web")).paused);

  await cluster.kubectl(["create", "configmap", "plain", "-n", "own"]);
  fails(t, await s.run("pause configmap/plain"), /no switch is known/);
});

test.serial("our annotation pauses an object only where its operator has steps", async (t) => {
  const { s, sidecar } = await applied(t, cluster, "steps", "whole");
  await s.create("photos", { name: "photos" });
  const begin = async () => sidecar.beginSteps(await s.get("photos"), STEPS);
  await sidecar.finish(
    await eventually(async () => {
      const plan = await begin();
      return plan.attempt && plan;
    }),
  );
  await annotate(s, "whole", PAUSED_ANNOTATION, "true");
  // Only the stamp tells a viewer that the operator calls a sidecar.
  await eventually(async () => (await s.get("photos")).status?.lastApplied);
  fails(t, await asViewer(s, "pause bucket/photos"), /only its record says/);
  t.regex((await s.run("pause bucket/photos")).stdout, /paused by metadata.annotations.*paused/);
  await s.edit("photos", { tier: "cold" });
  t.is((await begin()).action, "paused");

  const states = ({ stdout }) =>
    JSON.parse(stdout)
      .items.map(({ name, state }) => `${name} ${state}`)
      .sort();
  t.deepEqual(states(await s.run("status buckets -o json")), ["photos Paused", "whole Applied"]);
  t.deepEqual(states(await asViewer(s, "status bucket/photos -o json")), ["photos Paused"]);
  t.is((await s.run("wait bucket/photos --timeout 0")).exitCode, 4);
  const count = (state) => sidecar.metric("objects", { state });
  await eventually(async () => (await count("Paused")) === 1 && (await count("Applied")) === 1);

  t.regex((await s.run("resume bucket/photos")).stdout, /spec.tier.*"cold"[\s\S]*bucket\/photos resumed$/);
  t.is(await annotation(s, "photos", PAUSED_ANNOTATION), undefined);
  t.is((await begin()).action, "update");

  await s.edit("photos", { suspend: true });
  t.deepEqual(states(await s.run("status bucket/photos -o json")), ["photos Pending"]);
  await eventually(async () => (await count("Pending")) === 1 && (await count("Paused")) === 0);
  await annotate(s, "photos", PAUSED_ANNOTATION, "until Monday");
  t.regex((await s.run("status bucket/photos")).stdout, /Paused.*\(until Monday\)/);
  t.is((await s.run("trigger bucket/photos --wait")).exitCode, 4);
  await s.patch("photos", { metadata: { finalizers: ["demo.example.com/bucket"] } }, "operator");
  await cluster.kubectl(["delete", "bucket/photos", "-n", "steps", "--wait=false"]);
  t.regex(
    (await s.run("explain bucket/photos")).stdout,
    /^Deleting.*clean-up is paused.*Next.*reconcile resume/s,
  );
});

test.serial("undo puts back exactly the tracked fields, and history shows a revert", async (t) => {
  const { s, sidecar } = await applied(t, cluster, "undo");
  const users = [{ name: "b", role: "r" }, { name: "a" }];
  const good = { name: "photos", retentionDays: 2n ** 53n + 1n, password: "hunter2-hunter2", users };
  const annotations = { "demo.example.com/zone": "a" };
  await s.create("photos", good, { annotations });
  await sidecar.reconcile("photos");
  fails(t, await s.run("undo bucket/photos"), /no applied spec that differs/);
  const bad = {
    retentionDays: 1,
    tier: "gold",
    password: "other-Secret2",
    users: [{ name: "a", role: "w" }],
  };
  await s.patch(
    "photos",
    {
      spec: { ...bad, description: "ignored" },
      metadata: { annotations: { "demo.example.com/zone": "b", other: "x" } },
    },
    "kubectl-edit",
  );
  await sidecar.reconcile("photos", "failed", { message: "no such tier" });

  const dry = await s.run("undo bucket/photos --dry-run");
  t.regex(dry.stdout, /spec.retentionDays +1 → 9007199254740993[\s\S]*generation 1 \(dry run\)$/);
  t.notRegex(dry.stdout, /hunter2|Secret2/);
  fails(t, await s.run("undo bucket/photos -o yaml"), /--show-secrets/);
  t.regex(
    (await s.run("undo bucket/photos --dry-run=server -o yaml --show-secrets")).stdout,
    /retentionDays: 9007199254740993\n/,
  );
  fails(t, await asViewer(s, "undo bucket/photos"), /no earlier spec is known/);
  fails(
    t,
    await racing(t, s, "undo bucket/photos", () => s.edit("photos", { description: "raced" })),
    /changed since it was read/,
  );
  t.like(await specOf(s, "photos"), bad);

  t.is((await racing(t, s, "undo bucket/photos", () => s.setReady("photos", "False"))).exitCode, 0);
  t.deepEqual(await specOf(s, "photos"), { ...good, description: "raced" });
  t.deepEqual((await s.get("photos")).metadata.annotations, { ...annotations, other: "x" });
  fails(t, await s.run("undo bucket/photos"), /already has the last applied spec/);
  await sidecar.reconcile("photos");
  t.regex((await s.run("history bucket/photos")).stdout, / reconcile-undo .*reverts generation 2/);
});

test.serial("undo of an applied spec never writes a masked value, and leaves a pause alone", async (t) => {
  const { s, sidecar } = await applied(t, cluster, "masked", "photos");
  const edit = async (spec, manager?) => {
    await s.edit("photos", spec, manager);
    await sidecar.reconcile("photos");
  };
  await edit({ retentionDays: 60 });
  t.is((await s.run("pause bucket/photos --reason --dry-run")).exitCode, 2);
  t.regex((await s.run("pause bucket/photos --force")).stdout, /paused by spec.suspend/);
  t.notRegex((await s.run("status buckets --problems")).stdout, /photos/);
  t.regex((await s.run("undo bucket/photos")).stderr, /^It stays paused/);
  t.like(await specOf(s, "photos"), { retentionDays: 30, suspend: true });
  await s.run("resume bucket/photos");
  t.deepEqual(await specOf(s, "photos"), { name: "photos", retentionDays: 30, password: "hunter2-hunter2" });
  await sidecar.reconcile("photos");
  t.regex((await s.run("history bucket/photos")).stdout, /reverts generation 2/);

  await edit({ retentionDays: 90, password: "other-Secret2" }, "kustomize-controller");
  fails(
    t,
    await s.run("undo bucket/photos"),
    /spec.password stays, as history masks it; Flux owns spec.retentionDays/,
  );
  fails(t, await s.run("undo bucket/photos --to 99"), /generation 99 is not in its history/);
  const forced = running(s.run("undo bucket/photos --to 2 --force --wait"));
  await forced.says(/rolled back to generation 2/);
  t.deepEqual(await specOf(s, "photos"), { name: "photos", retentionDays: 60, password: "other-Secret2" });
  await sidecar.reconcile("photos");
  t.is((await forced.done).exitCode, 0);

  await edit({ tier: "cold" });
  const overruled = running(s.run("undo bucket/photos --wait"));
  await overruled.says(/rolled back/);
  await s.edit("photos", { tier: "cold" });
  t.is((await overruled.done).exitCode, 5);
});

test.serial("undo puts back a string around a credential only if the hash confirms it", async (t) => {
  const { s, sidecar } = await applied(t, cluster, "url", "photos");
  const edit = async (spec) => {
    await s.edit("photos", spec);
    await sidecar.reconcile("photos");
  };
  const good = "postgres://app:first-Secret1@db/app";
  await edit({ tier: good });
  await edit({ tier: good.replace("@db", "@typo") });
  t.regex((await s.run("undo bucket/photos")).stdout, /rolled back to generation 2$/);
  t.like(await specOf(s, "photos"), { tier: good });
  fails(t, await s.run("undo bucket/photos"), /would reverse an undo that is not applied yet/);
  await sidecar.reconcile("photos");

  await edit({ tier: "postgres://app:other-Secret2@other/app" });
  fails(t, await s.run("undo bucket/photos"), /nothing of generation 4 can be put back/);
  await edit({ tier: good, password: null, retentionDays: 5 });
  fails(t, await s.run("undo bucket/photos --to 2"), /spec.password is left out/);
  t.regex((await s.run("undo bucket/photos --to 2 --force")).stdout, /generation 2, in part$/);
  t.deepEqual(await specOf(s, "photos"), { name: "photos", retentionDays: 30, tier: good });
});

test.serial("undo stops where the sidecar missed a generation, and says what else it does", async (t) => {
  const s = await stage(t, cluster, "missed", assumedType("apps/v1", "Deployment"));
  const kubectl = (words, input?) => cluster.kubectl([...words.split(" "), "-n", "missed"], { input });
  const apply = async (image) => {
    const { stdout } = await kubectl(`create deployment web --image=${image} --dry-run=client -o yaml`);
    await kubectl("apply --server-side -f -", stdout.replaceAll(/^ *replicas: 1\n/gm, ""));
  };
  await apply("web:1");
  fails(t, await s.run("undo deployment/web"), /no pod template of it is known to have worked/);
  const counts = { replicas: 1, updatedReplicas: 1, readyReplicas: 1, availableReplicas: 1 };
  const status = JSON.stringify({ status: { observedGeneration: 1, ...counts } });
  await kubectl(`patch deployment web --subresource status --type merge -p ${status}`);
  const sidecar = await s.sidecar({ track: ["deployments.apps"] });
  await eventually(async () => /applied/.test((await s.run("history deployment/web")).stdout));
  await s.edit("web", { minReadySeconds: 1 });
  await s.edit("web", { minReadySeconds: 2 });
  t.is((await s.run("undo deployment/web --dry-run")).exitCode, 0);
  await eventually(async () => /minReadySeconds 1 → 2/.test((await s.run("history deployment/web")).stdout));
  await sidecar.stop();
  await apply("web:2");
  await kubectl("scale deployment web --replicas 2");

  fails(t, await s.run("undo deployment/web"), /history lacks generation 4.*--force/);
  await s.sidecar({ track: ["deployments.apps"] });
  await eventually(async () => !/sidecar.* down/.test((await s.run("explain deployment/web")).stdout));
  fails(t, await s.run("undo deployment/web"), /history lacks generation 4.*--force/);
  t.regex((await s.run("undo deployment/web --to 1")).stderr, /image will need --force-conflicts/);
  // Nobody owns `replicas`, which is how an autoscaler leaves it too.
  t.like(await specOf(s, "web"), { replicas: 2, template: { spec: { containers: [{ image: "web:1" }] } } });

  await s.edit("web", { replicas: 3, minReadySeconds: 5 });
  await kubectl("scale deployment web --replicas 4");
  t.regex((await s.run("undo deployment/web --to 1")).stderr, /replicas stays, as `kubectl scale` set it/);
  t.like(await specOf(s, "web"), { replicas: 4, minReadySeconds: undefined });
});

test.serial("undo keeps a redacted value, and needs the right to patch", async (t) => {
  const s = await stage(t, cluster, "redacted");
  const rules = { kinds: [{ resource: "buckets.demo.example.com", redact: ["spec.tier"] }] };
  const sidecar = await s.sidecar({ rules });
  await s.create("photos", { name: "a", tier: "first" });
  await sidecar.reconcile("photos");
  await s.edit("photos", { name: "b", tier: "second" });
  const kubectl = (words) => cluster.kubectl([...words.split(" "), "-n", "redacted-system"]);
  await kubectl("create role reader --verb get,list,watch --resource reconcilerecords,leases");
  await kubectl("create rolebinding reader --role reader --user viewer");
  const reader = "undo bucket/photos --force --operator redacted-system/redacted-operator";
  fails(t, await asViewer(s, reader), /cannot patch/);
  fails(t, await s.run("undo bucket/photos"), /spec.tier stays, as it is redacted; give --force/);
  t.notRegex((await s.run("undo bucket/photos --force")).stdout, /first|second/);
  t.deepEqual(await specOf(s, "photos"), { name: "a", tier: "second" });
});

test.serial("the live view pauses, undoes and resumes, each after a yes", async (t) => {
  const { s } = await applied(t, cluster, "keys", "photos");
  await s.edit("photos", { retentionDays: 1 });
  const profiles = join(cluster.dir, "profiles.yaml");
  writeFileSync(profiles, "profiles: [{group: demo.example.com, pause: {spec: suspend}}]");
  const view = inTerminal(t, ["watch", "buckets", "-n", "keys", "--profiles", profiles], cluster.env);
  const press = async (key, shown) => {
    view.type(key);
    await view.shows(shown);
  };
  await view.shows(/p pause.*1\/1$/);
  await press("p", /y\/N/);
  await press("y", /Paused[\s\S]*keys paused/);
  await press("r", /the edit of spec.retentionDays[\s\S]*y\/N/);
  await press("n", /r resume/);
  await press("u", /spec.retentionDays 1 → 30[\s\S]*y\/N/);
  await press("y", /rolled back to generation 1/);
  await eventually(async () => !(await s.run("status buckets")).stdout.includes("wait"));
  await press("r", /y\/N/);
  await press("y", /keys resumed/);
  t.deepEqual(await specOf(s, "photos"), { name: "photos", retentionDays: 30, password: "hunter2-hunter2" });
});

test.serial("the k9s keys name an object of any group or scope", async (t) => {
  const { plugins } = parse(readFileSync("deploy/k9s/plugins.yaml", "utf8"));
  await cluster.kubectl(["create", "namespace", "k9s"]);
  await cluster.kubectl(["create", "deployment", "web", "--image=web:1", "-n", "k9s"]);
  const CONTEXT = (await cluster.kubectl(["config", "current-context"])).stdout;
  const common = { CONTEXT, KUBECONFIG: cluster.kubeconfig, RESOURCE_VERSION: "v1" };
  const web = { RESOURCE_NAME: "deployments", RESOURCE_GROUP: "apps", NAME: "web", NAMESPACE: "k9s" };
  const namespace = { RESOURCE_NAME: "namespaces", RESOURCE_GROUP: "", NAME: "k9s", NAMESPACE: "" };
  for (const [key, selected, shown] of [
    ["explain", namespace, /^Applied/],
    ["diff", web, /^deployment\/web: cannot tell/],
    ["trigger", web, /^error: deployment\/web: .*`kubectl rollout restart deployment\S*\/web -n k9s`/m],
  ]) {
    const { command, args } = plugins[`reconcile-${key}`];
    const filled = args.map((arg) =>
      arg.replace(/ \| less.*/, "").replace(/\$(\w+)/g, (_, name) => ({ ...common, ...selected })[name]),
    );
    t.regex((await execa(command, filled, { env: cluster.env, reject: false })).stdout, shown);
  }
});
