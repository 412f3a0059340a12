import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import test from "ava";
import { stringify } from "yaml";
import { parseRulesFile } from "../../../lib/rules/rules-file.ts";
import { ARGS, deployment, IMAGE, inject, objectsOf, podIn, sidecarIn, TRACK } from "./fixtures.ts";

const folder = mkdtempSync(join(tmpdir(), "inject-"));
test.after.always(() => rmSync(folder, { recursive: true }));

function saved(name: string, text: string): string {
  writeFileSync(join(folder, name), text);
  return join(folder, name);
}

const yaml = (options = {}): string => stringify(deployment(options));
const names = (text: string): string[] =>
  objectsOf(text).map(({ kind, metadata }) =>
    [kind, metadata.namespace, metadata.name].filter(Boolean).join(" "),
  );
const CRD = readFileSync("examples/bucket/crd.yaml", "utf8");

const HAND_WRITTEN = `# Licence header
---
apiVersion: v1
kind: ConfigMap   # untouched
metadata: {name: other,   namespace: ops}
data:
    mode: 0644
    flag: 'on'
    big: 9007199254740993
    script: |
      ---
      not a separator
---
# Source: chart/templates/empty.yaml
---
apiVersion: apps/v1
kind: Deployment
metadata:
    name: op # the operator
    annotations:
spec:
    selector: {matchLabels: {app: op}}
    template:
        metadata:
            labels: {app: op}
        spec:
            volumes: [] # none yet

            # The one container
            containers:
            -   name: manager
                image: "operator:1"
                env:
                - name: A
                  value: |
                    text
            # the end
---
apiVersion: v1
kind: Service
metadata: {name: after}
`;

