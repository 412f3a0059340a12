import { createHash } from "node:crypto";
import type { KubeClient } from "../client.ts";
import { KubeError } from "../errors.ts";
import { type ResourceType, resourceName } from "../resource.ts";
import { type ApiResource, fetchCatalog, fetchResources, toType } from "./catalog.ts";
import { matchType, unknownType } from "./type-names.ts";

export type ServedVersion = { type: ResourceType; statusSubresource: boolean };

export type ResourceDescription = ServedVersion & {
  /** Whether the text named the version. If not, `type` is at the preferred one. */
  versionPinned: boolean;
  /** The version that etcd holds, unless that is unknown or not served. */
  storage: ServedVersion | undefined;
};

/** Always live, and needs no right beyond discovery: in particular, none to read CRDs. */
export async function describeResource(
  client: KubeClient,
  text: string,
  { signal }: { signal?: AbortSignal } = {},
): Promise<ResourceDescription> {
  const catalog = await fetchCatalog(client, signal);
  const match = matchType(catalog, text);
  const entry = match?.entries[0];
  if (!entry) throw unknownType(catalog, text);
  if (match.entries.length > 1) {
    const names = match.entries.map(resourceName).join(", ");
    throw new KubeError(`"${text}" is a category: name one of ${names}`, {
      status: 400,
      reason: "BadRequest",
    });
  }
  const resources = await fetchResources(client, entry, signal);
  const own = resources.find(({ name }) => name === entry.plural);
  // The two discovery documents are updated one after the other, and may briefly disagree.
  if (!own) throw unknownType({ entries: [], broken: [] }, text);
  const stored = catalog.entries.find(
    (other) => resourceName(other) === resourceName(entry) && versionHash(other) === own.storageVersionHash,
  );
  return {
    ...served(entry, resources),
    versionPinned: match.versionPinned,
    storage:
      stored && served(stored, stored === entry ? resources : await fetchResources(client, stored, signal)),
  };
}

function served(type: ResourceType, resources: ApiResource[]): ServedVersion {
  return {
    type: toType(type),
    statusSubresource: resources.some(({ name }) => name === `${type.plural}/status`),
  };
}

/** The API calls this hash opaque. Should its recipe change, nothing matches and the storage version is unknown. */
function versionHash({ group, version, kind }: ResourceType): string {
  return createHash("sha256")
    .update(`${group}/${version}/${kind}`)
    .digest()
    .subarray(0, 8)
    .toString("base64");
}
