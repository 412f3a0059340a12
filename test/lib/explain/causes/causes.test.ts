import test from "ava";
import { childTypes } from "../../../../lib/status/children.ts";
import { assumedType, findType } from "../../../../lib/status/well-known-types.ts";
import { among, explainAmong, RECORDED_AT, recorded } from "./recorded.ts";

const INCIDENTS: [file: string, subject: string, chain: string, root: RegExp, next: RegExp][] = [
  [
    "shop",
    "Kustomization/web",
    "Kustomization Deployment ReplicaSet Pod",
    /CrashLoopBackOff: it exited with code 1/,
    /^kubectl logs pod\/db-\S+ -n shop --container=db --previous$/,
  ],
  [
    "shop",
    "Certificate/web",
    "CertificateRequest Issuer",
    /does not exist/,
    /^create the Issuer letsencrypt in shop, or correct spec.issuerRef of certificate\/web$/,
  ],
  [
    "no-cluster-issuer",
    "Certificate/web",
    "CertificateRequest ClusterIssuer",
    /does not exist/,
    /^create the ClusterIssuer corp, or/,
  ],
  [
    "no-ca-secret",
    "Certificate/web",
    "CertificateRequest Issuer Secret",
    /does not exist/,
    /^create the Secret root-ca in ca, or correct that name in issuer\/internal$/,
  ],
  [
    "wrong-branch",
    "Kustomization/web",
    "GitRepository",
    /refs\/heads\/mian/,
    /^check spec.ref.branch and spec.url.*kubectl edit gitrepository/,
  ],
  ["wrong-path", "Kustomization/nowhere", "Kustomization", /path not found/, /^check spec.path/],
  [
    "no-source",
    "Kustomization/web",
    "GitRepository",
    /does not exist/,
    /^create the GitRepository shop in nosource, or correct spec.sourceRef/,
  ],
  [
    "no-git-secret",
    "Kustomization/web",
    "GitRepository Secret",
    /does not exist/,
    /correct spec.secretRef of gitrepository\/shop$/,
  ],
  [
    "unchecked-workload",
    "Kustomization/db",
    "Deployment ReplicaSet Pod",
    /CrashLoopBackOff/,
    /^kubectl logs/,
  ],
  [
    "cycle",
    "Kustomization/apps",
    "Kustomization Kustomization",
    /cycle/,
    /^remove apps from spec.dependsOn of kustomization\/infra$/,
  ],
  [
    "suspended-dependency",
    "Kustomization/apps",
    "Kustomization",
    /paused by spec.suspend/,
    /^kubectl reconcile resume \S+\/infra /,
  ],
  [
    "quota",
    "Deployment/web",
    "ReplicaSet ResourceQuota",
    /limited: pods=2/,
    /kubectl edit resourcequota\/small -n quota$/,
  ],
  [
    "wrong-image",
    "Deployment/web",
    "ReplicaSet Pod",
    /ImagePullBackOff.*web:typo/,
    /^correct the image of container app in deployment\/web/,
  ],
  [
    "no-env-secret",
    "Deployment/web",
    "ReplicaSet Pod Secret",
    /does not exist/,
    /^create the Secret db in config/,
  ],
  [
    "no-storage-class",
    "StatefulSet/db",
    "Pod PersistentVolumeClaim StorageClass",
    /does not exist/,
    /^create the StorageClass fast, or make persistentvolumeclaim\/\S+ anew with another/,
  ],
  [
    "failed-job",
    "Job/migrate",
    "Pod",
    /exited with code 2/,
    /^kubectl logs pod\/\S+ -n job --container=app$/,
  ],
  [
    "held-pod",
    "Deployment/web",
    "ReplicaSet Pod",
    /finalizer example.com\/drain/,
    /has not removed example.com\/drain from pod\//,
  ],
  [
    "held-namespace",
    "Namespace/held",
    "ConfigMap",
    /finalizer example.com\/backup/,
    /from configmap\/backup/,
  ],
];

