// ConfigMaps and Secrets that were written around the start of a pod that uses them. Only their metadata is looked at.

import { field, type Json } from "../../json/json.ts";
import type { KubeObject } from "../../json/object.ts";
import { lastEdit } from "../../status/edits.ts";
import { integer, listOf, text, timeOf } from "../../status/signals.ts";

export type ConfigName = { kind: "ConfigMap" | "Secret"; name: string };

export type ConfigWrite = ConfigName & {
  at: number;
  manager?: string;
  /** Whether the write came before the start of `pods`, or after it. */
  order: "before" | "after";
  /** Those that use it. */
  pods: KubeObject[];
  /** A container that still runs took the earlier values at its start, through `env` or a `subPath`. */
  isStale: boolean;
};

type Use = ConfigName & { container?: string; isReadOnce: boolean };

/** Kubernetes mounts it in every pod. */
const ROOT_CA = "kube-root-ca.crt";

export function configsUsedBy(pod: KubeObject): ConfigName[] {
  return [...new Map(usesOf(pod).map(({ kind, name }) => [`${kind}/${name}`, { kind, name }])).values()];
}

/** Latest first. A write may have changed only a label, as `managedFields` has one time for each manager. */
export function configWrittenAfter(pods: KubeObject[], configs: KubeObject[]): ConfigWrite[] {
  const uses = pods.flatMap((pod) => usesOf(pod).map((use) => ({ pod, ...use })));
  const writes = configs.flatMap((config): ConfigWrite[] => {
    const { namespace, name, creationTimestamp } = config.metadata;
    const { manager, at = timeOf(creationTimestamp) } = lastEdit(config);
    if (at === undefined) return [];
    const earlier = uses.filter(
      (use) =>
        use.kind === config.kind &&
        use.name === name &&
        use.pod.metadata.namespace === namespace &&
        (firstStart(use.pod, use.container) ?? at) < at,
    );
    const [first] = earlier;
    if (!first) return [];
    const isStale = earlier.some(
      ({ pod, container, isReadOnce }) =>
        isReadOnce && (timeOf(text(statusOf(pod, container), "state", "running", "startedAt")) ?? at) < at,
    );
    const users = [...new Set(earlier.map(({ pod }) => pod))];
    return [{ kind: first.kind, name: first.name, at, manager, order: "after", pods: users, isStale }];
  });
  return writes.sort((a, b) => b.at - a.at);
}

/** Edits that were made from `since` until the pod started. It may be the first to have read them. */
export function configEditedBefore(pod: KubeObject, configs: KubeObject[], since: number): ConfigWrite[] {
  const uses = usesOf(pod);
  return configs.flatMap((config): ConfigWrite[] => {
    const use = uses.find(({ kind, name }) => kind === config.kind && name === config.metadata.name);
    const { manager, at = 0 } = lastEdit(config);
    const isEdit = at > (timeOf(config.metadata.creationTimestamp) ?? at);
    if (!use || !isEdit || at < since || at > (firstStart(pod, use.container) ?? 0)) return [];
    return [{ kind: use.kind, name: use.name, at, manager, order: "before", pods: [pod], isStale: false }];
  });
}

/** A container that has not restarted says when it began, which is after any wait for a missing ConfigMap. */
function firstStart(pod: KubeObject, container: string | undefined): number | undefined {
  const status = statusOf(pod, container);
  const state = field(status, "state", "running") ?? field(status, "state", "terminated");
  const own = integer(field(status, "restartCount")) ? undefined : text(state, "startedAt");
  return timeOf(own ?? text(pod.status, "startTime"));
}

function statusOf({ status }: KubeObject, container: string | undefined): Json | undefined {
  return ["initContainerStatuses", "containerStatuses"]
    .flatMap((list) => listOf(field(status, list)))
    .find((each) => text(each, "name") === container);
}

function usesOf({ spec }: KubeObject): Use[] {
  const volumes = listOf(field(spec, "volumes"));
  const containers = ["initContainers", "containers"].flatMap((list) => listOf(field(spec, list)));
  return containers.flatMap((each) => {
    const container = text(each, "name");
    const fromEnvironment = [
      ...listOf(field(each, "env")).flatMap((entry) => named(field(entry, "valueFrom"), "KeyRef")),
      ...listOf(field(each, "envFrom")).flatMap((entry) => named(entry, "Ref")),
    ].map((config) => ({ ...config, container, isReadOnce: true }));
    const mounted = listOf(field(each, "volumeMounts")).flatMap((mount) => {
      const volume = volumes.find((candidate) => text(candidate, "name") === text(mount, "name"));
      const isReadOnce = Boolean(text(mount, "subPath") ?? text(mount, "subPathExpr"));
      return [volume, ...listOf(field(volume, "projected", "sources"))]
        .flatMap((source) => named(source, ""))
        .map((config) => ({ ...config, container, isReadOnce }));
    });
    return [...fromEnvironment, ...mounted].filter(({ name }) => name !== ROOT_CA);
  });
}

/** The fields are `configMap` and `secret`, with a suffix that depends on the place. */
function named(holder: Json | undefined, suffix: string): ConfigName[] {
  const configMap = text(holder, `configMap${suffix}`, "name");
  const secret = text(holder, `secret${suffix}`, "name") ?? text(holder, "secret", "secretName");
  if (configMap) return [{ kind: "ConfigMap", name: configMap }];
  return secret ? [{ kind: "Secret", name: secret }] : [];
}
