import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import test from "ava";
import { execa } from "execa";
import { stringify } from "yaml";
import { type ControlPlane, startControlPlane } from "../../harness/control-plane.ts";
import { eventually } from "../../harness/eventually.ts";
import { programs } from "../../harness/programs.ts";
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

test.serial(
  "a standalone sidecar records edits with the least rights, and is upgraded and removed",
  async (t) => {
    const STANDALONE = ["reconcile", "inject", "--standalone", "--operator=web", "-n", "ops"];
    const print = async (args: string[], env = {}) =>
      String(
        (
          await cluster.kubectl([...STANDALONE, "--track=deploy", "--watch-namespace=watched", ...args], {
            env,
          })
        ).stdout,
      );
    const manifests = await print(IMAGE);
    t.is(
      await print(IMAGE, { KUBECONFIG: "/dev/null", KUBERNETES_SERVICE_HOST: "" }),
      manifests,
      "it needs no cluster",
    );
    await apply(`${(await cluster.kubectl(["reconcile", "crds"])).stdout}\n---\n${manifests}`);
    const pod = podIn(manifests);
    t.is((await admitted(pod)).status.qosClass, "Burstable");
    const granted = (text: string) =>
      objectsOf(text).find(({ kind, metadata }) => kind === "Role" && metadata.namespace === "watched").rules;
    t.deepEqual(granted(manifests), [
      { apiGroups: ["apps"], resources: ["deployments"], verbs: ["get", "list", "watch"] },
    ]);
    t.like(granted(await print([...IMAGE, "--status=condition"]))[1], { resources: ["deployments/status"] });

    // The container's own arguments and account, with its volumes in a folder.
    writeFileSync(
      join(cluster.dir, "rules.yaml"),
      objectsOf(manifests).find(({ data }) => data).data["rules.yaml"],
    );
    const args = pod.containers[0].args
      .filter((arg) => !/^--(data-dir|metrics-listen)=/.test(arg))
      .map((arg) => arg.replace("/etc/reconcile-sidecar", cluster.dir));
    const sidecar = execa(
      process.execPath,
      [programs.sidecar, ...args, "--namespace=ops", "--listen=127.0.0.1:0"],
      {
        env: { KUBECONFIG: await cluster.serviceAccountKubeconfig("ops", pod.serviceAccountName) },
        reject: false,
      },
    );
    t.teardown(() => sidecar.kill());
    const says = (words: string, pattern: RegExp) =>
      eventually(async () => {
        const { stdout } = await cluster.kubectl(words.split(" "), { reject: false });
        if (!pattern.test(stdout)) throw new Error(`no ${pattern} in:\n${stdout}`);
        return true;
      });
    await apply(stringify(deployment({ name: "web", namespace: "watched" })));
    const status = {
      observedGeneration: 1,
      replicas: 1,
      updatedReplicas: 1,
      readyReplicas: 1,
      availableReplicas: 1,
    };
    await cluster.kubectl([
      "patch",
      "deploy/web",
      "-n",
      "watched",
      "--subresource=status",
      "-p",
      JSON.stringify({ status }),
    ]);
    await says("get reconcilerecords -n ops -o name", /web/);
    await cluster.kubectl(["set", "image", "deploy/web", "-n", "watched", "manager=operator:2"]);
    await says("reconcile diff deploy/web -n watched", /operator:1.*operator:2/s);
    await says("reconcile doctor -n ops", /has every right/);

    await apply(await print(["--image=sidecar:2"]));
    const live = ["reconcile", "inject", "deploy/reconcile-sidecar-web", "-n", "ops"];
    await t.throwsAsync(cluster.kubectl([...live, ...ARGS]), {
      message: /run inject --standalone --operator web again/,
    });
    const removal = await cluster.kubectl([...STANDALONE, "--remove"]);
    t.like(await cluster.kubectl([...live, "--remove"]), { stdout: "", stderr: removal.stderr });
    const deleted = await cluster.kubectl(/kubectl (delete .*)/.exec(removal.stderr)[1].split(" "));
    t.is(deleted.stdout.split("\n").length, objectsOf(manifests).length);
    await says("get reconcilerecords -n ops -o name", /web/);
  },
);
