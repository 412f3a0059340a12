// Adds the sidecar to a workload, and takes it out again. Neither changes its argument.
import type { V1PodSpec } from "@kubernetes/client-node";
import * as v from "valibot";
import { OWN_PREFIX } from "../../lib/diff/view.ts";
import { field, type Json, type JsonObject } from "../../lib/json/json.ts";
import type { KubeObject } from "../../lib/json/object.ts";
import { listOf } from "../../lib/status/signals.ts";
import { isAddress, namedContainer, ownAddressKey, socketCaller } from "./callers.ts";
import type { Injection } from "./options.ts";
import { accountOf, allContainers, podOf } from "./pod-spec.ts";
import {
  ADDRESS_VARIABLE,
  companionName,
  LOOPBACK_ADDRESS,
  SIDECAR,
  SOCKET_ADDRESS,
  SOCKET_MOUNT,
  sidecarContainer,
  sidecarVolumes,
  usesSocket,
  VOLUME_NAMES,
} from "./sidecar.ts";
import { isStandalone } from "./standalone.ts";

/** The original value of each field that `--remove` could not work out: one that we replaced, or that was empty. */
const UNDO_ANNOTATION = `${OWN_PREFIX}before-inject`;
const undoSchema = v.looseObject({ format: v.literal(1) });

/** The value of a field that was not there. No field that we touch can be `false`. */
const ABSENT = false;

/** The server defaults each from the other, so a later `kubectl apply` can remove the account only if we set both. */
const ACCOUNT_FIELDS = ["serviceAccountName", "serviceAccount"] as const;

export function addSidecar<T extends KubeObject>(bare: T, injection: Injection): T {
  const workload = unshared(bare);
  const pod = podOf(workload);
  refuseUnfit(pod);
  const before: JsonObject = {};
  const set = (parent: object, key: string, value: string): void => {
    before[key] = key in parent ? (field(parent, key) ?? null) : ABSENT;
    Object.assign(parent, { [key]: value });
  };
  const append = (parent: object, key: string, items: object[], savedAs = key): void => {
    const old = field(parent, key) as Json[] | null | undefined;
    if (old !== undefined && !old?.length) before[savedAs] = old;
    Object.assign(parent, { [key]: [...(old ?? []), ...unshared(items)] });
  };

  const [container, volumes] = [sidecarContainer(pod, injection), sidecarVolumes(pod, injection)];
  if (usesSocket(pod, injection)) {
    const caller = socketCaller(workload, injection.flags.container);
    append(caller, "env", [{ name: ADDRESS_VARIABLE, value: SOCKET_ADDRESS }]);
    append(caller, "volumeMounts", [SOCKET_MOUNT]);
  } else {
    // The variable also tells a client that its pod has a sidecar. Any container may be the operator's, and all reach loopback.
    const { container: name } = injection.flags;
    for (const caller of name ? [namedContainer(pod, name)] : pod.containers) {
      if (caller.env?.some(isAddress)) before[ownAddressKey(caller)] = true;
      else append(caller, "env", [{ name: ADDRESS_VARIABLE, value: LOOPBACK_ADDRESS }], `env/${caller.name}`);
    }
  }
  // Last, so that patches by index still find the same items.
  append(pod, "initContainers", [container]);
  append(pod, "volumes", volumes);
  if (accountOf(pod) === "default") {
    for (const key of ACCOUNT_FIELDS) set(pod, key, companionName(injection.operator));
  }
  // The bindings name a namespace, so the workload must not end up in another.
  if (!workload.metadata.namespace) set(workload.metadata, "namespace", injection.namespace);

  if (Object.keys(before).length > 0) {
    const { annotations } = workload.metadata;
    if (annotations !== undefined && Object.keys(annotations ?? {}).length === 0)
      before.annotations = annotations;
    workload.metadata.annotations = {
      ...annotations,
      [UNDO_ANNOTATION]: JSON.stringify({ format: 1, ...before }),
    };
  }
  return workload;
}

