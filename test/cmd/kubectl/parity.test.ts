import { mkdirSync, writeFileSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import test from "ava";
import { startControlPlane } from "../../harness/control-plane.ts";
import { startProxy } from "../../harness/proxy.ts";
import { configMaps, crdOf, crdVersion, customType, namespaceOf, objectOf } from "../../lib/kube/fixtures.ts";

// Two addresses of one API server stand for two clusters, and each sees who calls it.
const cluster = await startControlPlane();
const proxies = { east: await startProxy(cluster), west: await startProxy(cluster) };

const widgets = customType("Widget");
const gadgets = customType("Gadget");
const rivals = customType("Widget", "rival.example.org");
const bob = await cluster.serviceAccountToken("default", "bob");
const apiGroup = "rbac.authorization.k8s.io";
await cluster.apply([
  crdOf(widgets, [crdVersion("v1"), crdVersion("v1alpha1", { storage: false })], {
    shortNames: ["wd"],
    categories: ["toys"],
  }),
  crdOf(gadgets, undefined, { categories: ["toys"] }),
  crdOf(rivals, undefined, { shortNames: ["gadget2", "cm", "secret"] }),
  ...["one", "two"].map(namespaceOf),
  ...["default", "one", "two"].flatMap((namespace) =>
    [widgets, gadgets, rivals, configMaps].flatMap((type) => [
      objectOf(type, `in-${namespace}`, { namespace, labels: { tier: "web" } }),
      objectOf(type, "same", { namespace }),
    ]),
  ),
  {
    apiVersion: `${apiGroup}/v1`,
    kind: "ClusterRoleBinding",
    metadata: { name: "bob" },
    roleRef: { apiGroup, kind: "ClusterRole", name: "cluster-admin" },
    subjects: [{ kind: "ServiceAccount", namespace: "default", name: "bob" }],
  },
]);

test.after.always(async () => {
  await Promise.all([proxies.east.stop(), proxies.west.stop()]);
  await cluster.stop();
});

const cwd = join(cluster.dir, "work");
const at = (name: string, { url }: { url: string }, authority = cluster.certFile) => ({
  name,
  cluster: { server: url, "certificate-authority": authority },
});
const context = (name: string, cluster: string, user: string, namespace?: string) => ({
  name,
  context: { cluster, user, namespace },
});
const credential = JSON.stringify({
  apiVersion: "client.authentication.k8s.io/v1beta1",
  kind: "ExecCredential",
  status: { token: bob },
});

for (const [name, content] of Object.entries({
  first: {
    "current-context": "main",
    clusters: [at("east", proxies.east)],
    users: [
      { name: "admin", user: { token: cluster.token } },
      { name: "masked", user: { token: cluster.token, as: "eve", "as-groups": ["system:masters"] } },
    ],
    contexts: [
      context("main", "east", "admin", "one"),
      context("bare", "east", "admin"),
      context("across", "west", "bob", "two"),
    ],
  },
  "sub/second": {
    "current-context": "other",
    clusters: [at("west", proxies.west, "../../certs/apiserver.crt"), at("east", proxies.west)],
    users: [
      { name: "bob", user: { tokenFile: "token" } },
      { name: "admin", user: { token: bob } },
      { name: "both", user: { token: cluster.token, tokenFile: "token" } },
      {
        name: "plugin",
        user: { exec: { apiVersion: "client.authentication.k8s.io/v1beta1", command: "./login" } },
      },
    ],
    contexts: [context("other", "west", "bob", "two"), context("main", "west", "bob")],
  },
  "sub/token": `${bob}\n`,
  "sub/login": `#!/bin/sh\necho '${credential}'\n`,
  pointer: "current-context: across\nclusters: null\n",
  empty: "",
  "home/.kube/config": `\uFEFF# Saved on Windows
current-context: home
clusters:
- name: c
  cluster: &base
    server: ${proxies.west.url}/
    insecure-skip-tls-verify: yes
- {name: d, cluster: {<<: *base}}
users: [{name: u, user: {token: "${bob}"}}]
contexts: [{name: home, context: {cluster: d, user: u, namespace: two}}]
`.replaceAll("\n", "\r\n"),
  "manifests/a.json": objectOf(widgets, "in-one"),
  "manifests/b.yaml": {
    apiVersion: "v1",
    kind: "List",
    items: [objectOf(configMaps, "in-two", { namespace: "two" }), namespaceOf("two")],
  },
  "manifests/deep/c.yml": objectOf(gadgets, "same"),
  "unknown.yaml": objectOf(customType("Nothing"), "a"),
})) {
  mkdirSync(dirname(join(cwd, name)), { recursive: true });
  writeFileSync(join(cwd, name), typeof content === "string" ? content : JSON.stringify(content), {
    mode: 0o700,
  });
}

const BOTH = "first sub/second";

/** What a command selects, and where and as whom it asks. */
async function observe(command: string[], line: string, kubeconfigs: string) {
  const env = { KUBECONFIG: kubeconfigs.split(" ").join(delimiter), HOME: join(cwd, "home") };
  const input = JSON.stringify(objectOf(gadgets, "in-one"));
  const run = await cluster.kubectl([...command, "-o", "name", ...line.split(" ")], {
    cwd,
    env,
    input,
    reject: false,
  });
  const callers = Object.entries(proxies).flatMap(([name, { requests }]) =>
    requests
      .splice(0)
      .map(({ headers }) =>
        [
          name,
          headers.authorization,
          ...["user", "group", "uid"].map((key) => headers[`impersonate-${key}`]),
        ].join(" "),
      ),
  );
  const objects = String(run.stdout).split("\n").filter(Boolean).sort();
  return { failed: run.failed, objects, callers: new Set(callers), stderr: String(run.stderr) };
}

const selects = test.macro({
  title: (_title, line: string, kubeconfigs = BOTH) =>
    `"${line}" with KUBECONFIG "${kubeconfigs}" selects what kubectl selects`,
  async exec(t, line: string, kubeconfigs = BOTH) {
    const address = line.replace("WEST", proxies.west.url).replace("BOB", bob);
    const { stderr: theirs, ...kubectl } = await observe(["get"], address, kubeconfigs);
    const { stderr: ours, ...plugin } = await observe(["reconcile", "status"], address, kubeconfigs);
    t.notDeepEqual(kubectl.objects, [], theirs);
    t.deepEqual(plugin, kubectl, ours);
  },
});

for (const kubeconfigs of [
  BOTH,
  "sub/second first",
  "pointer first sub/second",
  "absent  empty first first",
  "",
]) {
  test.serial(selects, "cm", kubeconfigs);
}

for (const line of [
  "cm --kubeconfig sub/second",
  "cm --context bare",
  "cm --context=across",
  "cm --cluster west",
  "cm --user bob",
  "cm --user both",
  "cm --user plugin",
  "cm --user masked",
  "cm --user masked --as mallory",
  "cm --token BOB",
  "cm --server WEST",
  "cm -s WEST --insecure-skip-tls-verify=true --request-timeout 1m30s",
  "cm --as ann --as-group system:masters --as-group b --as-uid 7",
  "-n two cm",
  "cm -n=two",
  "cm -ntwo --namespace default",
  "cm -n two -A=false",
  "widgets",
  "Widget",
  "wd",
  "WIDGETS.rival.example.org",
  "widgets.rival",
  "widgets.v1alpha1.kube.example.com",
  "gadget2",
  "toys",
  "gadgets,cm",
  "gadgets,cm same in-one",
  "gadget/same cm/in-one ns/two",
  "gadgets same absent",
  "gadgets -l tier=web",
  "gadgets -Al !tier",
  "gadgets -A -n two",
  "ns two -A",
  "-f manifests",
  "-Rf manifests",
  "-f manifests/a.json,manifests/deep -f -",
  "-Rf manifests -l tier",
]) {
  test.serial(selects, line);
}

for (const line of [
  "cm --kubeconfig absent",
  "cm --context absent",
  "cm --cluster absent",
  "cm --user absent",
  "cm --as-group a",
  "cm --request-timeout soon",
  "nothings",
  "widgets.v9.kube.example.com",
  "secret same",
  "cm same -l tier",
  "cm same -A",
  "cm/same -A",
  "cm cm/same",
  "cm/same in-one",
  "cm/same/status",
  "cm,gadgets/same",
  "toys/same",
  "cm/",
  "cm ..",
  "cm -l ===",
  "cm -f manifests",
  "-f absent",
  "-f unknown.yaml",
]) {
  test.serial(`"${line}" is refused, as by kubectl, in one line`, async (t) => {
    const refused = { failed: true, objects: [] };
    t.like(await observe(["get"], line, BOTH), refused);
    const plugin = await observe(["reconcile", "status"], line, BOTH);
    t.like(plugin, refused);
    t.regex(plugin.stderr, /^error: .+$/);
  });
}

test.serial("-n may not contradict a file, as in kubectl", async (t) => {
  t.regex((await observe(["get"], "-f manifests -n one", BOTH)).stderr, /does not match the namespace/);
  t.regex(
    (await observe(["reconcile", "status"], "-f manifests -n one", BOTH)).stderr,
    /"two", not "one": drop -n$/,
  );
});
