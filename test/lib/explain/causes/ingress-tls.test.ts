// An Ingress whose TLS Secret does not exist.
import test from "ava";
import { ago, make, service, workload } from "./objects.ts";
import { incidentsAmong } from "./triaged.ts";

const ingress = ({ secretName = "web-tls", spec = {}, metadata = {} } = {}) => {
  const defaultBackend = { service: { name: "web", port: { number: 80 } } };
  const body = { spec: { defaultBackend, tls: [{ hosts: ["shop.example.com"], secretName }], ...spec } };
  return make("networking.k8s.io/v1 Ingress", "shop", body, metadata);
};
const certificate = (conditions) =>
  make("cert-manager.io/v1 Certificate", "web", {
    spec: { secretName: "web-tls" },
    status: { conditions: conditions.map((each) => ({ observedGeneration: 1, ...each })) },
  });
const among = (...objects) =>
  incidentsAmong([...objects, make("v1 Secret", "other"), service("web"), ...workload("web")]);
const annotated = (key) => ingress({ metadata: { annotations: { [key]: "x" } } });

test("a TLS Secret that nothing makes is a likely cause", async (t) => {
  t.like(await among(ingress()), [
    {
      cause: "secret/web-tls: likely: it does not exist",
      rows: ["ingress/shop"],
      health: "Degraded",
      next: "create the Secret web-tls in shop, or correct 'spec.tls[0].secretName' of ingress/shop",
    },
  ]);
});

test("a Certificate that fails is the cause of its missing Secret", async (t) => {
  const failed = certificate([{ type: "Issuing", status: "False", reason: "Failed", message: "rate limit" }]);
  t.like(await among(ingress(), failed), [
    { cause: "certificate/web: Failed: rate limit", rows: ["certificate/web", "ingress/shop"] },
  ]);
});

test("an Ingress that asks cert-manager for a certificate, and has got none, says so", async (t) => {
  const [{ verdict }] = await among(annotated("cert-manager.io/cluster-issuer"));
  t.regex(verdict, /cert-manager has made no Certificate for it/);
});

test("a backend that is missing comes before the Secret", async (t) => {
  const defaultBackend = { service: { name: "site", port: { number: 80 } } };
  t.regex((await among(ingress({ spec: { defaultBackend } })))[0].cause, /^service\/site/);
});

const issuing = { type: "Issuing", status: "True", reason: "DoesNotExist", lastTransitionTime: ago(20) };
const controller = workload("nginx", {
  namespace: "ingress",
  container: { args: ["/controller", "--default-ssl-certificate=ingress/wildcard"] },
});
for (const [what, ...objects] of [
  ["a Secret that exists", ingress(), make("v1 Secret", "web-tls")],
  ["an entry that names no Secret", ingress({ secretName: "" })],
  ["an Ingress that was just made", ingress({ metadata: { creationTimestamp: ago(10) } })],
  ["a Certificate that is being issued", ingress(), certificate([issuing])],
  ["a controller with a default certificate", ingress(), ...controller],
  ["Traefik's default store", ingress(), make("traefik.io/v1alpha1 TLSStore", "default")],
  ["a cloud's certificate", annotated("ingress.gcp.kubernetes.io/pre-shared-cert")],
  ["a controller that reads no Secret there", ingress({ spec: { ingressClassName: "alb" } })],
  ["a Secret of another namespace", ingress({ secretName: "certs/wildcard" })],
]) {
  test(`no alarm for ${what}`, async (t) => t.deepEqual(await among(...objects), []));
}

test("files with no Secrets say nothing of one", async (t) => {
  t.deepEqual(await incidentsAmong([ingress(), service("web"), ...workload("web")]), []);
});
