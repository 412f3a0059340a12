import { readFileSync } from "node:fs";
import test from "ava";
import { stringify } from "yaml";
import { type ControlPlane, startControlPlane } from "../../harness/control-plane.ts";
import { eventually } from "../../harness/eventually.ts";
import { ARGS, deployment, IMAGE, inject, objectsOf, podIn, sidecarIn } from "./fixtures.ts";

let cluster: ControlPlane;
test.before(async () => {
  cluster = await startControlPlane();
  await cluster.apply(readFileSync("examples/bucket/crd.yaml", "utf8"));
  await cluster.serviceAccountToken("ops", "op");
  await cluster.serviceAccountToken("watched", "unused");
  await cluster.kubectl(["label", "namespace", "ops", "pod-security.kubernetes.io/enforce=restricted"]);
});
test.after.always(() => cluster?.stop());

const apply = (input: string) => cluster.kubectl(["apply", "-f", "-"], { input });

async function admitted(spec: object) {
  const body = { apiVersion: "v1", kind: "Pod", metadata: { name: "p" }, spec };
  const query = { dryRun: "All", fieldValidation: "Strict" };
  return cluster.client.request({ method: "POST", path: "/api/v1/namespaces/ops/pods", query, body });
}

const CLASSES: [string, object, object?][] = [
  ["BestEffort", {}],
  ["BestEffort", { requests: { cpu: "0", "ephemeral-storage": "1Gi" } }],
  ["Burstable", { requests: { cpu: "10m" } }],
  ["Burstable", { requests: { cpu: "10m" }, limits: { cpu: 1, memory: "1Gi" } }],
  ["Guaranteed", { limits: { cpu: 1, memory: "1Gi" } }],
  ["Guaranteed", { requests: { cpu: "500m", memory: "1024Mi" }, limits: { cpu: 0.5, memory: "1Gi" } }],
  ["Guaranteed", {}, { limits: { cpu: "100m", memory: "64Mi" } }],
];

test.serial(
  "the pod passes the restricted standard and keeps its QoS class, with a memory limit where that allows",
  async (t) => {
    for (const [qosClass, resources, podResources] of CLASSES) {
      const bare = deployment({ container: { resources }, pod: { resources: podResources } });
      const { stdout } = await inject(stringify(bare));
      t.is((await admitted(bare.spec.template.spec)).status.qosClass, qosClass);
      t.is((await admitted(podIn(stdout))).status.qosClass, qosClass, JSON.stringify(resources));
      t.is(Boolean(sidecarIn(stdout).resources?.limits.memory), qosClass !== "BestEffort" && !podResources);
    }
  },
);

test.serial("the account gets rights in the watched namespace, and no others", async (t) => {
  await apply((await inject(stringify(deployment()), [...ARGS, "--watch-namespace=watched"])).stdout);
  const can = async (question: string): Promise<boolean> => {
    const args = ["auth", "can-i", "--as=system:serviceaccount:ops:op", ...question.split(" ")];
    return (await cluster.kubectl(args, { reject: false })).exitCode === 0;
  };
  await eventually(() => can("watch buckets -n watched"));
  t.true(await can("patch buckets --subresource=status -n watched"));
  t.true(await can("update leases/reconcile-sidecar-op -n ops"));
  for (const question of [
    "patch buckets -n watched",
    "get buckets -n ops",
    "list buckets -A",
    "update leases/other -n ops",
  ]) {
    t.false(await can(question), question);
  }
});

test.serial(
  "a live workload is injected, upgraded and restored, and inject itself changes nothing",
  async (t) => {
    await apply(stringify(deployment({ name: "live", pod: { serviceAccountName: undefined } })));
    const live = async () =>
      JSON.parse((await cluster.kubectl(["get", "deploy/live", "-n", "ops", "-o", "json"])).stdout);
    const run = async (args: string[]) =>
      cluster.kubectl(["reconcile", "inject", "deploy/live", "-n", "ops", ...args]);
    const original = await live();

    const { stdout } = await run([...IMAGE, "--track=bk"]);
    t.deepEqual(await live(), original);
    t.regex(
      objectsOf(stdout).find(({ kind }) => kind === "ConfigMap").data["rules.yaml"],
      /buckets.demo.example.com/,
    );
    await apply(stdout);
    t.is((await live()).spec.template.spec.serviceAccountName, "reconcile-sidecar-live");

    await apply((await run(["--image=sidecar:2", "--track=bk"])).stdout);
    t.deepEqual(
      (await live()).spec.template.spec.initContainers.map(({ image }) => image),
      ["sidecar:2"],
    );

    const removal = await run(["--remove"]);
    await apply(removal.stdout);
    t.deepEqual((await live()).spec, original.spec);
    const cleanUp = /kubectl (delete .*)/.exec(removal.stderr)[1].split(" ");
    t.is((await cluster.kubectl(cleanUp)).stdout.split("\n").length, objectsOf(stdout).length - 1);
  },
);

test.serial(
  "a live object that is no workload, or a type that the cluster lacks, gets one clear line",
  async (t) => {
    const run = (args: string[]) =>
      cluster.kubectl(["reconcile", "inject", "-n", "ops", ...IMAGE, ...args], { reject: false });
    t.regex((await run(["sa/op", "--track=bk"])).stderr, /^error: sa\/op is not a Deployment/);
    t.regex((await run(["deploy/op", "--track=bukets"])).stderr, /^error: .*did you mean "buckets"/);
  },
);
