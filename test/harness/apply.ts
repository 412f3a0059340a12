import { createHash } from "node:crypto";
import { parseAllDocuments } from "yaml";
import { equalJson, field, type Json, type JsonObject } from "../../lib/json/json.ts";
import type { KubeObject } from "../../lib/json/object.ts";
import type { KubeClient } from "../../lib/kube/client.ts";
import type { Discovery } from "../../lib/kube/discovery/discovery.ts";
import { fetchSchema, schemaVersion } from "../../lib/kube/discovery/openapi.ts";
import { describeResource } from "../../lib/kube/discovery/versions.ts";
import { groupVersionPath, type ResourceType } from "../../lib/kube/resource.ts";
import { eventually } from "./eventually.ts";

export type Manifests = string | object | object[];

type CrdSpec = {
  group: string;
  scope: string;
  names: { kind: string; plural: string };
  versions: { name: string; served: boolean; storage: boolean; schema?: { openAPIV3Schema?: Json } }[];
};

/** Applies server-side and in order, and returns what the server stored. A CRD is usable when this returns. */
export async function applyManifests(
  client: KubeClient,
  discovery: Discovery,
  manifests: Manifests,
  fieldManager = "harness",
): Promise<KubeObject[]> {
  const stored = [];
  const changedGroups = new Map<string, ResourceType>();
  for (const object of toObjects(manifests)) {
    const type = await discovery.forKind(object.apiVersion, object.kind);
    const ref = { namespace: object.metadata.namespace, name: object.metadata.name ?? "" };
    const write = (): Promise<KubeObject> =>
      client.patch(type, ref, object, { type: "apply", fieldManager, force: true });
    if (object.kind === "CustomResourceDefinition") {
      const crd = await applyCrd(client, await client.get(type, ref), write);
      stored.push(crd);
      for (const { type } of servedVersions(crd)) changedGroups.set(groupVersionPath(type), type);
      await discovery.refresh();
    } else {
      stored.push(await write());
    }
  }
  for (const type of changedGroups.values()) await eventually(() => isIndexed(client, type));
  return stored;
}

/** The index of OpenAPI documents gives each one's hash, and lags behind the documents by up to a second. */
async function isIndexed(client: KubeClient, type: ResourceType): Promise<boolean> {
  const document = await client.requestBytes({ path: `/openapi/v3${groupVersionPath(type)}` });
  const hash = createHash("sha512").update(document).digest("hex").toUpperCase();
  return hash === (await schemaVersion(client, type));
}

function toObjects(manifests: Manifests): KubeObject[] {
  if (typeof manifests !== "string") return [manifests].flat() as KubeObject[];
  return parseAllDocuments(manifests, { intAsBigInt: true, merge: true }).flatMap((document) => {
    if (document.errors[0]) throw document.errors[0];
    return document.toJS() ?? [];
  });
}

async function applyCrd(
  client: KubeClient,
  old: KubeObject | undefined,
  write: () => Promise<KubeObject>,
): Promise<KubeObject> {
  const oldHashes = new Map<string, string | undefined>();
  for (const { type } of old ? servedVersions(old) : []) {
    oldHashes.set(type.version, await schemaVersion(client, type).catch(() => undefined));
  }
  const crd = await write();
  for (const { type, schema } of servedVersions(crd)) {
    const before = old && servedVersions(old).find((version) => version.type.version === type.version);
    await eventually(() => describeResource(client, `${type.plural}.${type.version}.${type.group}`));
    await eventually(() =>
      client.request({ path: `/apis/${type.group}/${type.version}/${type.plural}`, query: { limit: 1 } }),
    );
    if (before && !equalJson(before.schema, schema)) {
      // An edit that the published schema leaves out, such as one under `anyOf`, never changes the hash.
      const changed = async (): Promise<boolean> =>
        (await schemaVersion(client, type)) !== oldHashes.get(type.version);
      await eventually(changed, { timeoutMs: 15_000 }).catch(() => {});
    }
    await eventually(() => fetchSchema(client, type));
  }
  return crd;
}

function servedVersions(crd: KubeObject): { type: ResourceType; schema?: Json }[] {
  const { group, scope, names, versions } = crd.spec as CrdSpec;
  return versions
    .filter(({ served }) => served)
    .map(({ name, schema }) => ({
      type: {
        group,
        version: name,
        kind: names.kind,
        plural: names.plural,
        namespaced: scope === "Namespaced",
      },
      schema: schema?.openAPIV3Schema,
    }));
}

/** Does the aggregation controller's job for the `view` role, and binds the role to the user. */
export async function grantView(client: KubeClient, discovery: Discovery, user: string): Promise<void> {
  const apiGroup = "rbac.authorization.k8s.io";
  const roles = await discovery.forKind(`${apiGroup}/v1`, "ClusterRole");
  const parts = await client.list(roles, { labelSelector: `${apiGroup}/aggregate-to-view=true` });
  const rules = parts.flatMap((role) => (field(role, "rules") as JsonObject[] | null) ?? []);
  await client.patch(roles, { name: "view" }, { rules }, { type: "merge" });
  await applyManifests(client, discovery, {
    apiVersion: `${apiGroup}/v1`,
    kind: "ClusterRoleBinding",
    metadata: { name: `view-${user}` },
    roleRef: { apiGroup, kind: "ClusterRole", name: "view" },
    subjects: [{ apiGroup, kind: "User", name: user }],
  });
  const spec = { user, resourceAttributes: { verb: "list", resource: "configmaps" } };
  const review = {
    method: "POST",
    path: "/apis/authorization.k8s.io/v1/subjectaccessreviews",
    body: { spec },
  };
  await eventually(async () => field(await client.request(review), "status", "allowed"));
}
