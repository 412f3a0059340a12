// What Kubernetes itself remembers, with no sidecar and no controller.
import test from "ava";
import { execa } from "execa";
import { assumedType } from "../../../lib/status/well-known-types.ts";
import { type ControlPlane, startControlPlane } from "../../harness/control-plane.ts";
import { pluginCommand } from "../../harness/programs.ts";
import { stage } from "../screens/stage.ts";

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

test("resume shows the pod template that waits", async (t) => {
  const s = await stage(t, cluster, "frozen", DEPLOYMENT);
  const { uid } = (await s.create("web", { ...specOf("web:2"), paused: true })).metadata;
  const ownerReferences = [{ apiVersion: "apps/v1", kind: "Deployment", name: "web", uid, controller: true }];
  const annotations = { "deployment.kubernetes.io/revision": "1" };
  const metadata = { name: "web-1", namespace: "frozen", labels, annotations, ownerReferences };
  await cluster.apply({ apiVersion: "apps/v1", kind: "ReplicaSet", metadata, spec: specOf("web:1") });
  t.regex((await s.run("resume deployment/web")).stdout, /image +"web:1" → "web:2".*resumed$/s);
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
