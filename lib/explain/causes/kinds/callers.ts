// The objects that send requests to a Service: Ingresses, routes, webhooks and APIServices.
import { field, type Json } from "../../../json/json.ts";
import type { KubeObject } from "../../../json/object.ts";
import { groupKind, type ObjectReader } from "../../../status/related.ts";
import { listOf, text } from "../../../status/signals.ts";
import { listed } from "../../../text/words.ts";
import { ABSENT, type Link, type Links, linkTo } from "../link.ts";
import { broken, type Examination, type Examined } from "./examination.ts";

type Backend = { name?: string; namespace?: string; port?: Json; field: string };

const ADMISSION = "admissionregistration.k8s.io";
const WEBHOOK_KINDS = ["ValidatingWebhookConfiguration", "MutatingWebhookConfiguration"];

const inConfig = (service: Json | undefined, path: string): Backend => ({
  name: text(service, "name"),
  namespace: text(service, "namespace"),
  port: field(service, "port") ?? 443,
  field: path,
});

const BACKENDS: Record<string, (object: KubeObject) => Backend[]> = {
  "networking.k8s.io/Ingress": ingressBackends,
  ...Object.fromEntries(
    ["HTTP", "GRPC", "TLS", "TCP", "UDP"].map((kind) => [
      `gateway.networking.k8s.io/${kind}Route`,
      routeBackends,
    ]),
  ),
  "route.openshift.io/Route": ({ spec }) => [{ name: text(spec, "to", "name"), field: "spec.to" }],
  ...Object.fromEntries(WEBHOOK_KINDS.map((kind) => [`${ADMISSION}/${kind}`, webhookBackends])),
  "apiregistration.k8s.io/APIService": ({ spec }) => [inConfig(field(spec, "service"), "spec.service")],
  "apiextensions.k8s.io/CustomResourceDefinition": ({ spec }) => [
    inConfig(field(spec, "conversion", "webhook", "clientConfig", "service"), "spec.conversion.webhook"),
  ],
};

export const CALLER_KINDS = Object.keys(BACKENDS);

export async function examineCaller({ object, problem, reader }: Examined): Promise<Examination> {
  const all = BACKENDS[groupKind(object)]?.(object) ?? [];
  const backends = [
    ...new Map(all.map((each) => [`${each.namespace}/${each.name}:${String(each.port)}`, each])).values(),
  ];
  const found: Required<Omit<Examination, "problem">> & Examination = { links: [], unread: [] };
  const wanted = backends.flatMap(({ name, namespace = object.metadata.namespace, ...rest }) =>
    name ? { ...rest, name, namespace } : [],
  );
  const lookups = await reader.get(
    wanted.map(({ name, namespace }) => ({ from: object, kinds: ["Service"], group: "", name, namespace })),
  );
  for (const [index, { name, namespace, port, field: path }] of wanted.entries()) {
    const lookup = lookups[index];
    if (lookup?.result === "unread") found.unread.push(lookup.why);
    else if (lookup?.result === "found") {
      const ports = listOf(field(lookup.object.spec, "ports"));
      const hasPort = ports.some((each) => [field(each, "port"), field(each, "name")].includes(port));
      if (port === undefined || hasPort || text(lookup.object.spec, "type") === "ExternalName") {
        found.links.push({ ...linkTo("backend", lookup.object), field: path });
      } else {
        const has = listed(
          ports.map((each) => [field(each, "port"), text(each, "name")].filter(Boolean).join(" ")),
        );
        const message = `it sends to port ${String(port)} of service/${name}, which has ${has || "none"}`;
        found.problem ??= broken(message, { correct: `correct the port of ${path}` });
      }
    } else {
      // Saved files that have a namespace's other Services would have had this one.
      const others = await reader.list({ kinds: ["Service"], group: "" }, namespace, { outlines: true });
      if (!lookup && others.unsaved) continue;
      const names = others.objects.map(({ metadata }) => metadata.name ?? "");
      const message = `${ABSENT.message}${names.length > 0 ? `; the namespace has ${listed(names, 5)}` : ""}`;
      const id = { apiVersion: "v1", kind: "Service", namespace, name };
      found.links.push({
        relation: "backend",
        id,
        field: path,
        mentioned: true,
        problem: { ...ABSENT, message },
      });
      found.problem ??= broken(`its backend service/${name} does not exist`);
    }
  }
  return problem?.stuck && found.links.length > 0 ? { ...found, problem } : found;
}

/** The configuration of the webhook in `failed calling webhook "NAME": …`. */
export async function readFailingWebhook(messages: string, reader: ObjectReader): Promise<Links> {
  const [, name, error = ""] = /failed calling webhook \\?"([^"\\]+)\\?": (.*)/.exec(messages) ?? [];
  if (!name) return { links: [], unread: [] };
  const lists = await Promise.all(
    WEBHOOK_KINDS.map((kind) => reader.list({ kinds: [kind], group: ADMISSION })),
  );
  const problem = broken(
    `calls to its webhook ${name} fail: ${error.replace(/^failed to call webhook: /, "")}`,
  );
  const links: Link[] = lists
    .flatMap(({ objects }) => objects)
    .filter((config) => listOf(field(config, "webhooks")).some((webhook) => text(webhook, "name") === name))
    .map((config) => linkTo("reference", config, problem));
  return { links, unread: lists.flatMap(({ unread }) => unread) };
}

function ingressBackends({ spec }: KubeObject): Backend[] {
  const paths = listOf(field(spec, "rules")).flatMap((rule, index) =>
    listOf(field(rule, "http", "paths")).map((path, at) => ({
      service: field(path, "backend", "service"),
      field: `spec.rules[${index}].http.paths[${at}].backend`,
    })),
  );
  return (
    [{ service: field(spec, "defaultBackend", "service"), field: "spec.defaultBackend" }, ...paths]
      .map(({ service, field: path }) => ({
        name: text(service, "name"),
        port: field(service, "port", "number") ?? field(service, "port", "name"),
        field: path,
      }))
      // AWS's controller takes such a backend from an annotation.
      .filter(({ port }) => port !== "use-annotation")
  );
}

function routeBackends({ spec }: KubeObject): Backend[] {
  return listOf(field(spec, "rules")).flatMap((rule, index) =>
    listOf(field(rule, "backendRefs")).flatMap((backend, at) => {
      const isService = (text(backend, "kind") ?? "Service") === "Service" && !text(backend, "group");
      if (!isService || field(backend, "weight") === 0) return [];
      const [name, namespace] = [text(backend, "name"), text(backend, "namespace")];
      return {
        name,
        namespace,
        port: field(backend, "port"),
        field: `spec.rules[${index}].backendRefs[${at}]`,
      };
    }),
  );
}

/** The API server goes on without a webhook whose policy is Ignore. */
function webhookBackends(config: KubeObject): Backend[] {
  return listOf(field(config, "webhooks")).flatMap((webhook, index) =>
    text(webhook, "failurePolicy") === "Ignore"
      ? []
      : inConfig(field(webhook, "clientConfig", "service"), `webhooks[${index}].clientConfig`),
  );
}
