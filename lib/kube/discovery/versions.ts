import { sha256 } from "../../diff/hash.ts";
import { getOrCreate } from "../../json/get-or-create.ts";
import type { KubeClient } from "../client.ts";
import { isStatus, KubeError } from "../errors.ts";
import { type ResourceType, resourceName } from "../resource.ts";
import { fetchCatalog, fetchResources } from "./catalog.ts";
import { sharedRequest } from "./shared-request.ts";
import { matchType, unknownType } from "./type-names.ts";

export type ServedVersion = { type: ResourceType; statusSubresource: boolean };

type ResourceDescription = ServedVersion & {
  /** Whether the text named the version. If not, `type` is at the preferred one. */
  versionPinned: boolean;
  /** The version that etcd holds, unless that is unknown or not served. */
  storage: ServedVersion | undefined;
};

type NamedResource = { group: string; plural: string; pinnedVersion?: string };

/** For each client, what each text was last found to name. */
const knownNames = new WeakMap<KubeClient, Map<string, NamedResource>>();

/**
 * Always live, and needs no right beyond discovery: in particular, none to read CRDs.
 * Once a text has named a resource, only that resource's group is read, until the resource is gone.
 */
export async function describeResource(
  client: KubeClient,
  text: string,
  { signal }: { signal?: AbortSignal } = {},
): Promise<ResourceDescription> {
  const names = getOrCreate(knownNames, client, () => new Map());
  const known = names.get(text);
  const again = known && (await describe(client, known, signal));
  if (again) return again;
  names.delete(text);
  const named = await lookUp(client, text, signal);
  const found = await describe(client, named, signal);
  // The discovery documents are updated one after the other, and may briefly disagree.
  if (!found) throw unknownType({ entries: [], broken: [] }, text);
  names.set(text, named);
  return found;
}

async function lookUp(client: KubeClient, text: string, signal?: AbortSignal): Promise<NamedResource> {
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
  const { group, plural, version } = entry;
  return { group, plural, pinnedVersion: match.versionPinned ? version : undefined };
}

async function describe(
  client: KubeClient,
  { group, plural, pinnedVersion }: NamedResource,
  signal?: AbortSignal,
): Promise<ResourceDescription | undefined> {
  let chosen: ServedVersion | undefined;
  let storage: ServedVersion | undefined;
  for (const version of await groupVersions(client, group, signal)) {
    const resources = await fetchResources(client, { group, version }, signal).catch(noneIfAbsent);
    const own = resources.find(({ name }) => name === plural);
    if (!own) continue;
    const served = {
      type: { group, version, kind: own.kind, plural, namespaced: own.namespaced },
      statusSubresource: resources.some(({ name }) => name === `${plural}/status`),
    };
    if (version === (pinnedVersion ?? version)) chosen ??= served;
    if (versionHash(served.type) === own.storageVersionHash) storage = served;
    if (chosen && (storage || !own.storageVersionHash)) break;
  }
  return chosen && { ...chosen, versionPinned: pinnedVersion !== undefined, storage };
}

/** The preferred one first. */
async function groupVersions(client: KubeClient, group: string, signal?: AbortSignal): Promise<string[]> {
  if (!group) return ["v1"];
  const answer = await sharedRequest(client, { path: `/apis/${group}`, signal }).catch(noneIfAbsent);
  const { versions = [] } = answer as { versions?: { version: string }[] };
  return versions.map(({ version }) => version);
}

function noneIfAbsent(error: unknown): never[] {
  if (isStatus(error, 404)) return [];
  throw error;
}

/** The API calls this hash opaque. Should its recipe change, nothing matches and the storage version is unknown. */
function versionHash({ group, version, kind }: ResourceType): string {
  return Buffer.from(sha256(`${group}/${version}/${kind}`), "hex")
    .subarray(0, 8)
    .toString("base64");
}
