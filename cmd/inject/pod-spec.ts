// The parts of a pod that `inject` reads. A key with nothing after it, as Helm leaves them, is null.
import type { V1Container, V1PodSpec } from "@kubernetes/client-node";
import * as v from "valibot";
import { field } from "../../lib/json/json.ts";
import type { KubeObject } from "../../lib/json/object.ts";
import { validate } from "../../lib/json/validate.ts";

const named = v.looseObject({ name: v.string() });
const quantities = v.nullish(v.record(v.string(), v.unknown()));
const resources = v.nullish(v.looseObject({ requests: quantities, limits: quantities }));

const container = v.looseObject({
  name: v.string(),
  args: v.nullish(v.array(v.unknown())),
  env: v.nullish(v.array(named)),
  ports: v.nullish(v.array(v.looseObject({ containerPort: v.number() }))),
  volumeMounts: v.nullish(v.array(named)),
  resources,
});

const pod = v.looseObject({
  containers: v.pipe(v.array(container), v.minLength(1, "has no container")),
  initContainers: v.nullish(v.array(container)),
  volumes: v.nullish(v.array(named)),
  serviceAccountName: v.nullish(v.string()),
  serviceAccount: v.nullish(v.string()),
  hostNetwork: v.nullish(v.boolean()),
  terminationGracePeriodSeconds: v.nullish(v.number()),
  resources,
});

const workload = v.object({ spec: v.object({ template: v.object({ spec: pod }) }) });

/** The workload's own pod spec, not a copy. It throws, naming the field, where the shape is wrong. */
export function podOf(object: KubeObject): V1PodSpec {
  validate(workload, object);
  return field(object.spec, "template", "spec") as unknown as V1PodSpec;
}

export function allContainers({ initContainers, containers }: V1PodSpec): V1Container[] {
  return [...(initContainers ?? []), ...containers];
}

export function accountOf({ serviceAccountName, serviceAccount }: V1PodSpec): string {
  return serviceAccountName || serviceAccount || "default";
}
