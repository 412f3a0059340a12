import { assumedType } from "../../../lib/status/well-known-types.ts";
import type { ControlPlane } from "../../harness/control-plane.ts";
import { recorded } from "../../lib/explain/causes/recorded.ts";
import { crdOf, crdVersion } from "../../lib/kube/fixtures.ts";

function openCrd({ apiVersion, kind }) {
  const type = assumedType(apiVersion, kind);
  return crdOf(type, [crdVersion(type.version)]);
}

/** Creates a recorded incident's objects in a namespace, with their owners and status. */
export async function replay(cluster: ControlPlane, incident: string, namespace: string) {
  const { client } = cluster;
  const all = recorded(incident);
  const home = all[0].metadata.namespace;
  const text = JSON.stringify(all.filter(({ kind }) => kind !== "Event"));
  const objects = JSON.parse(text.replaceAll(`"id":"${home}_`, `"id":"${namespace}_`));
  const issuer = { apiVersion: "cert-manager.io/v1", kind: "Issuer" };
  const custom = new Map(
    [issuer, ...objects]
      .filter(({ apiVersion }) => apiVersion.includes("."))
      .map((each) => [each.kind, each]),
  );
  await cluster.apply([
    { apiVersion: "v1", kind: "Namespace", metadata: { name: namespace } },
    ...[...custom.values()].map(openCrd),
  ]);
  const uids = new Map();
  const types = new Map();
  const patch = (name: string, body: object, subresource?: string) => {
    const [kind, own] = name.split("/");
    return client.patch(types.get(kind), { namespace, name: own }, body, { type: "merge", subresource });
  };
  for (const { status, metadata, ...object } of objects) {
    const { name, labels } = metadata;
    const ownerReferences = metadata.ownerReferences?.map((owner) => ({
      ...owner,
      uid: uids.get(owner.uid),
    }));
    const [created] = await cluster.apply({
      ...object,
      metadata: { name, namespace, labels, ownerReferences },
    });
    uids.set(metadata.uid, created.metadata.uid);
    types.set(object.kind, assumedType(object.apiVersion, object.kind));
    await patch(`${object.kind}/${name}`, { status }, "status");
  }
  return {
    /** These take `Kind/name`. */
    get: (name: string) => client.get(types.get(name.split("/")[0]), { namespace, name: name.split("/")[1] }),
    setStatus: (name: string, status: object) => patch(name, { status }, "status"),
    run: (words: string) =>
      cluster.kubectl(["reconcile", ...words.split(" "), "-n", namespace], { reject: false }),
  };
}
