/** A CRD that takes any spec and status, to stand in for an operator that is known by its group. */
export function openCrd(group: string, kind: string, { subresource = true, spec = {}, scale = false } = {}) {
  const plural = kind.toLowerCase().replace(/y$/, "ie").concat("s");
  const open = { type: "object", "x-kubernetes-preserve-unknown-fields": true };
  const schema = { openAPIV3Schema: { ...open, properties: { spec: { ...open, ...spec } } } };
  const subresources = {
    ...(subresource && { status: {} }),
    ...(scale && { scale: { specReplicasPath: ".spec.instances", statusReplicasPath: ".status.instances" } }),
  };
  return {
    type: { group, version: "v1", kind, plural, namespaced: true },
    crd: {
      apiVersion: "apiextensions.k8s.io/v1",
      kind: "CustomResourceDefinition",
      metadata: { name: `${plural}.${group}` },
      spec: {
        group,
        scope: "Namespaced",
        names: { kind, plural },
        versions: [{ name: "v1", served: true, storage: true, schema, subresources }],
      },
    },
  };
}

export const builtIn = (group: string, kind: string) => ({
  group,
  version: "v1",
  kind,
  plural: `${kind.toLowerCase()}s`,
  namespaced: true,
});

export const ownedBy = (kind: string, name: string, uid = "a1", apiVersion = "example.com/v1") => ({
  ownerReferences: [{ apiVersion, kind, name, uid, controller: true }],
});

export function fails(t, { exitCode, stderr }, pattern: RegExp): void {
  t.regex(stderr, pattern);
  t.is(exitCode, 1);
}
