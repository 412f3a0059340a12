// The path from an Ingress or a webhook, through a Service, to pods.
import test from "ava";
import { CLUSTER_WIDE, CRASHING, event, make, ownedBy, service, workload } from "./objects.ts";
import { incidentsAmong } from "./triaged.ts";

const HTTP = { name: "http", containerPort: 8080 };
const web = (container = {}, more = {}) =>
  workload("web", { container: { ports: [HTTP], ...container }, ...more });
const to = (targetPort, more = {}) => ({ ports: [{ port: 80, targetPort, ...more }] });
const ingress = (name, port = { number: 80 }) =>
  make("networking.k8s.io/v1 Ingress", "shop", {
    spec: { rules: [{ http: { paths: [{ backend: { service: { name, port } } }] } }] },
  });
const route = (name) =>
  make("gateway.networking.k8s.io/v1 HTTPRoute", "shop", {
    spec: { rules: [{ backendRefs: [{ name, port: 80 }] }] },
  });
const budget = (desiredHealthy, metadata = {}) =>
  make(
    "policy/v1 PodDisruptionBudget",
    "web",
    {
      spec: { minAvailable: desiredHealthy },
      status: { observedGeneration: 1, expectedPods: 2, desiredHealthy },
    },
    metadata,
  );
const webhook = (failurePolicy) =>
  make(
    "admissionregistration.k8s.io/v1 ValidatingWebhookConfiguration",
    "gate",
    {
      webhooks: [
        {
          name: "gate.example.com",
          failurePolicy,
          clientConfig: { service: { name: "web", namespace: "shop", port: 80 } },
        },
      ],
    },
    CLUSTER_WIDE,
  );
const OPERATOR = make("db.example.com/v1 Database", "db");

for (const [cause, ...objects] of [
  [
    "service/web: its selector app=webapp matches no pod; the nearest pods have app=web",
    service("web", { selector: { app: "webapp" } }),
    ...web(),
  ],
  [
    "service/web: its selector name=web matches no pod; the nearest pods have app=web",
    service("web", { selector: { name: "web" } }),
    ...web(),
  ],
  ["service/gone: likely: its selector app=gone matches no pod", service("gone"), ...web()],
  [
    "service/web: its targetPort htp names no port of its pods, which have 8080 (http)",
    service("web", to("htp")),
    ...web(),
  ],
  [
    "service/web: likely: its targetPort is 8081, and its pods declare only 8080 (http)",
    service("web", to(8081)),
    ...web(),
  ],
  [
    "service/web: likely: it sends UDP to port 8080, which its pods declare as TCP",
    service("web", to(8080, { protocol: "UDP" })),
    ...web(),
  ],
  ["service/site: it does not exist; the namespace has web", ingress("site"), service("web"), ...web()],
  ["service/site: it does not exist; the namespace has web", route("site"), service("web"), ...web()],
  [
    "ingress/shop: it sends to port 8080 of service/web, which has 80",
    ingress("web", { number: 8080 }),
    service("web"),
    ...web(),
  ],
  ["deployment/web: it is scaled to 0", webhook("Fail"), service("web"), ...web({}, { replicas: 0 })],
  [
    "poddisruptionbudget/web: minAvailable 2 with 2 pods allows no eviction, so every drain of their nodes hangs",
    budget(2),
  ],
]) {
  test(`${objects[0].kind} leads to ${cause}`, async (t) => {
    t.deepEqual(
      (await incidentsAmong(objects)).map((incident) => incident.cause),
      [cause],
    );
  });
}

