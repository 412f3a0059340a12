import { LEASE_TYPE, leaseName, type OperatorInfo, readLease } from "../../lib/api/lease.ts";
import { OPERATOR_LABEL } from "../../lib/api/names.ts";
import type { KubeObject } from "../../lib/json/object.ts";
import type { KubeClient } from "../../lib/kube/client.ts";
import { isStatus, KubeError, messageOf } from "../../lib/kube/errors.ts";
import { operatorId } from "../../lib/status/facts.ts";
import { assumedType } from "../../lib/status/well-known-types.ts";
import { UsageError } from "../kubectl/exit.ts";

export type Operators = {
  found: OperatorInfo[];
  /** Why there may be others, as a clause. */
  blind?: string;
  /** The server failed to list them, for another reason than missing rights. */
  failed?: boolean;
  /** Leases that could not be read. */
  warnings: string[];
};

type Leases = { leases: KubeObject[]; blind?: string; failed?: boolean };

const NAMESPACE_TYPE = assumedType("v1", "Namespace", false);
// Each is one request, and most are refused. Past this, `--operator` is the way.
const MAX_PROBED_NAMESPACES = 30;

/**
 * The sidecars in the cluster, by their Leases; with `wanted` (NAME or NAMESPACE/NAME), only that one.
 * If Leases may not be listed everywhere, it looks in the namespaces of `probe`, or else in the likely ones.
 */
export async function findOperators(
  client: KubeClient,
  wanted?: string,
  probe?: string[],
): Promise<Operators> {
  const [name, namespace, ...extra] = wanted?.split("/").reverse() ?? [];
  if (name === "" || namespace === "" || extra.length > 0) {
    throw new UsageError(`--operator takes NAME or NAMESPACE/NAME, not "${wanted}"`);
  }
  const { leases, blind, failed } =
    name && namespace ? await getLease(client, namespace, name) : await listLeases(client, probe);
  const all: OperatorInfo[] = [];
  const warnings: string[] = [];
  for (const lease of leases) {
    try {
      all.push(readLease(lease));
    } catch (error) {
      warnings.push(messageOf(error));
    }
  }
  const found = all.filter((operator) => name === undefined || operator.name === name);
  if (wanted && found.length === 0 && !(namespace && blind)) {
    const known = all.length > 0 ? `choose from ${all.map(operatorId).join(", ")}` : undefined;
    const hint = blind ?? warnings[0] ?? known ?? "check the name, and that its sidecar has started";
    throw new Error(`found no operator "${wanted}": ${hint}`);
  }
  return { found, blind, failed, warnings };
}

async function getLease(client: KubeClient, namespace: string, operator: string): Promise<Leases> {
  try {
    const lease = await client.get(LEASE_TYPE, { namespace, name: leaseName(operator) });
    return { leases: lease ? [lease] : [] };
  } catch (error) {
    if (!isForbidden(error)) throw error;
    return { leases: [], blind: `you may not read leases or reconcilerecords in ${namespace}` };
  }
}

async function listLeases(client: KubeClient, probe?: string[]): Promise<Leases> {
  const list = (namespace?: string): Promise<KubeObject[]> =>
    client.list(LEASE_TYPE, { namespace, labelSelector: OPERATOR_LABEL });
  try {
    return { leases: await list() };
  } catch (error) {
    if (!concernsOneRead(error)) throw error;
    if (!isForbidden(error))
      return { leases: [], failed: true, blind: `leases cannot be listed (${error.message})` };
  }
  // The reader role is bound in the operator's namespace only.
  const lists = await Promise.all(
    (probe ?? (await likelyNamespaces(client))).map((name) =>
      list(name).catch((error) => (isForbidden(error) ? [] : Promise.reject(error))),
    ),
  );
  return {
    leases: lists.flat(),
    blind: "you may not list leases to find a sidecar (try --operator NAMESPACE/NAME)",
  };
}

async function likelyNamespaces(client: KubeClient): Promise<string[]> {
  const namespaces = await client.list(NAMESPACE_TYPE, { metadataOnly: true }).catch(() => []);
  const names = namespaces.map(({ metadata }) => metadata.name ?? "");
  const likely = names.filter((name) => /system|operator|controller/.test(name));
  return [...new Set([client.namespace, ...likely, ...names])].slice(0, MAX_PROBED_NAMESPACES);
}

export function isForbidden(error: unknown): boolean {
  return isStatus(error, 403);
}

/** The server refused this one request. No cluster or an expired login is not that. */
export function concernsOneRead(error: unknown): error is KubeError {
  return error instanceof KubeError && error.status !== 0 && error.status !== 401;
}

/** For `catch`, where the caller can do without the answer. */
export function ignoreOneRead(error: unknown): undefined {
  if (!concernsOneRead(error)) throw error;
}