for (const [file, subject, chain, root, next] of INCIDENTS) {
  test(`in the incident ${file}, ${subject} leads through ${chain}`, async (t) => {
    const found = await explainAmong(recorded(file), subject);
    t.is(found.kinds, chain);
    t.regex(found.causes.at(-1).message, root);
    t.regex(found.next, next);
  });
}

test("healthy objects have no cause and no next step", async (t) => {
  for (const subject of ["Kustomization/web", "Kustomization/apps", "Deployment/web", "GitRepository/shop"]) {
    t.like(await explainAmong(recorded("healthy"), subject), {
      state: "Applied",
      causes: [],
      next: undefined,
    });
  }
});

test("a Deployment whose Pods crash shows them as one line, and leaves a healthy one out", async (t) => {
  const objects = recorded("shop");
  const lastLine = async () => (await explainAmong(objects, "Deployment/db")).linesOf("causeChain").slice(2);
  t.regex(
    (await lastLine()).join("\n"),
    /^ +└─ pod\/\S+ and 2 more: container db is in CrashLoopBackOff[^\n]*$/,
  );
  objects.find(({ kind }) => kind === "Pod").status = recorded("healthy").find(
    ({ kind }) => kind === "Pod",
  ).status;
  t.regex((await lastLine()).join("\n"), /^ +└─ pod\/\S+ and 1 more: [^\n]*$/);
});

test("a Certificate without its Issuer is Failed, but not when the Issuer was merely not saved", async (t) => {
  const objects = recorded("shop");
  t.like(await explainAmong(objects, "Certificate/web"), { state: "Failed" });
  t.like(await explainAmong([among(objects, "Certificate/web")], "Certificate/web"), {
    state: "Applying",
    causes: [],
  });
});

test("a Kustomization that does not build is not blamed on what it applied earlier", async (t) => {
  const objects = recorded("shop");
  const ready = among(objects, "Kustomization/db").status.conditions.find(({ type }) => type === "Ready");
  Object.assign(ready, { reason: "BuildFailed", message: "bad YAML" });
  const { causes, next } = await explainAmong(objects, "Kustomization/db");
  t.like(causes, [{ kind: "Kustomization", name: "db" }]);
  t.regex(next, /^correct the manifests under .\/db in its source, then: .* --with-source --wait$/);
});

test("a rollout whose Pod is only starting may be waited for, until a warning says otherwise", async (t) => {
  const objects = recorded("wrong-image");
  const pod = objects.find(({ kind, status }) => kind === "Pod" && status.phase === "Pending");
  pod.status.containerStatuses[0].state = { waiting: { reason: "ContainerCreating" } };
  const warning = (minutes: number) => ({
    apiVersion: "v1",
    kind: "Event",
    metadata: { namespace: "image" },
    type: "Warning",
    reason: "FailedMount",
    message: 'configmap "tls" not found',
    involvedObject: { kind: "Pod", ...pod.metadata },
    lastTimestamp: new Date(RECORDED_AT - minutes * 60_000).toISOString(),
  });
  const stale = await explainAmong([...objects, warning(30)], "Deployment/web");
  t.regex(stale.next, /^kubectl reconcile wait/);
  t.notRegex(stale.verdict, /cause/);
  t.like(await explainAmong([...objects, warning(1)], "Deployment/web"), {
    kinds: "ReplicaSet Pod ConfigMap",
    next: "create the ConfigMap tls in image, or correct that name in deployment/web",
  });
});

const custom = (kind: string, name: string, ready: string | true, spec = {}, metadata = {}) => ({
  apiVersion: "db.example.com/v1",
  kind,
  metadata: { name, namespace: "prod", uid: `${kind}-${name}`, generation: 1, ...metadata },
  spec,
  status: {
    conditions: [
      {
        type: "Ready",
        observedGeneration: 1,
        ...(ready === true ? { status: "True" } : { status: "False", reason: "Error", message: ready }),
      },
    ],
  },
});
const ownedBy = ({ kind, metadata: { name, uid } }) => ({ ownerReferences: [{ kind, name, uid }] });

