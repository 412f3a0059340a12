// What Kubernetes itself remembers, with no sidecar and no controller.
import test from "ava";
import { execa } from "execa";
import { assumedType } from "../../../lib/status/well-known-types.ts";
import { type ControlPlane, startControlPlane } from "../../harness/control-plane.ts";
import { pluginCommand } from "../../harness/programs.ts";
import { openCrd } from "../actions/kinds.ts";
import { stage } from "../screens/stage.ts";
import { inTerminal } from "../watch/terminal.ts";

const DEPLOYMENT = assumedType("apps/v1", "Deployment");

let cluster: ControlPlane;
test.before(async () => {
  cluster = await startControlPlane();
});
test.after.always(() => cluster?.stop());

const labels = { app: "web" };
const specOf = (image) => ({
  selector: { matchLabels: labels },
  template: { metadata: { labels }, spec: { containers: [{ name: "app", image }] } },
});

test("history --since names a scaling, for which Kubernetes keeps no time", async (t) => {
  const s = await stage(t, cluster, "scaled", DEPLOYMENT);
  await s.create("idle", { ...specOf("web:1"), replicas: 0 });
  for (const [name, replicas] of Object.entries({ more: 3, none: 0 })) {
    await s.create(name, specOf("web:1"));
    await s.patch(name, { spec: { replicas } }, "kubectl", "scale");
  }
  t.regex(
    (await s.run("history --since 1h")).stderr,
    /: deployment\/more and deployment\/none were scaled at a time that Kubernetes does not keep/i,
  );
});

test("resume, and the keys of watch, show the pod template that waits", async (t) => {
  const s = await stage(t, cluster, "frozen", DEPLOYMENT);
  const { uid } = (await s.create("web", { ...specOf("web:2"), paused: true })).metadata;
  const ownerReferences = [{ apiVersion: "apps/v1", kind: "Deployment", name: "web", uid, controller: true }];
  const annotations = { "deployment.kubernetes.io/revision": "1" };
  const metadata = { name: "web-1", namespace: "frozen", labels, annotations, ownerReferences };
  await cluster.apply({ apiVersion: "apps/v1", kind: "ReplicaSet", metadata, spec: specOf("web:1") });
  const view = inTerminal(t, ["watch", "deployment/web", "-n", "frozen"], cluster.env);
  await view.shows(/r resume/);
  view.type("r");
  await view.shows(/This lets through the edit of\s+spec.template\S+image/);
  view.type("n");
  await view.shows(/r resume/);
  view.type("d");
  await view.shows(/"web:1" → "web:2"/);
  t.regex((await s.run("resume deployment/web")).stdout, /image +"web:1" → "web:2".*resumed$/s);
});

test("history --since has the revisions that Flux has tried in that time", async (t) => {
  const kinds = [
    openCrd("kustomize.toolkit.fluxcd.io", "Kustomization"),
    openCrd("helm.toolkit.fluxcd.io", "HelmRelease"),
  ];
  await cluster.apply(kinds.map(({ crd }) => crd));
  const [s, helm] = [
    await stage(t, cluster, "flux", kinds[0].type),
    await stage(t, cluster, "flux", kinds[1].type),
  ];
  const minutesAgo = (count) => new Date(Date.now() - count * 60_000).toISOString();
  const tried = (digit, minutes, lastReconciledStatus) => ({
    metadata: { revision: `main@sha1:${digit.repeat(40)}` },
    lastReconciled: minutesAgo(minutes),
    lastReconciledStatus,
  });
  await s.create("apps", {});
  const history = [
    tried("c", 10, "HealthCheckFailed"),
    tried("b", 30, "ReconciliationSucceeded"),
    tried("a", 300, "ReconciliationSucceeded"),
  ];
  await s.setStatus("apps", { history });
  await helm.create("db", {});
  await helm.setStatus("db", {
    history: [{ chartVersion: "2.1.0", status: "deployed", lastDeployed: minutesAgo(20) }],
  });

  const { stdout } = await s.run("history --since 1h");
  const rows = stdout.split("\n").filter((line) => / Flux /.test(line));
  t.deepEqual(
    rows.map((line) => line.replace(/^\S+ ago +/, "").replace(/ +/g, " ")),
    [
      "kustomization/apps Flux failed revision main@sha1:ccccccc",
      "helmrelease/db Flux applied revision 2.1.0",
      "kustomization/apps Flux applied revision main@sha1:bbbbbbb",
    ],
  );
  t.regex(stdout, /ccccccc\n +\(HealthCheckFailed\)/);
  t.regex(stdout, /kustomization\/apps +kubectl-create +- +\(created\)/);
});

test("a namespace that does not exist is not said to be well, or unchanged", async (t) => {
  const s = await stage(t, cluster, "typo", DEPLOYMENT);
  for (const words of ["explain", "history --since 1h"]) {
    const { stderr, exitCode } = await execa(...pluginCommand([...words.split(" "), "-n", "tpyo"]), {
      env: cluster.env,
      reject: false,
    });
    t.regex(stderr, /namespaces? "tpyo" not found/);
    t.is(exitCode, 1);
    t.is((await s.run(words)).exitCode, 0);
  }
});