for (const extra of [[], ["--socket"]]) {
  test.serial(
    `comments and other documents pass through, twice gives the same bytes, and --remove undoes it ${extra}`,
    async (t) => {
      const once = await inject(HAND_WRITTEN, [...ARGS, ...extra]);
      t.is(once.exitCode, 0, once.stderr);
      t.true(once.stdout.startsWith(HAND_WRITTEN.slice(0, HAND_WRITTEN.indexOf("    annotations:"))));
      for (const [comment] of HAND_WRITTEN.matchAll(/#.*/g)) t.true(once.stdout.includes(comment), comment);
      t.is((await inject(once.stdout, [...ARGS, ...extra])).stdout, once.stdout);
      t.is((await inject(once.stdout, ["--remove"])).stdout, HAND_WRITTEN);
    },
  );
}

test.serial("injecting with other options replaces the sidecar and takes back rights", async (t) => {
  const narrow = [...TRACK, "--image=sidecar:2", "--watch-namespace=a"];
  const wide = await inject(yaml(), [...ARGS, "--socket"]);
  t.is((await inject(wide.stdout, narrow)).stdout, (await inject(yaml(), narrow)).stdout);
});

test.serial("an earlier operator name stays, since the records are kept under it", async (t) => {
  const first = await inject(yaml(), [...ARGS, "--operator=buckets"]);
  t.is((await inject(first.stdout)).stdout, first.stdout);
});

test.serial("manifests as people save them give the same objects as a clean one", async (t) => {
  const object = deployment();
  const clean = objectsOf((await inject(yaml())).stdout);
  const list = { apiVersion: "v1", kind: "List", items: [object] };
  const forms = {
    crlf: yaml().replaceAll("\n", "\r\n"),
    bom: `\uFEFF${yaml()}`,
    "empty documents": `---\n---\n# nothing\n---\n${yaml()}---\n\n---`,
    "no final newline": yaml().trimEnd(),
    "an end marker": `---\n${yaml()}...\n`,
    json: JSON.stringify(object, undefined, "\t"),
    "flow style": `---\n${stringify(object, { collectionStyle: "flow" })}`,
    list: stringify(list),
    "json list": `\uFEFF${JSON.stringify(list)}\r\n`,
    anchors: yaml()
      .replace("matchLabels:", "matchLabels: &app")
      .replace(/ labels:\n.*/, " labels: *app"),
    "a merge key": yaml().replace("serviceAccountName: op", "<<: {serviceAccountName: op}"),
  };
  for (const [form, text] of Object.entries(forms)) {
    const { stdout, stderr } = await inject(text);
    t.deepEqual(objectsOf(stdout), clean, `${form}: ${stderr}`);
    t.is((await inject(stdout)).stdout, stdout, form);
  }
});

test.serial("a container that shares its env through an anchor does not get the socket", async (t) => {
  const env = [{ name: "A", value: "1" }];
  const containers = ["manager", "proxy"].map((name) => ({ name, image: "i", env }));
  const text = `# kept\n${yaml({ pod: { containers } })}`;
  t.regex(text, /env: \*a1/);
  const { stdout } = await inject(text, [...ARGS, "--socket"]);
  t.deepEqual(
    podIn(stdout).containers.map(({ env }) => env.length),
    [2, 1],
  );
  t.true(stdout.startsWith("# kept\n"));
});

test.serial(
  "rules files as people save them give the same bytes, and the sidecar the same rules",
  async (t) => {
    const entry = {
      resource: "buckets.demo.example.com",
      ignore: ["spec.tier"],
      groups: { on: ["spec.tier"] },
      labels: ["*"],
    };
    const rules = { kinds: [{ ...entry, resyncAfter: "1h30m", appliedWhen: 'status.phase == "Ready"' }] };
    const run = (text: string) => inject(yaml(), [...IMAGE, "--config", saved("rules.yaml", text)]);
    const clean = (await run(stringify(rules))).stdout;
    t.deepEqual(parseRulesFile(objectsOf(clean)[1].data["rules.yaml"]), parseRulesFile(stringify(rules)));
    const forms = [
      `\uFEFF# ours\r\n${stringify(rules).replaceAll("\n", "\r\n")}`,
      `---\n---\n${stringify(rules)}---\n`,
      JSON.stringify(rules),
      stringify({ kinds: [{ ...rules.kinds[0], groups: { on: entry.ignore } }] }),
    ];
    t.regex(forms[3], /&a1/);
    for (const text of forms) t.is((await run(text)).stdout, clean);
    t.notDeepEqual(
      sidecarIn((await run(stringify({ kinds: [entry] }))).stdout),
      sidecarIn(clean),
      "new rules roll the pods",
    );
  },
);

test.serial("watched namespaces get Roles, and only a cluster-scoped kind a ClusterRole", async (t) => {
  const { stdout } = await inject(yaml(), [...ARGS, "--track=nodes", "--watch-namespace=b,a"]);
  t.deepEqual(
    names(stdout).filter((name) => /Role /.test(name)),
    [
      "Role ops reconcile-sidecar-op",
      "Role a reconcile-sidecar:ops:op",
      "Role b reconcile-sidecar:ops:op",
      "ClusterRole reconcile-sidecar:ops:op",
      "Role ops reconcile-reader-op",
    ],
  );
  const clusterRole = objectsOf(stdout).find(({ kind }) => kind === "ClusterRole");
  t.deepEqual(
    clusterRole.rules.flatMap(({ resources }) => resources),
    ["nodes", "nodes/status", "events"],
  );
});

test.serial("types get their exact names, and status rights only where a stamp can go", async (t) => {
  const granted = async (args: string[], input = yaml()): Promise<string[]> =>
    objectsOf((await inject(input, [...IMAGE, ...args])).stdout)
      .find(({ kind }) => kind === "ClusterRole")
      .rules.map(({ apiGroups, resources }) => `${apiGroups}:${resources}`);
  t.deepEqual(await granted(["--track=cm,Deploy"]), [
    ":configmaps",
    "apps:deployments",
    "apps:deployments/status",
    ":events",
  ]);
  t.deepEqual(await granted(["--track=as.v1beta2.x.io", "--status=off"]), ["x.io:as", ":events"]);
  t.deepEqual(await granted(["--track=bk", "--status=off"], `${CRD}---\n${yaml()}`), [
    "demo.example.com:buckets",
    ":events",
  ]);
});

test.serial(
  "the default ServiceAccount is never bound: the pod gets a new one, and the user is told",
  async (t) => {
    const binding = `kind: RoleBinding\napiVersion: rbac.authorization.k8s.io/v1\nmetadata: {name: old}\nsubjects: [{kind: ServiceAccount, name: default}]`;
    for (const serviceAccountName of [undefined, "", "default"]) {
      const input = `${yaml({ pod: { serviceAccountName } })}---\n${binding}\n`;
      const { stdout, stderr } = await inject(input);
      const subjects = objectsOf(stdout)
        .slice(0, -1)
        .flatMap(({ subjects }) => subjects ?? []);
      t.deepEqual([...new Set(subjects.map(({ name }) => name))], [podIn(stdout).serviceAccountName]);
      t.is(names(stdout)[1], "ServiceAccount ops reconcile-sidecar-op");
      t.regex(stderr, /now runs as a new one.*rolebinding\/old/);
      t.is((await inject(stdout, ["--remove"])).stdout, input);
    }
  },
);

test.serial("a missing namespace is -n, else the context's", async (t) => {
  const KUBECONFIG = saved("config", "current-context: c\ncontexts: [{name: c, context: {namespace: mine}}]");
  const chosen = async (args: string[], env: object): Promise<string[]> => {
    const { stdout } = await inject(yaml().replace("  namespace: ops\n", ""), [...ARGS, ...args], env);
    return [...new Set(objectsOf(stdout).flatMap(({ metadata }) => metadata.namespace ?? []))];
  };
  t.deepEqual(await chosen([], { KUBECONFIG }), ["mine"]);
  t.deepEqual(await chosen(["-n", "given"], { KUBECONFIG }), ["given"]);
});

test.serial(
  "under hostNetwork the sidecar opens no port, and only the operator gets the socket",
  async (t) => {
    const containers = ["proxy", "manager"].map((name) => ({ name, image: "i" }));
    const { stdout } = await inject(yaml({ pod: { hostNetwork: true, containers } }), [
      ...ARGS,
      "-c",
      "manager",
    ]);
    const [proxy, manager] = podIn(stdout).containers;
    t.deepEqual(proxy, containers[0]);
    t.deepEqual(
      sidecarIn(stdout).args.filter((arg) => /listen/.test(arg)),
      [`--listen=${manager.env[0].value}`],
    );
    t.true(manager.env[0].value.startsWith(`unix:${manager.volumeMounts[0].mountPath}/`));
    t.is(sidecarIn(stdout).ports, undefined);
  },
);

test.serial("the sidecar fits round the pod's ports, init containers, user and shutdown time", async (t) => {
  const pod = {
    initContainers: [{ name: "first", image: "i" }],
    securityContext: { runAsUser: 0 },
    terminationGracePeriodSeconds: 600,
  };
  const container = { ports: [{ containerPort: 9876 }, { containerPort: 9877 }] };
  const { stdout } = await inject(yaml({ pod, container }));
  t.deepEqual(
    podIn(stdout).initContainers.map(({ name }) => name),
    ["first", "reconcile-sidecar"],
  );
  t.like(sidecarIn(stdout), {
    restartPolicy: "Always",
    readinessProbe: undefined,
    startupProbe: undefined,
    securityContext: { runAsUser: 65532 },
  });
  t.regex(sidecarIn(stdout).args.join(" "), /--listen=unix:.* --metrics-listen=:9878 --grace-period=660s/);
});

test.serial("--disk sizes the volume, and the cache to half of it", async (t) => {
  const { stdout } = await inject(yaml(), [...ARGS, "--disk=3Gi"]);
  t.is(podIn(stdout).volumes[0].emptyDir.sizeLimit, "3Gi");
  t.true(sidecarIn(stdout).args.includes("--cache-size=1536Mi"));
});

test.serial("one of several workloads is picked by name, and the others stay as they are", async (t) => {
  const other = yaml({ name: "webhook" });
  const { stdout } = await inject(`${other}---\n${yaml()}`, [...ARGS, "deploy/op"]);
  t.is(stdout, `${other}---\n${(await inject(yaml())).stdout}`);
});

test.serial("the sidecar has a seccomp profile of its own only where the pod's containers do", async (t) => {
  const profile = { seccompProfile: { type: "RuntimeDefault" } };
  const bare = { securityContext: undefined };
  for (const [options, expected] of [
    [{}, profile.seccompProfile],
    [{ container: bare }, undefined],
    [{ container: bare, pod: { securityContext: profile } }, undefined],
  ])
    t.deepEqual(sidecarIn((await inject(yaml(options))).stdout).securityContext.seccompProfile, expected);
});

test.serial("every container is told the address, and one that set it keeps it after --remove", async (t) => {
  const env = [{ name: "RECONCILE_SIDECAR_ADDRESS", value: "127.0.0.1:9876" }];
  const containers = [{ name: "proxy" }, { name: "manager", env: [] }, { name: "own", env }];
  const input = yaml({ pod: { containers } });
  const envs = (text: string) => podIn(text).containers.map((container) => container.env);
  const { stdout } = await inject(input);
  t.deepEqual(envs(stdout), [env, env, env]);
  t.is((await inject(stdout, ["--remove"])).stdout, input);
  t.deepEqual(envs((await inject(stdout, [...ARGS, "-c", "manager"])).stdout), [undefined, env, env]);
});

test.serial("text that kubectl would read as a number stays quoted in a List", async (t) => {
  const container = { args: ["0X1F", "0B1", "0O7"] };
  const { stdout } = await inject(JSON.stringify({ kind: "List", items: [deployment({ container })] }));
  t.like(podIn(stdout).containers[0], container);
});

const REFUSALS: [string, string, string[], RegExp][] = [
  ["no image", yaml(), TRACK, /--image is required/],
  ["--standalone with no operator's name", CRD, [...ARGS, "--standalone"], /needs --operator/],
  ["--standalone with a workload", CRD, [...ARGS, "--standalone", "deploy/op"], /leave out deploy\/op/],
  ["no type", yaml(), IMAGE, /--track TYPE, or --config FILE/],
  ["a type that only a cluster knows", yaml(), [...IMAGE, "--track=Bucket"], /write PLURAL.GROUP/],
  ["a singular", yaml(), [...IMAGE, "--track=bucket.demo.example.com"], /write PLURAL.GROUP/],
  ["Secrets", yaml(), [...IMAGE, "--track=secrets"], /never tracked/],
  ["one type under two names", yaml(), [...IMAGE, "--track=cm,configmaps"], /tracked twice/],
  [
    "a path that the CRD rules out",
    `${CRD}---\n${yaml()}`,
    [...IMAGE, "--config", saved("typo", "kinds: [{resource: bk, ignore: [spec.teir]}]")],
    /nearest path is spec.tier/,
  ],
  [
    "bad CEL",
    yaml(),
    [...IMAGE, "--config", saved("cel", "kinds: [{resource: cm, appliedWhen: 'a b'}]")],
    /cel: appliedWhen/,
  ],
  ["no workload", CRD, ARGS, /has no workload/],
  ["two workloads", `${yaml()}---\n${yaml({ name: "b" })}`, ARGS, /deployment\/op, deployment\/b/],
  ["broken YAML", "kind: A\napiVersion: v1\n---\na: 1\n b: [\n", ARGS, /standard input, line [45]/],
  [
    "a pod of the wrong shape",
    yaml({ pod: { volumes: "x" } }),
    ARGS,
    /deployment\/op: spec.template.spec.volumes/,
  ],
  ["another namespace than the workload's", yaml(), [...ARGS, "-n", "x"], /leave out -n/],
  ["a size without a unit", yaml(), [...ARGS, "--disk=512"], /invalid --disk/],
  ["a memory limit in a BestEffort pod", yaml(), [...ARGS, "--memory=1Gi"], /BestEffort/],
  ["an empty namespace to watch", yaml(), [...ARGS, "--watch-namespace="], /invalid --watch-namespace/],
  [
    "a container of the sidecar's name",
    yaml({ container: { name: "reconcile-sidecar" } }),
    ARGS,
    /did not add/,
  ],
];

for (const [what, input, args, message] of REFUSALS) {
  test.serial(`it refuses ${what}, and prints no manifest`, async (t) => {
    const { exitCode, stdout, stderr } = await inject(input, args);
    t.not(exitCode, 0);
    t.is(stdout, "");
    t.regex(stderr, message);
  });
}
