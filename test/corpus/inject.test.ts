import { cpSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import test from "ava";
import { execa } from "execa";
import { stringify } from "yaml";
import { recordRights } from "../../lib/api/rights.ts";
import { ARGS, deployment, inject, objectsOf, podIn, sidecarIn } from "../cmd/inject/fixtures.ts";
import { type ControlPlane, startControlPlane } from "../harness/control-plane.ts";
import { corpus } from "./corpus.ts";

const CORPUS = corpus("deployments");
const FILES = readdirSync(CORPUS).filter((name) => name.endsWith(".yaml"));
const read = (name: string): string => readFileSync(join(CORPUS, name), "utf8");

let cluster: ControlPlane;
test.before(async () => {
  cluster = await startControlPlane();
  for (const name of ["ops", "system", "cert-manager", "release", "demo-system"]) {
    await cluster.kubectl(["create", "namespace", name, "--save-config"]);
    await cluster.kubectl(["label", "namespace", name, "pod-security.kubernetes.io/warn=restricted"]);
  }
});
test.after.always(() => cluster?.stop());

/** A breach of the restricted standard is a warning, and so an error. */
function dryRun(input: string) {
  return cluster.kubectl(
    ["apply", "--dry-run=server", "--validate=strict", "--warnings-as-errors", "-f", "-"],
    { input },
  );
}

function write(files: Record<string, string>): void {
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(cluster.dir, path)), { recursive: true });
    writeFileSync(join(cluster.dir, path), text);
  }
}

test("the corpus has its four Deployments", (t) => {
  t.is(FILES.length, 4);
});

for (const name of FILES) {
  test.serial(
    `${name} passes a strict server dry run after inject, which repeats and undoes exactly`,
    async (t) => {
      const namespace = /^ {2}namespace:/m.test(read(name)) ? [] : ["-n", "ops"];
      for (const args of [ARGS, [...ARGS, "--socket", "--watch-namespace=ops"]]) {
        const { stdout, stderr } = await inject(read(name), [...args, ...namespace]);
        t.is(sidecarIn(stdout).name, "reconcile-sidecar", stderr);
        t.not(podIn(stdout).serviceAccountName ?? "default", "default");
        t.is((await dryRun(stdout)).stdout.split("\n").length, objectsOf(stdout).length);
        t.is((await inject(stdout, args)).stdout, stdout);
        t.is((await inject(stdout, ["--remove"])).stdout, read(name));
      }
    },
  );
}

test.serial(
  "helm installs a chart through the post-renderer, in the release's namespace, and uninstalls all of it",
  async (t) => {
    write({
      "chart/Chart.yaml": "apiVersion: v2\nname: operator\nversion: 1.0.0\n",
      "chart/templates/operator.yaml": read("strimzi-cluster-operator.yaml"),
      "chart/templates/webhook.yaml": stringify(deployment({ name: "webhook", namespace: "release" })),
    });
    const homes = ["CACHE", "CONFIG", "DATA"].map((name) => [
      `HELM_${name}_HOME`,
      join(cluster.dir, "helm", name),
    ]);
    const helm = execa({ cwd: cluster.dir, env: { ...cluster.env, ...Object.fromEntries(homes) } });
    const renderer = ["deployment/strimzi-cluster-operator", ...ARGS].map(
      (arg) => `--post-renderer-args=${arg}`,
    );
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
    const { stdout } = await cluster.kubectl([
      "get",
      "deploy/strimzi-cluster-operator",
      "-n",
      "release",
      "-o",
      "yaml",
    ]);
    t.is(sidecarIn(stdout).restartPolicy, "Always");
    t.is((await ours()).length, 6);
    await helm`helm uninstall operator -n release`;
    t.deepEqual(await ours(), []);
  },
);

test.serial("Helm 3 installs the same chart by the documented command", async (t) => {
  const guide = readFileSync("docs/install.md", "utf8");
  const [documented] = /^helm install .* --post-renderer=kubectl .*(\n {2}.*)*/m.exec(guide);
  const command = documented
    .replace("helm", "helm3")
    .replace("deployment/cert-manager", "deployment/strimzi-cluster-operator")
    .replace(/(-n |--namespace=)cert-manager/g, "$1release");
  await execa("sh", ["-c", command], { cwd: cluster.dir, env: { ...cluster.env, HOME: cluster.dir } });
  const { stdout } = await cluster.kubectl(
    "get deploy/strimzi-cluster-operator -n release -o yaml".split(" "),
  );
  t.is(sidecarIn(stdout).image, "IMAGE");
});

test.serial(
  "kustomize adds the same sidecar as inject to a kubebuilder project, under the project's prefix",
  async (t) => {
    const guide = readFileSync("docs/install.md", "utf8");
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
      "config/default/manager.yaml": read("kubebuilder-manager.yaml"),
      "config/default/account.yaml":
        "apiVersion: v1\nkind: ServiceAccount\nmetadata: {name: controller-manager, namespace: system}",
      "config/default/rules.yaml": readFileSync("examples/bucket/rules.yaml", "utf8"),
      "config/default/kustomization.yaml": stringify(project) + documented,
    });
    cpSync("deploy/kustomize", join(cluster.dir, "config/reconcile-sidecar"), { recursive: true });
    const { stdout } = await execa("kustomize", ["build", join(cluster.dir, "config/default")]);
    await dryRun(stdout);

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

    const injected = (await inject(read("kubebuilder-manager.yaml"), [...ARGS, "--operator=project-v4"]))
      .stdout;
    const { env, volumeMounts, ...rest } = sidecarIn(injected);
    // kustomize rolls the pods by the ConfigMap's name, and kubebuilder's pods get the automatic token.
    t.deepEqual(sidecarIn(stdout), { ...rest, env: env.slice(0, 1), volumeMounts: volumeMounts.slice(0, 2) });
    t.deepEqual(pod.containers[0].env, podIn(injected).containers[0].env);
    t.deepEqual(pod.volumes[0], podIn(injected).volumes[0]);
    t.deepEqual(find("Role", "demo-reconcile-reader").rules, objectsOf(injected).at(-1).rules);
  },
);

test("promtool finds that the alerts fire when they should, and only then", async (t) => {
  t.regex((await execa("promtool", ["test", "rules", "test/corpus/alerts.yaml"])).stdout, /SUCCESS/);
});
