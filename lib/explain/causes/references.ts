// The other objects that an object names in its fields.

import { field, isObject, type Json } from "../../json/json.ts";
import { type KubeObject, splitApiVersion } from "../../json/object.ts";
import { formatPath } from "../../json/path.ts";
import { foundObject, groupKind, type ObjectReader, type Reference } from "../../status/related.ts";
import { listOf, text } from "../../status/signals.ts";
import { isBuiltIn } from "../../status/well-known-types.ts";
import { capitalised } from "../../text/words.ts";

// Real references sit a few levels down. The limit keeps a deep spec from overflowing the stack.
const MAX_SPEC_DEPTH = 12;
/** These hold input for other objects, or for a chart. A reference in there is not this object's. */
const EMBEDDED = /^(values|valuesObject|manifest|patches|\w*[tT]emplates?)$/;

/** Every `…Ref` and `…Refs` field of the spec, but for those marked optional. */
export function specReferences(from: KubeObject): Reference[] {
  const found: Reference[] = [];
  const visit = (value: Json | undefined, path: (string | number)[], key: string): void => {
    if (path.length > MAX_SPEC_DEPTH || EMBEDDED.test(key)) return;
    if (Array.isArray(value)) {
      for (const [index, item] of value.entries()) visit(item, [...path, index], key);
    } else if (isObject(value)) {
      const stem = /^(\w+)Ref(erence)?s?$/.exec(key)?.[1];
      const reference = stem && value.optional !== true && readReference(from, value, kindsIn(stem));
      if (reference) found.push({ ...reference, field: formatPath(path) });
      for (const [name, child] of Object.entries(value)) visit(child, [...path, name], name);
    }
  };
  visit(from.spec, ["spec"], "spec");
  return found;
}

/** `cluster: {name: main}`, `clusterName: main` and `clusterRef: main` may name a Cluster of the same operator. */
export function possibleReferences(from: KubeObject): Reference[] {
  const { group } = splitApiVersion(from.apiVersion);
  if (isBuiltIn(group) || !isObject(from.spec)) return [];
  return Object.entries(from.spec).flatMap(([key, value]) => {
    const stem = key.replace(/(Name|Ref)$/, "");
    const name = stem === key ? text(value, "name") : text(value);
    return name ? { from, kinds: [capitalised(stem)], group, guessed: true, name } : [];
  });
}

/** `dependsOn` names objects of the same kind, unless it says otherwise. */
export function dependencies(from: KubeObject): Reference[] {
  const own = splitApiVersion(from.apiVersion).group;
  return listOf(field(from.spec, "dependsOn")).flatMap((item) => {
    const reference = readReference(from, typeof item === "string" ? { name: item } : item, [from.kind]);
    if (!reference) return [];
    return { ...reference, group: reference.guessed ? own : reference.group, field: "spec.dependsOn" };
  });
}

/** What a Flux object or an Argo CD Application has applied, unless that is in another cluster. */
export function inventory(from: KubeObject): Reference[] {
  const { spec, status } = from;
  if (groupKind(from) === "argoproj.io/Application") {
    const isHere =
      text(spec, "destination", "server") === "https://kubernetes.default.svc" ||
      text(spec, "destination", "name") === "in-cluster";
    const resources = isHere ? listOf(field(status, "resources")) : [];
    return resources.flatMap((item) => readReference(from, { group: "", ...(item as object) }, []) ?? []);
  }
  if (field(spec, "kubeConfig")) return [];
  const applied = listOf(field(status, "inventory", "entries")).flatMap((entry): Reference[] => {
    const [namespace, name, group, kind, ...more] = text(entry, "id")?.split("_") ?? [];
    // Only RBAC names have more parts, and those objects have no status.
    if (!name || !kind || more.length > 0) return [];
    return [{ from, kinds: [kind], group, namespace: namespace || undefined, name }];
  });
  const checked = listOf(field(spec, "healthChecks")).flatMap((item) => readReference(from, item, []) ?? []);
  return [...checked.map((reference) => ({ ...reference, field: "spec.healthChecks" })), ...applied];
}

/** The references of Kubernetes' own kinds that are plain names. */
export function builtInReferences(from: KubeObject): Reference[] {
  const named = (kind: string, name: string | undefined): Reference[] =>
    name ? [{ from, kinds: [kind], group: "", name }] : [];
  if (groupKind(from) !== "/Pod") return [];
  const isPending = text(from.status, "phase") === "Pending";
  return [
    ...(isPending ? volumeClaimsOf(from).flatMap((name) => named("PersistentVolumeClaim", name)) : []),
    ...named("Node", text(from.spec, "nodeName")),
  ];
}

export function referenceTo(object: KubeObject): Reference {
  const { group } = splitApiVersion(object.apiVersion);
  return { from: object, kinds: [object.kind], group, name: object.metadata.name ?? "" };
}

export async function readWhole(outline: KubeObject, reader: ObjectReader): Promise<KubeObject> {
  return foundObject((await reader.get([referenceTo(outline)]))[0]) ?? outline;
}

export function volumeClaimsOf(pod: KubeObject): string[] {
  return listOf(field(pod.spec, "volumes")).flatMap((volume) =>
    field(volume, "ephemeral")
      ? `${pod.metadata.name}-${text(volume, "name")}`
      : (text(volume, "persistentVolumeClaim", "claimName") ?? []),
  );
}

function readReference(from: KubeObject, value: Json, guesses: string[]): Reference | undefined {
  const [name, kind, apiVersion] = [text(value, "name"), text(value, "kind"), text(value, "apiVersion")];
  if (!name || (!kind && guesses.length === 0)) return undefined;
  const group = apiVersion
    ? splitApiVersion(apiVersion).group
    : (field(value, "group") ?? field(value, "apiGroup"));
  return {
    from,
    kinds: kind ? [kind] : guesses,
    guessed: !kind,
    group: typeof group === "string" ? group : undefined,
    namespace: text(value, "namespace"),
    name,
  };
}

/** `tlsSecretKey` gives TlsSecret and Secret. */
function kindsIn(stem: string): string[] {
  const words = capitalised(stem.replace(/(?<=[sS]ecret|[cC]onfigMap)Key$/, "")).split(/(?=[A-Z])/);
  return words.map((_, index) => words.slice(index).join(""));
}
