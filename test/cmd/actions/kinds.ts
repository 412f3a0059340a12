import { assumedType } from "../../../lib/status/well-known-types.ts";
import { crdOf, crdVersion } from "../../lib/kube/fixtures.ts";

/** A CRD that takes any spec and status, to stand in for an operator that is known by its group. */
export function openCrd(group: string, kind: string, { subresource = true, spec = {}, scale = false } = {}) {
  const type = assumedType(`${group}/v1`, kind, true);
  const subresources = {
    ...(subresource && { status: {} }),
    ...(scale && { scale: { specReplicasPath: ".spec.instances", statusReplicasPath: ".status.instances" } }),
  };
  return { type, crd: crdOf(type, [crdVersion("v1", { subresources }, spec)]) };
}

export const ownedBy = (kind: string, name: string, uid = "a1", apiVersion = "example.com/v1") => ({
  ownerReferences: [{ apiVersion, kind, name, uid, controller: true }],
});
