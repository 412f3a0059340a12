// Finds the exact group and plural of each tracked type. RBAC accepts a misspelt one silently, and then grants nothing.

import { checkRules, resolveSchema, type Schema } from "../../lib/diff/schema.ts";
import { field, isObject } from "../../lib/json/json.ts";
import type { KubeObject } from "../../lib/json/object.ts";
import type { CatalogEntry } from "../../lib/kube/discovery/catalog.ts";
import { fetchResolvedSchema } from "../../lib/kube/discovery/openapi.ts";
import { matchType } from "../../lib/kube/discovery/type-names.ts";
import { describeResource } from "../../lib/kube/discovery/versions.ts";
import { type ResourceType, resourceName } from "../../lib/kube/resource.ts";
import type { KindRules } from "../../lib/rules/rules.ts";
import { listOf } from "../../lib/status/signals.ts";
import type { Session } from "../kubectl/session.ts";

export type Tracked = {
  rules: KindRules;
  group: string;
  plural: string;
  /** Unknown for a type whose CRD is not at hand. */
  namespaced?: boolean;
  statusSubresource?: boolean;
};

type Known = { type: ResourceType; versionPinned: boolean; statusSubresource?: boolean; schema?: Schema };
type OfflineType = CatalogEntry & Pick<Known, "schema">;

export async function trackLive(session: Session, kinds: KindRules[]): Promise<Tracked[]> {
  const client = await session.client();
  const track = async (rules: KindRules): Promise<Tracked> => {
    const found = await describeResource(client, rules.resource);
    return trackKnown(rules, { ...found, schema: await fetchResolvedSchema(client, found.type) });
  };
  return distinct(await Promise.all(kinds.map(track)));
}

/** Knows the CRDs among `objects` and the usual built-in types. Any other must be spelt as its CRD is named. */
export function trackOffline(kinds: KindRules[], objects: KubeObject[]): Tracked[] {
  const entries = [...BUILT_IN, ...objects.flatMap(entriesOfCrd)];
  const track = (rules: KindRules): Tracked => {
    const match = matchType({ entries, broken: [] }, rules.resource);
    const [entry, another] = (match?.entries ?? []) as OfflineType[];
    if (another) throw new Error(`"${rules.resource}" is a category: name its types one by one`);
    if (!match || !entry) return trackUnknown(rules);
    return trackKnown(rules, { ...entry, type: entry, versionPinned: match.versionPinned });
  };
  return distinct(kinds.map(track));
}

function trackKnown(rules: KindRules, { type, versionPinned, statusSubresource, schema }: Known): Tracked {
  const { group, plural, version, namespaced } = type;
  if (resourceName(type) === "secrets") throw new Error("Secrets are never tracked");
  const [problem] = schema ? checkRules(rules, schema) : [];
  if (problem) throw new Error(`the rules for ${rules.resource}: ${problem}`);
  const resource = versionPinned ? `${plural}.${version}.${group}` : resourceName(type);
  return { rules: { ...rules, resource }, group, plural, namespaced, statusSubresource };
}

function trackUnknown(rules: KindRules): Tracked {
  const [, plural, group] =
    /^([a-z0-9-]+s)\.(?:v\d+(?:(?:alpha|beta)\d+)?\.)?((?:[a-z0-9-]+\.)+[a-z0-9-]+)$/.exec(rules.resource) ??
    [];
  if (plural && group) return { rules, group, plural };
  throw new Error(
    `cannot tell which type "${rules.resource}" is without a cluster: write PLURAL.GROUP, as in buckets.demo.example.com, or add its CRD with -f`,
  );
}

function distinct(tracked: Tracked[]): Tracked[] {
  const names = tracked.map(resourceName);
  const repeated = names.find((name, index) => names.indexOf(name) < index);
  if (repeated) throw new Error(`${repeated} is tracked twice: merge the two entries`);
  return tracked;
}

function entriesOfCrd({ kind, spec }: KubeObject): OfflineType[] {
  if (kind !== "CustomResourceDefinition") return [];
  const name = (key: string): string => String(field(spec, "names", key) ?? "");
  const served = listOf(field(spec, "versions")).filter((version) => field(version, "served"));
  return served.map((version) => {
    const schema = field(version, "schema", "openAPIV3Schema");
    return {
      group: String(field(spec, "group")),
      version: String(field(version, "name")),
      kind: name("kind"),
      plural: name("plural"),
      singular: name("singular"),
      shortNames: listOf(field(spec, "names", "shortNames")).map(String),
      categories: listOf(field(spec, "names", "categories")).map(String),
      verbs: [],
      namespaced: field(spec, "scope") !== "Cluster",
      statusSubresource: served.some((any) => field(any, "subresources", "status")),
      // Of several versions, which one gets tracked is the server's choice.
      schema: served.length === 1 && isObject(schema) ? withMetadata(resolveSchema(schema, {})) : undefined,
    };
  });
}

/** A CRD leaves its objects' metadata to the server. */
function withMetadata(schema: Schema): Schema {
  const metadata = { "x-kubernetes-preserve-unknown-fields": true };
  return { ...schema, properties: { ...schema.properties, metadata } };
}

const BUILT_IN: OfflineType[] = [
  builtIn("", "ConfigMap", "configmaps", ["cm"], { statusSubresource: false }),
  builtIn("", "ServiceAccount", "serviceaccounts", ["sa"], { statusSubresource: false }),
  builtIn("", "Service", "services", ["svc"]),
  builtIn("", "Pod", "pods", ["po"]),
  builtIn("", "PersistentVolumeClaim", "persistentvolumeclaims", ["pvc"]),
  builtIn("", "PersistentVolume", "persistentvolumes", ["pv"], { namespaced: false }),
  builtIn("", "Namespace", "namespaces", ["ns"], { namespaced: false }),
  builtIn("", "Node", "nodes", ["no"], { namespaced: false }),
  builtIn("apps", "Deployment", "deployments", ["deploy"]),
  builtIn("apps", "StatefulSet", "statefulsets", ["sts"]),
  builtIn("apps", "DaemonSet", "daemonsets", ["ds"]),
  builtIn("apps", "ReplicaSet", "replicasets", ["rs"]),
  builtIn("batch", "Job", "jobs", []),
  builtIn("batch", "CronJob", "cronjobs", ["cj"]),
  builtIn("policy", "PodDisruptionBudget", "poddisruptionbudgets", ["pdb"]),
  builtIn("autoscaling", "HorizontalPodAutoscaler", "horizontalpodautoscalers", ["hpa"], { version: "v2" }),
  builtIn("networking.k8s.io", "Ingress", "ingresses", ["ing"]),
];

function builtIn(
  group: string,
  kind: string,
  plural: string,
  shortNames: string[],
  rest?: Partial<OfflineType>,
): OfflineType {
  const names = { kind, plural, singular: kind.toLowerCase(), shortNames, categories: [] };
  return { group, version: "v1", ...names, verbs: [], namespaced: true, statusSubresource: true, ...rest };
}
