import { joinApiVersion } from "../../json/object.ts";
import type { KubeClient } from "../client.ts";
import { KubeError } from "../errors.ts";
import { groupVersionPath, type ResourceType } from "../resource.ts";
import { sharedRequest } from "./shared-request.ts";

export type CatalogEntry = ResourceType & {
  singular: string;
  shortNames: string[];
  categories: string[];
  verbs: string[];
  statusSubresource: boolean;
};

export type Catalog = {
  /** In the server's order of priority: by group, then by version. */
  entries: CatalogEntry[];
  /** The API versions that are registered but did not answer. */
  broken: string[];
};

type GroupVersion = { group: string; version: string };
type Names = { shortNames?: string[]; categories?: string[]; verbs?: string[] };

/** An item of a group-version's own document. Subresources are listed too, as `plural/status`. */
type ApiResource = Names & {
  name: string;
  singularName?: string;
  kind: string;
  namespaced: boolean;
  storageVersionHash?: string;
};

type AggregatedResource = Names & {
  resource: string;
  singularResource?: string;
  scope: string;
  responseKind?: { kind: string };
  subresources?: { subresource: string }[];
};

type AggregatedGroup = {
  metadata?: { name?: string };
  versions?: { version: string; freshness?: string; resources?: AggregatedResource[] }[];
};

type Root = {
  items?: AggregatedGroup[];
  versions?: string[];
  groups?: { name: string; versions: { version: string }[] }[];
};

const AGGREGATED = ["v2", "v2beta1"]
  .map((version) => `application/json;g=apidiscovery.k8s.io;v=${version};as=APIGroupDiscoveryList`)
  .concat("application/json")
  .join(",");

/** Every type that the server has: in two requests, or one per group-version before Kubernetes 1.27. */
export async function fetchCatalog(client: KubeClient, signal?: AbortSignal): Promise<Catalog> {
  const parts = await Promise.all(
    ["/api", "/apis"].map(async (path) => {
      const root = (await sharedRequest(client, { path, accept: AGGREGATED, signal })) as Root;
      return root.items ? root.items.flatMap(readAggregated) : fetchOneByOne(client, root, signal);
    }),
  );
  return {
    entries: parts.flat().flatMap(({ entries }) => entries),
    broken: parts.flat().flatMap(({ broken }) => broken),
  };
}

export async function fetchResources(
  client: KubeClient,
  groupVersion: GroupVersion,
  signal?: AbortSignal,
): Promise<ApiResource[]> {
  const list = await sharedRequest(client, { path: groupVersionPath(groupVersion), signal });
  return (list as { resources?: ApiResource[] }).resources ?? [];
}

function readAggregated({ metadata, versions = [] }: AggregatedGroup): Catalog[] {
  return versions.map(({ version, freshness, resources = [] }) => {
    const groupVersion = { group: metadata?.name ?? "", version };
    if (freshness === "Stale") return { entries: [], broken: [joinApiVersion(groupVersion)] };
    const entries = resources.flatMap(({ resource, singularResource, scope, responseKind, ...names }) => {
      if (!responseKind?.kind) return [];
      const identity = { name: resource, singularName: singularResource, kind: responseKind.kind };
      const hasStatus = names.subresources?.some(({ subresource }) => subresource === "status") ?? false;
      return toEntry(groupVersion, { ...names, ...identity, namespaced: scope === "Namespaced" }, hasStatus);
    });
    return { entries, broken: [] };
  });
}

function fetchOneByOne(client: KubeClient, root: Root, signal?: AbortSignal): Promise<Catalog[]> {
  const groupVersions = [
    ...(root.versions ?? []).map((version) => ({ group: "", version })),
    ...(root.groups ?? []).flatMap(({ name, versions }) =>
      versions.map(({ version }) => ({ group: name, version })),
    ),
  ];
  return Promise.all(
    groupVersions.map(async (groupVersion) => {
      try {
        const resources = await fetchResources(client, groupVersion, signal);
        const names = new Set(resources.map(({ name }) => name));
        const entries = resources
          .filter(({ name }) => !name.includes("/"))
          .map((resource) => toEntry(groupVersion, resource, names.has(`${resource.name}/status`)));
        return { entries, broken: [] };
      } catch (error) {
        if (!(error instanceof KubeError)) throw error;
        return { entries: [], broken: [joinApiVersion(groupVersion)] };
      }
    }),
  );
}

function toEntry(
  groupVersion: GroupVersion,
  resource: ApiResource,
  statusSubresource: boolean,
): CatalogEntry {
  const { name, kind, namespaced, shortNames = [], categories = [], verbs = [] } = resource;
  const singular = resource.singularName || kind.toLowerCase();
  const names = { kind, plural: name, singular, shortNames, categories };
  return { ...groupVersion, ...names, namespaced, verbs, statusSubresource };
}

export function toType({ group, version, kind, plural, namespaced }: ResourceType): ResourceType {
  return { group, version, kind, plural, namespaced };
}
