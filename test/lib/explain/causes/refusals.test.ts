// Faults that show in Events, in messages or in a plain name, and not in a pod's status.
import test from "ava";
import { CLUSTER_WIDE, CRASHING, event, make, node, service, waiting, workload } from "./objects.ts";
import { explainAmong } from "./recorded.ts";
import { incidentsAmong } from "./triaged.ts";

const db = make("apps/v1 StatefulSet", "db", { spec: { replicas: 1 }, status: { observedGeneration: 1 } });
const refused = (message, more = {}) => [db, event(db, "FailedCreate", message, more)];
const warned = (settings, reason, message) => {
  const objects = workload("web", settings);
  return [...objects, event(objects[2], reason, message)];
};
const autoscaler = (message) =>
  make("autoscaling/v2 HorizontalPodAutoscaler", "web", {
    spec: { scaleTargetRef: { apiVersion: "apps/v1", kind: "Deployment", name: "web" } },
    status: { conditions: [{ type: "ScalingActive", status: "False", message }] },
  });
const custom = (kind, name, reason, spec = {}) =>
  make(`db.example.com/v1 ${kind}`, name, {
    spec,
    status: { observedGeneration: 1, conditions: [{ type: "Ready", status: "False", reason }] },
  });
const ingress = (ingressClassName, status = {}) => [
  make("networking.k8s.io/v1 Ingress", "shop", {
    spec: { ingressClassName, defaultBackend: { service: { name: "web", port: { number: 80 } } } },
    status,
  }),
  make("networking.k8s.io/v1 IngressClass", "nginx", {}, CLUSTER_WIDE),
  service("web"),
  ...workload("web"),
];
const full = node("one");
full.status.conditions.push({ type: "DiskPressure", status: "True", message: "kubelet has disk pressure" });
const creating = custom("User", "ann", "Creating");

for (const [cause, next, objects] of [
  [
    /^statefulset\/db: FailedCreate: .*PodSecurity/,
    /^correct the securityContext in statefulset\/db$/,
    refused('pods "db-0" is forbidden: violates PodSecurity "restricted:latest": runAsNonRoot != true'),
  ],
  [
    /denied the request/,
    /^correct what the refusal names in statefulset\/db$/,
    refused('admission webhook "a.example.com" denied the request: label team is required'),
  ],
  [/^user\/ann: CreateFailed: no route/, /describe/, [creating, event(creating, "CreateFailed", "no route")]],
  [
    /its postStart hook failed/,
    /^correct the postStart hook of container app in deployment\/web$/,
    warned({ state: CRASHING }, "FailedPostStartHook", "PostStartHook failed"),
  ],
  [
    /couldn't find key url/,
    /^add that key, or correct what container app asks for in deployment\/web$/,
    workload("web", {
      state: waiting("CreateContainerConfigError", "couldn't find key url in ConfigMap shop/a"),
    }),
  ],
  [
    /missing request for cpu/,
    /^give each container of deployment\/web a cpu request$/,
    [autoscaler("failed to get cpu utilization: missing request for cpu in container app of Pod web-1")],
  ],
  [
    /metrics API/,
    /kubectl get apiservice\/v1beta1.metrics.k8s.io$/,
    [autoscaler("unable to fetch metrics from resource metrics API: the server could not find it")],
  ],
  [/^node\/one: kubelet has disk pressure/, /describe node/, [full]],
  [
    /^ingress\/shop: likely: its class ngnix does not exist.*has nginx$/,
    /ingressClassName/,
    ingress("ngnix"),
  ],
]) {
  test(`one incident, whose cause matches ${cause}`, async (t) => {
    const incidents = await incidentsAmong(objects);
    t.is(incidents.length, 1);
    t.regex(incidents[0].cause, cause);
    t.regex(incidents[0].next, next);
  });
}

for (const [what, objects] of [
  ["a refusal that has come once", refused("the object has been modified", { count: 1 })],
  ["a class that exists", ingress("nginx")],
  [
    "a class that some controller serves anyway",
    ingress("edge", { loadBalancer: { ingress: [{ ip: "a" }] } }),
  ],
]) {
  test(`no alarm for ${what}`, async (t) => t.deepEqual(await incidentsAmong(objects), []));
}

test("a container that has yet to pass its startup probe is said to, and is no problem", async (t) => {
  const settings = { container: { startupProbe: { tcpSocket: { port: 80 } } }, state: { ready: false } };
  const objects = warned(settings, "Unhealthy", "Startup probe failed: connection refused");
  t.deepEqual(await incidentsAmong(objects), []);
  t.regex(
    (await explainAmong(objects, "Deployment/web")).causes.at(-1).message,
    /has yet to pass its startup probe/,
  );
});

for (const spec of [{ clusterName: "main" }, { clusterRef: "main" }, { cluster: { name: "main" } }]) {
  test(`${JSON.stringify(spec)} leads to the Cluster of the same operator`, async (t) => {
    const objects = [custom("User", "ann", "DependencyNotReady", spec), custom("Cluster", "main", "Error")];
    t.deepEqual(
      (await incidentsAmong(objects)).map(({ rows }) => rows),
      [["cluster/main", "user/ann"]],
    );
  });
}
