import type { ResourceType } from "../../../lib/kube/resource.ts";

export const configMaps: ResourceType = {
  group: "",
  version: "v1",
  kind: "ConfigMap",
  plural: "configmaps",
  namespaced: true,
};

export const crds: ResourceType = {
  group: "apiextensions.k8s.io",
  version: "v1",
  kind: "CustomResourceDefinition",
  plural: "customresourcedefinitions",
  namespaced: false,
};

export function customType(kind: string, group = "kube.example.com", version = "v1"): ResourceType {
  return { group, version, kind, plural: `${kind.toLowerCase()}s`, namespaced: true };
}

export function crdVersion(name: string, overrides: object = {}, spec: object = {}) {
  const open = { type: "object", "x-kubernetes-preserve-unknown-fields": true };
  const openAPIV3Schema = { type: "object", properties: { spec: { ...open, ...spec }, status: open } };
  return {
    name,
    served: true,
    storage: true,
    subresources: { status: {} },
    schema: { openAPIV3Schema },
    ...overrides,
  };
}

export function crdOf(
  { group, kind, plural }: ResourceType,
  versions = [crdVersion("v1")],
  names: object = {},
) {
  return {
    apiVersion: "apiextensions.k8s.io/v1",
    kind: "CustomResourceDefinition",
    metadata: { name: `${plural}.${group}` },
    spec: { group, scope: "Namespaced", names: { kind, plural, ...names }, versions },
  };
}

export function objectOf(type: ResourceType, name: string, metadata: object = {}, rest: object = {}) {
  const apiVersion = type.group ? `${type.group}/${type.version}` : type.version;
  return { apiVersion, kind: type.kind, metadata: { name, ...metadata }, ...rest };
}

export function namespaceOf(name: string) {
  return { apiVersion: "v1", kind: "Namespace", metadata: { name } };
}
