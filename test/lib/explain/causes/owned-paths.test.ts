// A Service or an Ingress that an operator's resource owns.
import test from "ava";
import { CRASHING, make, ownedBy, service, workload } from "./objects.ts";
import { incidentsAmong } from "./triaged.ts";

const site = make("example.com/v1 Site", "site", {
  status: { observedGeneration: 1, conditions: [{ type: "Ready", status: "True" }] },
});
const own = ownedBy(site);
const ingress = (name, number = 80) =>
  make(
    "networking.k8s.io/v1 Ingress",
    "web",
    { spec: { defaultBackend: { service: { name, port: { number } } } } },
    own,
  );
const web = (more = {}) =>
  workload("web", { metadata: own, container: { ports: [{ name: "http", containerPort: 8080 }] }, ...more });
const to = (targetPort) => service("web", { ports: [{ port: 80, targetPort }] }, own);

for (const [cause, ...objects] of [
  [/^service\/gone: it does not exist/, ingress("gone"), to(8080), ...web()],
  [/^ingress\/web: it sends to port 81/, ingress("web", 81), to(8080), ...web()],
  [/^service\/web: its targetPort htp names no port/, to("htp"), ...web()],
  [/^pod\/web-.*CrashLoopBackOff/, ingress("web"), to(8080), ...web({ state: CRASHING })],
]) {
  test(`its owner is Degraded, once, by ${cause}`, async (t) => {
    const incidents = await incidentsAmong([site, ...objects]);
    t.like(incidents, [{ rows: ["site/site"], health: "Degraded" }]);
    t.is(incidents.length, 1);
    t.regex(incidents[0].cause, cause);
  });
}

for (const [what, ...objects] of [
  ["a path that works", ingress("web"), to("http"), ...web()],
  ["a fault that is only likely", to(8081), ...web()],
  ["a workload that the operator has scaled to zero", ingress("web"), to(8080), ...web({ replicas: 0 })],
]) {
  test(`no alarm for ${what}`, async (t) => t.deepEqual(await incidentsAmong([site, ...objects]), []));
}
