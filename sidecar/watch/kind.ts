import { kindLabel } from "../../lib/api/names.ts";
import { type Placement, placeStamp, type StatusMode } from "../../lib/api/placement.ts";
import type { ListKeys } from "../../lib/diff/diff.ts";
import { checkRules, listKeysOf, type Schema } from "../../lib/diff/schema.ts";
import { joinApiVersion } from "../../lib/json/object.ts";
import type { KubeClient } from "../../lib/kube/client.ts";
import { fetchResolvedSchema, fetchSchema } from "../../lib/kube/discovery/openapi.ts";
import { describeResource, type ServedVersion } from "../../lib/kube/discovery/versions.ts";
import { type ResourceType, resourceName } from "../../lib/kube/resource.ts";
import type { KindRules } from "../../lib/rules/rules.ts";
import { type Inferrer, inferrer } from "../../lib/status/profiles/inference.ts";

/** A rules entry, joined with what the cluster says of its type. It is replaced whole when that changes. */
export type WatchedKind = ServedVersion & {
  /** As in a record's kind label. */
  id: string;
  /** `plural.group`, for people. */
  resource: string;
  rules: KindRules;
  schema: Schema;
  listKeys: ListKeys;
  infer: Inferrer;
  placement: Placement;
  /** The version that stamps are written through. */
  storage?: ResourceType;
  /** Differs whenever anything above might. */
  fingerprint: string;
};

/** The rules cannot be used for this type. */
export class RulesRefused extends Error {}

type Versions = { tracked: ServedVersion; storage?: ServedVersion; fingerprint: string };

export async function findVersions(
  client: KubeClient,
  rules: KindRules,
  signal: AbortSignal,
): Promise<Versions> {
  const { storage, versionPinned, type, statusSubresource } = await describeResource(client, rules.resource, {
    signal,
  });
  // Another version may lack fields, and an edit to one of those would go unseen.
  const tracked = versionPinned || !storage ? { type, statusSubresource } : storage;
  const types = storage && storage.type.version !== tracked.type.version ? [tracked, storage] : [tracked];
  const hashes = await Promise.all(
    types.map(async (served) => (await fetchSchema(client, served.type, { signal })).digest),
  );
  return { tracked, storage, fingerprint: JSON.stringify([tracked, storage, hashes]) };
}

export async function resolveKind(
  client: KubeClient,
  rules: KindRules,
  mode: StatusMode,
  signal: AbortSignal,
): Promise<WatchedKind> {
  const { tracked, storage, fingerprint } = await findVersions(client, rules, signal);
  const { type } = tracked;
  const schemaOf = (version: ResourceType): Promise<Schema> =>
    fetchResolvedSchema(client, version, { signal });
  const schema = await schemaOf(type);
  const [mistake] = [...refusals(tracked, rules), ...checkRules(rules, schema)];
  if (mistake) throw new RulesRefused(mistake);

  const stored = storage && {
    statusSubresource: storage.statusSubresource,
    schema: storage.type.version === type.version ? schema : await schemaOf(storage.type),
  };
  return {
    ...tracked,
    id: kindLabel({ apiVersion: joinApiVersion(type), kind: type.kind }),
    resource: resourceName(type),
    rules,
    schema,
    listKeys: listKeysOf(schema),
    infer: await inferrer(rules),
    placement: placeStamp(mode, stored),
    storage: storage?.type,
    fingerprint,
  };
}

function* refusals({ type, statusSubresource }: ServedVersion, rules: KindRules): Generator<string> {
  if (resourceName(type) === "secrets")
    yield "Secrets are never tracked; pass a Secret's resourceVersion in inputs";
  if (type.group === "kubectl-reconcile.dev") yield "records cannot be tracked, as each would get a record";
  if (rules.view.redact.length > 0 && !statusSubresource) {
    yield "redact: needs a kind with a status subresource, whose generation tells when a redacted value may have changed";
  }
}
