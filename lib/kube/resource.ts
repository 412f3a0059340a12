import { joinApiVersion } from "../json/object.ts";
import { KubeError } from "./errors.ts";

/** One kind, at one API version. The core group is the empty string. */
export type ResourceType = {
  group: string;
  version: string;
  kind: string;
  plural: string;
  namespaced: boolean;
};

export type ObjectRef = { namespace?: string; name: string };

/** `buckets.demo.example.com`, or `pods` in the core group. */
export function resourceName({ plural, group }: Pick<ResourceType, "plural" | "group">): string {
  return group ? `${plural}.${group}` : plural;
}

export function groupVersionPath(type: Pick<ResourceType, "group" | "version">): string {
  return `/${type.group ? "apis" : "api"}/${joinApiVersion(type)}`;
}

/** Without a namespace, the path covers all of them. */
export function collectionPath(type: ResourceType, namespace?: string): string {
  const scope = type.namespaced && namespace ? `/namespaces/${segment("namespace", namespace)}` : "";
  return `${groupVersionPath(type)}${scope}/${type.plural}`;
}

export function objectPath(type: ResourceType, { namespace, name }: ObjectRef, subresource?: string): string {
  const path = `${collectionPath(type, namespace)}/${segment("name", name)}`;
  return subresource ? `${path}/${segment("subresource", subresource)}` : path;
}

// Escaping is not enough: the server routes on the decoded path, where an empty name is the whole
// collection and `a/status` is a subresource.
function segment(what: string, text: string): string {
  if (["", ".", ".."].includes(text) || /[/%]/.test(text)) {
    throw new KubeError(
      `invalid ${what} ${JSON.stringify(text)}: it may not be empty, "." or "..", or contain "/" or "%"`,
      { status: 400, reason: "BadRequest" },
    );
  }
  return encodeURIComponent(text);
}
