// What the checks of one type look at.

import type { OperatorInfo, TrackedKind } from "../../lib/api/lease.ts";
import { type Placement, placeStamp } from "../../lib/api/placement.ts";
import { watchedNamespaces } from "../../lib/api/scope.ts";
import { resolveSchema } from "../../lib/diff/schema.ts";
import type { KubeObject } from "../../lib/json/object.ts";
import type { KubeClient } from "../../lib/kube/client.ts";
import { fetchSchema } from "../../lib/kube/discovery/openapi.ts";
import { describeResource } from "../../lib/kube/discovery/versions.ts";
import { type ResourceType, resourceName } from "../../lib/kube/resource.ts";
import { isForbidden } from "../cluster/operators.ts";

/** One page. The checks look for a pattern, and must stay quick on any fleet. */
const SAMPLE_SIZE = 500;

export type Sample = {
  objects: KubeObject[];
  /** The namespaces that the caller could list. `undefined` stands for all. */
  scopes: (string | undefined)[];
  /** There are no other objects, in these namespaces or in any that the sidecar watches. */
  complete: boolean;
};

export type KindCase = {
  client: KubeClient;
  type: ResourceType;
  /** Both are absent for a type that no sidecar tracks. */
  lease?: OperatorInfo;
  tracked?: TrackedKind;
  /** Why a sidecar that tracks it may have gone unseen, as a clause. */
  blind?: string;
  /** It rejects if the caller may list nothing. */
  sample: () => Promise<Sample>;
  /** `storage` is the version that stamps go through. */
  placement: () => Promise<Placement & { storage?: ResourceType }>;
};

export function kindCase(
  client: KubeClient,
  type: ResourceType,
  lease?: OperatorInfo,
  tracked?: TrackedKind,
): KindCase {
  const sample = once(() => takeSample(client, type, lease));
  const placement = once(() => findPlacement(client, type, tracked));
  return { client, type, lease, tracked, sample, placement };
}

async function takeSample(client: KubeClient, type: ResourceType, lease?: OperatorInfo): Promise<Sample> {
  const sample: Sample = { objects: [], scopes: [], complete: true };
  const scopes = watchedNamespaces(type, lease);
  let refusal: unknown;
  // If listing all namespaces is forbidden, the loop appends the user's own namespace and tries that.
  for (const namespace of scopes) {
    const limit = SAMPLE_SIZE - sample.objects.length;
    if (limit <= 0) break;
    try {
      const pages = client.pages(type, { namespace, labelSelector: lease?.selector, limit });
      for await (const { items } of pages) {
        sample.objects.push(...items);
        if (sample.objects.length >= SAMPLE_SIZE) break;
      }
      sample.scopes.push(namespace);
    } catch (error) {
      if (!isForbidden(error)) throw error;
      refusal = error;
      if (!namespace && type.namespaced) scopes.push(client.namespace);
    }
  }
  if (sample.scopes.length === 0) throw refusal;
  return { ...sample, complete: !refusal && sample.objects.length < SAMPLE_SIZE };
}

async function findPlacement(
  client: KubeClient,
  type: ResourceType,
  tracked?: TrackedKind,
): ReturnType<KindCase["placement"]> {
  const { storage } = await describeResource(client, resourceName(type));
  const fetched = storage && (await fetchSchema(client, storage.type));
  const stored = fetched && { ...storage, schema: resolveSchema(fetched.schema, fetched.components) };
  const placement = placeStamp(tracked?.stamp.mode ?? "auto", stored);
  // Kubernetes' own types have no CRD to add a field to.
  const builtIn = Object.entries(fetched?.components ?? {}).some(
    ([name, schema]) => schema === fetched?.schema && name.startsWith("io.k8s.api."),
  );
  return { ...placement, fixable: placement.fixable && !builtIn, storage: storage?.type };
}

function once<T>(load: () => Promise<T>): () => Promise<T> {
  let loading: Promise<T> | undefined;
  return () => {
    loading ??= load();
    return loading;
  };
}
