// Finds the sidecars. One that cannot start, or may not write its Lease, shows only in its workload.

import type { OperatorInfo } from "../../lib/api/lease.ts";
import { field } from "../../lib/json/json.ts";
import type { KubeObject } from "../../lib/json/object.ts";
import type { KubeClient } from "../../lib/kube/client.ts";
import { KubeError } from "../../lib/kube/errors.ts";
import type { ResourceType } from "../../lib/kube/resource.ts";
import { operatorId } from "../../lib/status/facts.ts";
import { findOperators, ignoreOneRead, type Operators } from "../cluster/operators.ts";
import { sidecarFlag } from "../inject/pod.ts";
import { WORKLOAD_TYPES } from "../inject/workload.ts";
import { UsageError } from "../kubectl/exit.ts";

/** It has a Lease, a workload, or both. `namespace` is that of its records. */
export type Installed = { name: string; namespace: string; lease?: OperatorInfo; workload?: KubeObject };

export type Survey = Omit<Operators, "found"> & { installed: Installed[] };

export async function survey(client: KubeClient, wanted?: string): Promise<Survey> {
  let notFound: unknown;
  const { found, ...doubts } = await findOperators(client, wanted).catch((error): Operators => {
    if (error instanceof UsageError || error instanceof KubeError) throw error;
    notFound = error;
    return { found: [], warnings: [] };
  });
  const [name, namespace] = wanted?.split("/").reverse() ?? [];
  const byId = new Map<string, Installed>(
    found.map((lease) => [operatorId(lease), { name: lease.name, namespace: lease.namespace, lease }]),
  );
  const likely = [client.namespace, ...found.map((lease) => lease.namespace)];
  for (const one of await findWorkloads(client, namespace, likely)) {
    const id = `${one.namespace}/${one.name}`;
    const running = byId.has(id) || field(one.workload?.spec, "replicas") !== 0;
    if (running && (name ?? one.name) === one.name) byId.set(id, { ...byId.get(id), ...one });
  }
  if (notFound && byId.size === 0) throw notFound;
  return { ...doubts, installed: [...byId.keys()].sort().flatMap((id) => byId.get(id) ?? []) };
}

/** Without `namespace` it lists all namespaces, and falls back to the `likely` ones if that is refused. */
async function findWorkloads(
  client: KubeClient,
  namespace: string | undefined,
  likely: string[],
): Promise<Installed[]> {
  const read = async (type: ResourceType, scope?: string): Promise<Installed[]> => {
    const found: Installed[] = [];
    for await (const { items } of client.pages(type, { namespace: scope }))
      found.push(...items.flatMap(sidecarOf));
    return found;
  };
  const lists = WORKLOAD_TYPES.map(async (type) => {
    const list = (scope?: string): Promise<Installed[] | undefined> => read(type, scope).catch(ignoreOneRead);
    const fallback = namespace ? [] : [...new Set(likely)];
    return (await list(namespace)) ?? (await Promise.all(fallback.map(list))).flatMap((found) => found ?? []);
  });
  return (await Promise.all(lists)).flat();
}

function sidecarOf(workload: KubeObject): Installed[] {
  const name = sidecarFlag(workload, "--operator");
  const namespace = sidecarFlag(workload, "--namespace") ?? workload.metadata.namespace ?? "";
  // Only the kubelet knows what `$(VARIABLE)` stands for.
  return name && !`${namespace}${name}`.includes("$(") ? [{ name, namespace, workload }] : [];
}
