// The files in deploy/, with the real Helm, kustomize and promtool.
import { cpSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import test from "ava";
import { execa } from "execa";
import { stringify } from "yaml";
import { recordRights } from "../../lib/api/rights.ts";
import { ARGS, deployment, inject, objectsOf, podIn, sidecarIn } from "../cmd/inject/fixtures.ts";
import { dryRun, restrictedCluster } from "../cmd/inject/restricted.ts";
import type { ControlPlane } from "../harness/control-plane.ts";

/** As charts have it, with no namespace. */
const CHART = stringify({ ...deployment(), metadata: { name: "op" } });

/** Shaped as kubebuilder generates it. */
const MANAGER = stringify({
  ...deployment({
    name: "controller-manager",
    pod: { securityContext: { seccompProfile: { type: "RuntimeDefault" } } },
    container: {
      args: ["--leader-elect"],
      resources: { requests: { cpu: "10m", memory: "64Mi" }, limits: { cpu: "500m", memory: "128Mi" } },
      securityContext: {
        runAsNonRoot: true,
        allowPrivilegeEscalation: false,
        capabilities: { drop: ["ALL"] },
      },
    },
  }),
  metadata: {
    name: "controller-manager",
    namespace: "system",
    labels: { "control-plane": "controller-manager", "app.kubernetes.io/name": "project-v4" },
  },
});

let cluster: ControlPlane;
test.before(async () => {
  cluster = await restrictedCluster(["release", "demo-system"]);
});
test.after.always(() => cluster?.stop());

function write(files: Record<string, string>): void {
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(cluster.dir, path)), { recursive: true });
    writeFileSync(join(cluster.dir, path), text);
  }
}

test.serial(
  "helm installs a chart through the post-renderer, in the release's namespace, and uninstalls all of it",
  async (t) => {
    write({
      "chart/Chart.yaml": "apiVersion: v2\nname: operator\nversion: 1.0.0\n",
      "chart/templates/operator.yaml": CHART,
      "chart/templates/webhook.yaml": stringify(deployment({ name: "webhook", namespace: "release" })),
    });
    const homes = ["CACHE", "CONFIG", "DATA"].map((name) => [
      `HELM_${name}_HOME`,
      join(cluster.dir, "helm", name),
    ]);
    const helm = execa({ cwd: cluster.dir, env: { ...cluster.env, ...Object.fromEntries(homes) } });
    const renderer = ["deployment/op", ...ARGS].map((arg) => `--post-renderer-args=${arg}`);
    const ours = async (): Promise<string[]> => {
      const types = "configmaps,roles,rolebindings,clusterroles,clusterrolebindings";
      const { stdout } = await cluster.kubectl([
        "get",
        types,
        "-n",
        "release",
        "-l",
        "kubectl-reconcile.dev/sidecar-of",
        "-o",
        "name",
      ]);
      return stdout.split("\n").filter(Boolean);
    };

    await helm`helm plugin install ${resolve("deploy/helm-plugin")}`;
    const install = [
      "install",
      "operator",
      "./chart",
      "-n",
      "release",
      "--post-renderer=reconcile",
      ...renderer,
    ];
    // script(1) gives it a terminal, the only place where inject's message can show.
    const inTerminal = helm`script --quiet --return --command ${`helm ${install.join(" ")}`} /dev/null`;
    await t.throwsAsync(inTerminal, { message: /error: .* names no namespace/ });
    await helm`helm ${install} --post-renderer-args=--namespace=release`;
    const { stdout } = await cluster.kubectl(["get", "deploy/op", "-n", "release", "-o", "yaml"]);
    t.is(sidecarIn(stdout).restartPolicy, "Always");
    t.is((await ours()).length, 6);
    await helm`helm uninstall operator -n release`;
    t.deepEqual(await ours(), []);
  },
);

test.serial("Helm 3 installs the same chart by the documented command", async (t) => {
  const guide = readFileSync("docs/how-to/install.md", "utf8");
  const [documented] = /^helm install .* --post-renderer=kubectl .*(\n {2}.*)*/m.exec(guide);
  const command = documented
    .replace("helm", "helm3")
    .replace("deployment/cert-manager", "deployment/op")
    .replace(/(-n |--namespace=)cert-manager/g, "$1release");
  await execa("sh", ["-c", command], { cwd: cluster.dir, env: { ...cluster.env, HOME: cluster.dir } });
  const { stdout } = await cluster.kubectl("get deploy/op -n release -o yaml".split(" "));
  t.is(sidecarIn(stdout).image, "IMAGE");
});

test.serial(
  "kustomize adds the same sidecar as inject to a kubebuilder project, under the project's prefix",
  async (t) => {
    const guide = readFileSync("docs/how-to/install.md", "utf8");
    const [, documented] = /```yaml\n# config\/default\/kustomization.yaml\n(.*?)```/s.exec(guide);
    const byIndex = [
      { op: "add", path: "/spec/template/spec/containers/0/args/0", value: "--metrics-bind-address=:8443" },
    ];
    const project = {
      namespace: "demo-system",
      namePrefix: "demo-",
      resources: ["manager.yaml", "account.yaml"],
      patches: [{ patch: stringify(byIndex), target: { kind: "Deployment" } }],
    };
    write({
      "config/default/manager.yaml": MANAGER,
      "config/default/account.yaml":
        "apiVersion: v1\nkind: ServiceAccount\nmetadata: {name: controller-manager, namespace: system}",
      "config/default/rules.yaml": readFileSync("examples/bucket/rules.yaml", "utf8"),
      "config/default/kustomization.yaml": stringify(project) + documented,
    });
    cpSync("deploy/kustomize", join(cluster.dir, "config/reconcile-sidecar"), { recursive: true });
    const { stdout } = await execa("kustomize", ["build", join(cluster.dir, "config/default")]);
    await dryRun(cluster, stdout);

    const find = (kind: string, name: string) =>
      objectsOf(stdout).find((one) => one.kind === kind && one.metadata.name === name);
    const pod = podIn(stdout);
    t.is(pod.containers[0].args[0], byIndex[0].value);
    t.truthy(
      find("ConfigMap", pod.volumes.find(({ configMap }) => configMap).configMap.name).data["rules.yaml"],
    );
    t.deepEqual(find("Role", "demo-reconcile-sidecar").rules, recordRights("project-v4"));
    t.like(find("RoleBinding", "demo-reconcile-sidecar"), {
      roleRef: { name: "demo-reconcile-sidecar" },
      subjects: [{ name: "demo-controller-manager", namespace: "demo-system" }],
    });

    const injected = (await inject(MANAGER, [...ARGS, "--operator=project-v4"])).stdout;
    const { env, volumeMounts, ...rest } = sidecarIn(injected);
    // kustomize rolls the pods by the ConfigMap's name, and kubebuilder's pods get the automatic token.
    t.deepEqual(sidecarIn(stdout), { ...rest, env: env.slice(0, 1), volumeMounts: volumeMounts.slice(0, 2) });
    t.deepEqual(pod.containers[0].env, podIn(injected).containers[0].env);
    t.deepEqual(pod.volumes[0], podIn(injected).volumes[0]);
    t.deepEqual(find("Role", "demo-reconcile-reader").rules, objectsOf(injected).at(-1).rules);
  },
);

test("promtool finds that the alerts fire when they should, and only then", async (t) => {
  t.regex((await execa("promtool", ["test", "rules", "test/install/alerts.yaml"])).stdout, /SUCCESS/);
});