for (const [field, spec] of Object.entries({
  "a field's name": { serverRef: { name: "main" } },
  "the end of a field's name": { backup: { primaryServerRef: { name: "main" } } },
  "a list": { serverRefs: [{ name: "other" }, { name: "main" }] },
  "a kind": { workloadRef: { apiVersion: "db.example.com/v2", kind: "Server", name: "main" } },
})) {
  test(`an unknown operator's reference is followed by ${field}`, async (t) => {
    const objects = [
      custom("User", "ann", "no connection", spec),
      custom("Server", "main", "disk full"),
      custom("Server", "other", true),
    ];
    t.like((await explainAmong(objects, "User/ann")).causes, [
      { kind: "Server", name: "main", message: "Error: disk full" },
    ]);
  });
}

test("optional references, those in templates, and a child's reference to its owner are not followed", async (t) => {
  const spec = { serverRef: { name: "main", optional: true }, template: { serverRef: { name: "main" } } };
  const user = custom("User", "ann", "bad", spec);
  const grant = custom("Grant", "read", "denied", { userRef: { name: "ann" } }, ownedBy(user));
  t.is((await explainAmong([user, grant, custom("Server", "main", "disk full")], "User/ann")).kinds, "Grant");
});

test("a cause's message hides a credential from its own spec, and from its owner's", async (t) => {
  const owner = custom("Server", "main", "not ready", { password: "hunter2-owner" });
  const child = custom(
    "Disk",
    "d",
    "refused hunter2-owner and hunter2-child",
    { password: "hunter2-child" },
    ownedBy(owner),
  );
  const found = await explainAmong([owner, child], "Server/main");
  t.is(found.kinds, "Disk");
  t.notRegex(JSON.stringify(found), /hunter2/);
});

test("a credential that was taken for the name of a Secret stays hidden", async (t) => {
  const server = custom("Server", "main", 'secrets "hunter2-owner" not found', { password: "hunter2-owner" });
  const found = await explainAmong([server], "Server/main");
  t.is(found.kinds, "Secret");
  t.notRegex(JSON.stringify(found), /hunter2/);
});

test("the search stops at ten links, and the drawing at four siblings", async (t) => {
  const chain = Array.from({ length: 30 }, (_, n) =>
    custom("Server", `s${n}`, "down", { serverRef: { name: `s${n + 1}` } }),
  );
  const deep = await explainAmong(chain, "Server/s0");
  t.is(deep.causes.length, 10);
  t.regex(deep.linesOf("unreadLinks")[0], /stopped after 10 links/);
  const owner = custom("Server", "main", "down");
  const disks = Array.from({ length: 50 }, (_, n) =>
    custom("Disk", `d${n}`, `error ${n} on write`, {}, ownedBy(owner)),
  );
  t.is((await explainAmong([owner, ...disks], "Server/main")).linesOf("causeChain").at(-1), "└─ and 46 more");
});

test("a claim that is being deleted names the Pod that uses it", async (t) => {
  const objects = recorded("no-storage-class");
  const held = { deletionTimestamp: "2027-01-01T07:08:00Z", finalizers: ["kubernetes.io/pvc-protection"] };
  Object.assign(among(objects, "PersistentVolumeClaim/data-db-0").metadata, held);
  const { causes, next } = await explainAmong(objects, "PersistentVolumeClaim/data-db-0");
  t.like(causes, [{ kind: "Pod", name: "db-0" }]);
  t.regex(next, /^stop pod\/db-0/);
});

test("fields of the wrong shape, as a saved file may have, break nothing", async (t) => {
  const spec = { dependsOn: [null, 7, {}], aRef: [[null]], healthChecks: "x", selector: 3 };
  const odd = custom("Server", "main", "down", spec, { ownerReferences: [null, 1] });
  Object.assign(odd.status, { inventory: { entries: [null, { id: "_" }] }, containerStatuses: [null] });
  t.is((await explainAmong([odd], "Server/main")).kinds, "Server");
});

