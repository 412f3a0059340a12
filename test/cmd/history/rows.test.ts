import test from "ava";
import { type ControlPlane, startControlPlane } from "../../harness/control-plane.ts";
import { eventually } from "../../harness/eventually.ts";
import { BUCKET_CRD, stage } from "../screens/stage.ts";

let cluster: ControlPlane;
test.before(async () => {
  cluster = await startControlPlane();
  await cluster.apply(BUCKET_CRD);
});
test.after.always(() => cluster?.stop());

/** The newest row, once it matches. */
const newest = (s, name, pattern) =>
  eventually(async () => {
    const [, ...lines] = (await s.run(`history ${name}`)).stdout.split("\n");
    const [row] = lines.join("\n").split(/\n(?=\d)/);
    return pattern.test(row) && row;
  });

test("an edit over a generation that failed shows its changes, and is no creation", async (t) => {
  const s = await stage(t, cluster, "unapplied");
  const sidecar = await s.sidecar();
  await s.create("a", { name: "first" });
  await sidecar.reconcile("a", "failed");
  await s.edit("a", { name: "second" });
  await sidecar.reconcile("a");
  t.regex(
    await newest(s, "bucket/a", /^2 .*applied/),
    /spec.name "first" → "second"\n +\(nothing was applied before\)$/,
  );
  t.regex((await s.run("history bucket/a")).stdout, /\n1 .*failed .*\(created\)/);

  const { stdout } = await s.run("history --since 1h");
  t.regex(stdout, /bucket\/a +kubectl-edit +applied +spec.name "first" → "second"/);
  t.notRegex(stdout, /wrote/);
});

test("a resume is no revert", async (t) => {
  const type = { group: "apps", version: "v1", kind: "Deployment", plural: "deployments", namespaced: true };
  const s = await stage(t, cluster, "resumed", type);
  await s.sidecar({ track: ["deployments.apps"] });
  const labels = { app: "a" };
  const template = { metadata: { labels }, spec: { containers: [{ name: "a", image: "a" }] } };
  await s.create("a", { selector: { matchLabels: labels }, template });
  const counts = { replicas: 1, updatedReplicas: 1, readyReplicas: 1, availableReplicas: 1 };
  await s.setStatus("a", { observedGeneration: 1, ...counts });
  await newest(s, "deploy/a", /^1 .*applied/);
  await s.run("pause deploy/a");
  await newest(s, "deploy/a", /^2 .*reconcile-pause.*spec.paused/);
  await s.run("resume deploy/a");
  const row = await newest(s, "deploy/a", /^3 .*spec.paused/);
  t.regex(row, /\(resumed\)/);
  t.notRegex(row, /reverts/);
});

test("diff says which step is held and why, and history who approved it", async (t) => {
  const s = await stage(t, cluster, "held");
  const sidecar = await s.sidecar();
  const steps = [
    { name: "label", on: ["spec.tier"] },
    { name: "rename", on: ["spec.name"], disruptive: true },
  ];
  const reconcile = async () => {
    const plan = await eventually(async () => {
      const begun = await sidecar.beginSteps(await s.get("a"), { steps });
      return begun.attempt && begun;
    });
    await sidecar.finish(plan);
  };
  await s.create("a", { name: "first" }, { annotations: { "kubectl-reconcile.dev/window": "manual" } });
  await reconcile();
  await s.edit("a", { name: "second", tier: "cold" });
  const owed = await eventually(async () => {
    const { stdout } = await s.run("diff bucket/a");
    return /applied generation 1/.test(stdout) && stdout;
  });
  t.regex(owed, /Steps to run: label\n/);
  await reconcile();
  const held = await s.run("diff bucket/a");
  t.is(held.exitCode, 1);
  t.regex(
    held.stdout,
    /"first" → "second".*\nHeld: step rename waits for approval, as its window is manual\./s,
  );
  t.regex((await s.run("history bucket/a")).stdout, /\n2 .*rename \(held\)/);

  t.like(await s.run("approve bucket/a"), { exitCode: 0 });
  await reconcile();
  const { stdout } = await s.run("history bucket/a");
  t.log(stdout);
  t.regex(stdout, /\(\S+ approved rename\)/);
});

test("a failed row is corrected when a status that names no generation recovers", async (t) => {
  const s = await stage(t, cluster, "recovered");
  await s.sidecar();
  await s.create("a", { name: "a" });
  await s.setReady("a", "False", { reason: "Failed", message: "no quota" });
  await newest(s, "bucket/a", /failed.*no quota/s);
  await s.setStatus("a", { observedGeneration: null, conditions: [{ type: "Ready", status: "True" }] });
  t.notRegex(await newest(s, "bucket/a", /^1 /), /failed|no quota/);
});

test("a preview's refusal and warning quote neither the new password nor the old one", async (t) => {
  const s = await stage(t, cluster, "quoted");
  await s.create("a", { name: "a", password: "old-horse-battery" });
  const rule = {
    apiGroups: ["demo.example.com"],
    apiVersions: ["*"],
    operations: ["UPDATE"],
    resources: ["buckets"],
  };
  const messageExpression = "'may not go from ' + oldObject.spec.password + ' to ' + object.spec.password";
  const admission = (kind, name, spec) =>
    cluster.apply({ apiVersion: "admissionregistration.k8s.io/v1", kind, metadata: { name }, spec });
  await admission("ValidatingAdmissionPolicy", "quote", {
    matchConstraints: {
      resourceRules: [rule],
      namespaceSelector: { matchLabels: { "kubernetes.io/metadata.name": "quoted" } },
    },
    validations: [{ expression: "false", messageExpression, reason: "Forbidden" }],
  });
  for (const action of ["Deny", "Warn"])
    await admission("ValidatingAdmissionPolicyBinding", action.toLowerCase(), {
      policyName: "quote",
      validationActions: [action],
    });
  const { apiVersion, kind } = await s.get("a");
  const input = JSON.stringify({
    apiVersion,
    kind,
    metadata: { name: "a" },
    spec: { name: "a", password: "new-horse-staple" },
  });
  const said = await eventually(async () => {
    const { stderr } = await s.run("diff --preview -f -", { input });
    return stderr.match(/may not go from/g)?.length === 2 && stderr;
  });
  t.notRegex(said, /horse/);
});