export function removeSidecar<T extends KubeObject>(injected: T): T {
  const operator = injectedOperator(injected);
  if (!operator) return injected;
  const workload = unshared(injected);
  const pod = podOf(workload);
  const before = readUndo(workload);
  const restore = (parent: object, key: string, savedAs = key): void => {
    if (savedAs in before && before[savedAs] !== ABSENT) Object.assign(parent, { [key]: before[savedAs] });
    else Reflect.deleteProperty(parent, key);
  };
  const drop = (parent: object, key: string, names: string[], savedAs = key): void => {
    const kept = ((field(parent, key) ?? []) as JsonObject[]).filter(
      ({ name }) => !names.includes(String(name)),
    );
    if (kept.length > 0) Object.assign(parent, { [key]: kept });
    else restore(parent, key, savedAs);
  };

  for (const container of pod.containers) {
    if (container.volumeMounts?.some(({ name }) => name === SOCKET_MOUNT.name)) {
      drop(container, "env", [ADDRESS_VARIABLE]);
      drop(container, "volumeMounts", [SOCKET_MOUNT.name]);
    } else if (
      container.env?.find(isAddress)?.value === LOOPBACK_ADDRESS &&
      !before[ownAddressKey(container)]
    ) {
      drop(container, "env", [ADDRESS_VARIABLE], `env/${container.name}`);
    }
  }
  drop(pod, "initContainers", [SIDECAR]);
  drop(pod, "volumes", VOLUME_NAMES);
  // An account that the user has chosen since then stays.
  for (const key of ACCOUNT_FIELDS) {
    if (pod[key] === companionName(operator)) restore(pod, key);
  }
  // A live object, or its export, is of no use without its namespace.
  if ("namespace" in before && !isFromServer(injected)) restore(workload.metadata, "namespace");
  const { annotations } = workload.metadata;
  if (annotations && UNDO_ANNOTATION in annotations) {
    delete annotations[UNDO_ANNOTATION];
    if (Object.keys(annotations).length === 0) restore(workload.metadata, "annotations");
  }
  return workload;
}

/** The name under which the workload's sidecar keeps records, if it has one. */
export function injectedOperator(workload: KubeObject): string | undefined {
  return sidecarFlag(workload, "--operator");
}

export function sidecarFlag(workload: KubeObject, name: string): string | undefined {
  const args = listOf(field(injectedContainer(workload), "args"));
  const flag = args.find((arg) => String(arg).startsWith(`${name}=`));
  return flag ? String(flag).slice(name.length + 1) : undefined;
}

function injectedContainer(workload: KubeObject): Json | undefined {
  const key = isStandalone(workload) ? "containers" : "initContainers";
  return listOf(field(workload.spec, "template", "spec", key)).find((one) => field(one, "name") === SIDECAR);
}

/** Whether the manifest was read from a cluster, which shows in a default that we never write. */
function isFromServer(workload: KubeObject): boolean {
  return field(injectedContainer(workload), "terminationMessagePath") !== undefined;
}

function readUndo({ metadata }: KubeObject): Record<string, unknown> {
  const text = metadata.annotations?.[UNDO_ANNOTATION];
  try {
    return text === undefined ? {} : v.parse(undoSchema, JSON.parse(text));
  } catch (cause) {
    throw new Error(
      `cannot read the annotation ${UNDO_ANNOTATION}: upgrade kubectl-reconcile, or delete it`,
      { cause },
    );
  }
}

function refuseUnfit(pod: V1PodSpec): void {
  const names = [...allContainers(pod), ...(pod.volumes ?? [])].map(({ name }) => name);
  const taken = names.find((name) => name === SIDECAR || VOLUME_NAMES.includes(name));
  if (taken) throw new Error(`the pod already has a ${taken} that inject did not add: remove it first`);
  if ([pod.os?.name, pod.nodeSelector?.["kubernetes.io/os"]].includes("windows")) {
    throw new Error("the pod runs on Windows, and the sidecar's image only on Linux");
  }
}

/** A deep copy that shares no object between two places. YAML aliases do share, and an edit would change both. */
function unshared<T>(value: T): T {
  if (Array.isArray(value)) return value.map(unshared) as T;
  if (typeof value !== "object" || value === null) return value;
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, unshared(item)])) as T;
}
