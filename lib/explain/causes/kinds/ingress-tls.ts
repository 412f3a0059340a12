// An Ingress whose TLS Secret does not exist. Its controller then serves its default certificate, which as a rule is
// self-signed. But that may be a wildcard that was meant, so a missing Secret is only ever a likely cause.
import { field } from "../../../json/json.ts";
import type { KubeObject } from "../../../json/object.ts";
import type { ObjectId, ObjectReader } from "../../../status/related.ts";
import { listOf, text } from "../../../status/signals.ts";
import { ABSENT } from "../link.ts";
import { readWhole } from "../references.ts";
import { readMakers } from "../secret-makers.ts";
import { broken, type Examination, type Examined } from "./examination.ts";

/** These take certificates from a cloud, or from Secrets in their own namespace. */
const READS_NO_SECRET = /\b(alb|istio|tailscale|cloudflare|ngrok|pomerium|caddy)\b/;
const OTHER_CERTIFICATE =
  /(pre-shared-cert|managed-certificates|certificate-(arn|ocid)|ssl-certificate|certresolver|tls-cert-\w+(-uri)?|ssl-passthrough)$/;
const ASKS_CERT_MANAGER = /^(cert-manager\.io\/(cluster-)?issuer|kubernetes\.io\/tls-acme)$/;
const DEFAULT_CERTIFICATE_FLAG = /^--?(default-ssl-certificate|wildcard-tls-secret)\b/;

type TlsSecret = { id: ObjectId; field: string };

export async function examineTls({ object, reader }: Examined): Promise<Examination> {
  const secret = await missingSecret(object, reader);
  if (!secret) return {};
  const what = `its TLS Secret ${secret.id.name}`;
  const makers = await readMakers(secret.id, reader);
  if (makers.links.length > 0)
    return { problem: { code: "Waiting", message: `${what} has yet to be made`, stuck: false }, ...makers };

  // An outline has no annotations.
  const { metadata, spec } = await readWhole(object, reader);
  const keys = Object.keys(metadata.annotations ?? {});
  const className = text(spec, "ingressClassName") ?? metadata.annotations?.["kubernetes.io/ingress.class"];
  if (READS_NO_SECRET.test(className ?? "") || keys.some((key) => OTHER_CERTIFICATE.test(key))) return {};
  const fallback = await readDefaultCertificate(reader);
  if (fallback.exists) return {};

  const unread = [...makers.unread, ...fallback.unread];
  const asks = makers.unread.length === 0 && keys.some((key) => ASKS_CERT_MANAGER.test(key));
  const message = `${what} does not exist, ${asks ? "and cert-manager has made no Certificate for it" : "so clients get the controller's default certificate"}`;
  return {
    // What could not be read may show that all is well, so it is not called Degraded then.
    problem: broken(message, { code: unread.length > 0 ? "Blocking" : "Broken", likely: true }),
    links: [{ ...secret, relation: "reference", mentioned: true, problem: { ...ABSENT, likely: true } }],
    unread,
  };
}

/** Most who may read Ingresses may not read Secrets, and that is not worth a word. */
async function missingSecret(from: KubeObject, reader: ObjectReader): Promise<TlsSecret | undefined> {
  const { namespace } = from.metadata;
  const type = { kinds: ["Secret"], group: "" };
  for (const [index, entry] of listOf(field(from.spec, "tls")).entries()) {
    const name = text(entry, "secretName");
    // Contour takes NAMESPACE/NAME.
    if (!name || name.includes("/")) continue;
    const [lookup] = await reader.get([{ ...type, from, name }]);
    // Saved files that have a namespace's other Secrets would have had this one.
    if (lookup ? lookup.result === "absent" : !(await reader.list(type, namespace)).unsaved)
      return {
        id: { apiVersion: "v1", kind: "Secret", namespace, name },
        field: `spec.tls[${index}].secretName`,
      };
  }
  return undefined;
}

/** Whether any controller was given one. Nothing says which of them serves an Ingress. */
async function readDefaultCertificate(reader: ObjectReader): Promise<{ exists: boolean; unread: string[] }> {
  const lists = await Promise.all([
    reader.list({ kinds: ["TLSStore"], group: "traefik.io", guessed: true }),
    ...["Deployment", "DaemonSet"].map((kind) => reader.list({ kinds: [kind], group: "apps" })),
  ]);
  const hasOne = ({ kind, spec }: KubeObject): boolean =>
    kind === "TLSStore" ||
    listOf(field(spec, "template", "spec", "containers"))
      .flatMap((container) => [...listOf(field(container, "command")), ...listOf(field(container, "args"))])
      .some((word) => DEFAULT_CERTIFICATE_FLAG.test(String(word)));
  return {
    exists: lists.some(({ objects }) => objects.some(hasOne)),
    unread: lists.flatMap(({ unread }) => unread),
  };
}
