import type { KubeObject } from "../json/object.ts";
import { RECORD_TYPE } from "./names.ts";

const { group, version, kind, plural } = RECORD_TYPE;
const text = (description: string): Record<string, string> => ({ type: "string", description });

export const RECORD_CRD: KubeObject = {
  apiVersion: "apiextensions.k8s.io/v1",
  kind: "CustomResourceDefinition",
  metadata: { name: `${plural}.${group}` },
  spec: {
    group,
    scope: "Namespaced",
    names: { kind, listKind: `${kind}List`, plural, singular: kind.toLowerCase() },
    versions: [
      {
        name: version,
        served: true,
        storage: true,
        additionalPrinterColumns: [
          { name: "Operator", type: "string", jsonPath: ".spec.operator" },
          { name: "Kind", type: "string", jsonPath: ".spec.subject.kind" },
          { name: "Subject-Namespace", type: "string", jsonPath: ".spec.subject.namespace" },
          { name: "Subject", type: "string", jsonPath: ".spec.subject.name" },
          { name: "Age", type: "date", jsonPath: ".metadata.creationTimestamp" },
        ],
        schema: {
          openAPIV3Schema: {
            type: "object",
            description:
              "What one operator last applied for one object. Written by reconcile-sidecar; do not edit.",
            required: ["spec"],
            properties: {
              spec: {
                type: "object",
                // An older CRD must not prune what a later format adds.
                "x-kubernetes-preserve-unknown-fields": true,
                // One entry in managedFields instead of one a field, on every record.
                "x-kubernetes-map-type": "atomic",
                required: ["format", "operator", "subject"],
                properties: {
                  format: { type: "integer", description: "The version of the stored format." },
                  operator: text("The operator whose baseline this is."),
                  subject: {
                    type: "object",
                    description: "The object that the operator reconciles.",
                    properties: Object.fromEntries(
                      ["apiVersion", "kind", "namespace", "name", "uid"].map((name) => [
                        name,
                        { type: "string" },
                      ]),
                    ),
                  },
                  encoding: text("json, or brotli for compressed JSON in base64."),
                  state: text("The applied view, the unfinished attempts and the last handled trigger."),
                  history: text("The last revisions, newest first, with credential-like values masked."),
                },
              },
            },
          },
        },
      },
    ],
  },
};