test("of several kinds with one name, the referrer's own project's is meant", (t) => {
  const types = [
    assumedType("demo.example.com/v1", "Bucket"),
    assumedType("source.toolkit.fluxcd.io/v1", "Bucket"),
  ];
  const from = among(recorded("shop"), "Kustomization/web");
  t.is(findType({ kinds: ["Bucket"] }, types, from), types[1]);
  t.is(findType({ kinds: ["Bucket"], guessed: true }, types.slice(0, 1), from), undefined);
});

test("children are looked for among at most ten of an operator's kinds, the likeliest first", (t) => {
  const kinds = [...Array.from({ length: 40 }, (_, n) => `Other${n}`), "ServerReplica"];
  const types = [assumedType("v1", "Secret"), ...kinds.map((kind) => assumedType("db.example.com/v1", kind))];
  const found = childTypes(custom("Server", "main", true), types);
  t.deepEqual([found.length, found[0].kind], [10, "ServerReplica"]);
});

test("a warning about an earlier object of the same name is left out", async (t) => {
  const objects = recorded("failed-job");
  t.is((await explainAmong(objects, "Job/migrate")).linesOf("warningEvents").length, 1);
  objects.find(({ kind }) => kind === "Event").involvedObject.uid = "earlier";
  t.is((await explainAmong(objects, "Job/migrate")).linesOf("warningEvents"), undefined);
});

test("a Pod that has lost Ready with its containers unchanged leads to its Node", async (t) => {
  const pod = recorded("healthy").find(({ kind }) => kind === "Pod");
  pod.spec.nodeName = "n1";
  pod.status.conditions.find(({ type }) => type === "Ready").status = "False";
  const conditions = [
    {
      type: "Ready",
      status: "Unknown",
      reason: "NodeStatusUnknown",
      message: "Kubelet stopped posting node status.",
    },
  ];
  const node = { apiVersion: "v1", kind: "Node", metadata: { name: "n1" }, status: { conditions } };
  const { kinds, next } = await explainAmong([pod, node], `Pod/${pod.metadata.name}`);
  t.is(kinds, "Node");
  t.regex(next, /its kubelet runs.*: kubectl describe node\/n1$/);
});

test("a namespace that an unavailable API holds leads to its APIService", async (t) => {
  const [namespace] = recorded("held-namespace");
  const message =
    "Discovery failed for some groups, 1 failing: unable to retrieve the complete list of server APIs: metrics.k8s.io/v1beta1: stale GroupVersion discovery: metrics.k8s.io/v1beta1";
  namespace.status.conditions = [{ type: "NamespaceDeletionDiscoveryFailure", status: "True", message }];
  const status = {
    conditions: [{ type: "Available", status: "False", reason: "MissingEndpoints", message: "no addresses" }],
  };
  const api = {
    apiVersion: "apiregistration.k8s.io/v1",
    kind: "APIService",
    metadata: { name: "v1beta1.metrics.k8s.io" },
    status,
  };
  t.is((await explainAmong([namespace, api], "Namespace/held")).kinds, "APIService");
});

test("an Argo CD Application leads to its resources, unless they are in another cluster", async (t) => {
  const application = (server: string) => ({
    apiVersion: "argoproj.io/v1alpha1",
    kind: "Application",
    metadata: { name: "shop", namespace: "argocd" },
    spec: { destination: { server } },
    status: {
      health: { status: "Degraded" },
      resources: [{ group: "apps", kind: "Deployment", namespace: "shop", name: "db" }],
    },
  });
  const kinds = async (server: string) =>
    (await explainAmong([application(server), ...recorded("shop")], "Application/shop")).kinds;
  t.is(await kinds("https://kubernetes.default.svc"), "Deployment ReplicaSet Pod");
  t.is(await kinds("https://edge.example.com"), "Application");
});