for (const [what, ...objects] of [
  ["a path that works", ingress("web"), webhook("Fail"), service("web", to("http")), ...web()],
  ["a container that declares no port", service("web", to(8081)), ...web({ ports: [] })],
  [
    "a container that declares only its metrics",
    service("web", to(9443)),
    ...web({ ports: [{ name: "metrics", containerPort: 8080 }] }),
  ],
  ["a port that only an argument names", service("web", to(8443)), ...web({ args: ["--listen=:8443"] })],
  [
    "a second port that is not declared",
    service("web", { ports: [{ port: 80, targetPort: 8080 }, { port: 9848 }] }),
    ...web(),
  ],
  [
    "a port for metrics that are off",
    service("web", {
      ports: [
        { port: 80, targetPort: "http" },
        { port: 81, targetPort: "metrics" },
      ],
    }),
    ...web(),
  ],
  [
    "a Service for replicas, with none",
    service("web", { selector: { app: "web", role: "replica" } }),
    ...web(),
  ],
  ["an operator's Service with no pod", service("db-ro", {}, ownedBy(OPERATOR)), ...web()],
  ["a headless Service for monitoring", service("etcd", { clusterIP: "None" }), ...web()],
  ["a Service with no selector", service("outside", { selector: undefined }), ...web()],
  ["a workload that is scaled to zero", service("web"), ...web({}, { replicas: 0 }), ...workload("other")],
  ["a webhook that may be skipped", webhook("Ignore"), service("web"), ...web({}, { replicas: 0 })],
  ["a budget that allows one eviction", budget(1)],
  ["an operator's budget for its primary", budget(2, ownedBy(OPERATOR))],
  ["a Service that was saved without pods", service("web")],
  ["an Ingress that was saved without Services", ingress("web")],
]) {
  test(`${what} raises no alarm`, async (t) => t.deepEqual(await incidentsAmong(objects), []));
}

test("a crash is one incident with all that leads to it, through an Ingress and through a webhook", async (t) => {
  const [deployment, replicaSet] = workload("blocked", { state: { ready: false } });
  const refusal =
    'Error creating: failed calling webhook "gate.example.com": failed to call webhook: refused';
  const objects = [
    ingress("web"),
    webhook("Fail"),
    service("web"),
    deployment,
    replicaSet,
    event(replicaSet, "FailedCreate", refusal),
  ];
  const incidents = await incidentsAmong([...objects, ...web({}, { state: CRASHING })]);
  t.is(incidents.length, 1);
  t.regex(incidents[0].cause, /^pod\/web-.*CrashLoopBackOff/);
  t.deepEqual(incidents[0].rows, [
    "deployment/web",
    "service/web",
    "ingress/shop",
    "validatingwebhookconfiguration/gate",
    "deployment/blocked",
  ]);
});

test("an APIService that is not available leads to its pods", async (t) => {
  const status = { conditions: [{ type: "Available", status: "False", reason: "MissingEndpoints" }] };
  const spec = { service: { name: "web", namespace: "shop", port: 80 } };
  const api = make("apiregistration.k8s.io/v1 APIService", "v1.metrics", { spec, status }, CLUSTER_WIDE);
  const [{ rows }, another] = await incidentsAmong([api, service("web"), ...web({}, { state: CRASHING })]);
  t.deepEqual([rows, another], [["deployment/web", "service/web", "apiservice/v1.metrics"], undefined]);
});

test("a field that leaves out its kind's prefix is followed", async (t) => {
  const failing = (reason) => ({
    observedGeneration: 1,
    conditions: [{ type: "Ready", status: "False", reason }],
  });
  const [{ rows }] = await incidentsAmong([
    make("sql.example.com/v1 SQLDatabase", "app", {
      spec: { instanceRef: { name: "main" } },
      status: failing("DependencyNotReady"),
    }),
    make("sql.example.com/v1 SQLInstance", "main", { status: failing("UpdateFailed") }),
  ]);
  t.deepEqual(rows, ["sqlinstance/main", "sqldatabase/app"]);
});

test("two workloads of one owner that fail are two incidents", async (t) => {
  const failing = ["db", "proxy"].flatMap((name) =>
    workload(name, { state: CRASHING, metadata: ownedBy(OPERATOR) }),
  );
  const incidents = await incidentsAmong([OPERATOR, ...failing]);
  t.deepEqual(incidents.map(({ cause, rows }) => `${cause.split("-")[0]} ${rows}`).sort(), [
    "pod/db database/db",
    "pod/proxy database/db",
  ]);
});

test("the verdict on an Ingress with no backend says that it is broken", async (t) => {
  const [{ verdict }] = await incidentsAmong([ingress("gone"), service("web"), ...web()]);
  t.regex(verdict, /^Applied \(inferred\), but its backend service\/gone does not exist/);
});
