// Adds the sidecar to a workload, and takes it out again. Neither changes its argument.
import * as v from "valibot";
import { field, type Json, type JsonObject } from "../../lib/diff/json.ts";
import type { KubeObject } from "../../lib/diff/object.ts";
import { OWN_PREFIX } from "../../lib/diff/view.ts";
import type { Injection } from "./options.ts";
import { accountOf, allContainers, type Container, type PodSpec, podOf } from "./pod-spec.ts";
import {
  ADDRESS,
  companionName,
  SIDECAR,
  SOCKET_MOUNT,
  sidecarContainer,
  sidecarVolumes,
  usesSocket,
  VOLUME_NAMES,
} from "./sidecar.ts";

/** What `--remove` could not work out by itself: the fields that were there before, though empty or since changed. */
const UNDO_ANNOTATION = `${OWN_PREFIX}before-inject`;
const undoSchema = v.looseObject({ format: v.literal(1) });

/** The value of a field that was not there. No field that we touch can be `false`. */
const ABSENT = false;

/** The server fills each in from the other, so an apply can only take the account out again if it has set both. */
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
  const append = (parent: object, key: string, items: object[]): void => {
    const old = field(parent, key) as Json[] | null | undefined;
    if (old !== undefined && !old?.length) before[key] = old;
    Object.assign(parent, { [key]: [...(old ?? []), ...unshared(items)] });
  };

  const [container, volumes] = [sidecarContainer(pod, injection), sidecarVolumes(pod, injection)];
  if (usesSocket(pod, injection)) {
    const caller = callerOf(workload, injection.flags.container);
    append(caller, "env", [ADDRESS]);
    append(caller, "volumeMounts", [SOCKET_MOUNT]);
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
  if (!injectedOperator(injected)) return injected;
  const workload = unshared(injected);
  const pod = podOf(workload);
  const before = readUndo(workload);
  const restore = (parent: object, key: string): void => {
    if (key in before && before[key] !== ABSENT) Object.assign(parent, { [key]: before[key] });
    else Reflect.deleteProperty(parent, key);
  };
  const drop = (parent: object, key: string, names: string[]): void => {
    const kept = ((field(parent, key) ?? []) as JsonObject[]).filter(
      ({ name }) => !names.includes(String(name)),
    );
    if (kept.length > 0) Object.assign(parent, { [key]: kept });
    else restore(parent, key);
  };

  for (const container of pod.containers) {
    if (!container.volumeMounts?.some(({ name }) => name === SOCKET_MOUNT.name)) continue;
    drop(container, "env", [ADDRESS.name]);
    drop(container, "volumeMounts", [SOCKET_MOUNT.name]);
  }
  drop(pod, "initContainers", [SIDECAR]);
  drop(pod, "volumes", VOLUME_NAMES);
  // An account that the user has chosen since then stays.
  for (const key of ACCOUNT_FIELDS) {
    if (pod[key] === companionName(injectedOperator(injected) ?? "")) restore(pod, key);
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
  const args = field(injectedContainer(workload), "args");
  const flag = Array.isArray(args) ? args.find((arg) => String(arg).startsWith(`${name}=`)) : undefined;
  return flag ? String(flag).slice(name.length + 1) : undefined;
}

function injectedContainer({ spec }: KubeObject): Json | undefined {
  const containers = field(spec, "template", "spec", "initContainers");
  return Array.isArray(containers) ? containers.find((one) => field(one, "name") === SIDECAR) : undefined;
}

/** The server fills in defaults that we never write. */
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

function refuseUnfit(pod: PodSpec): void {
  const names = [...allContainers(pod), ...(pod.volumes ?? [])].map(({ name }) => name);
  const taken = names.find((name) => name === SIDECAR || VOLUME_NAMES.includes(name));
  if (taken) throw new Error(`the pod already has a ${taken} that inject did not add: remove it first`);
  if ([field(pod, "os", "name"), field(pod, "nodeSelector", "kubernetes.io/os")].includes("windows")) {
    throw new Error("the pod runs on Windows, and the sidecar's image only on Linux");
  }
}

/** The container that calls the sidecar. Mounting the socket is what allows it to. */
function callerOf(workload: KubeObject, given?: string): Container {
  const { containers } = podOf(workload);
  const preferred = field(
    workload.spec,
    "template",
    "metadata",
    "annotations",
    "kubectl.kubernetes.io/default-container",
  );
  const caller =
    containers.find(({ name }) => name === (given ?? preferred)) ?? (given ? undefined : containers[0]);
  if (!caller) {
    throw new Error(
      `the pod has no container "${given}"; it has ${containers.map(({ name }) => name).join(", ")}`,
    );
  }
  if (caller.env?.some(({ name }) => name === ADDRESS.name)) {
    throw new Error(
      `the container ${caller.name} sets ${ADDRESS.name}: remove it, since inject sets it to the socket`,
    );
  }
  return caller;
}

/** A deep copy in which no two places hold one object, as YAML aliases make them do. */
function unshared<T>(value: T): T {
  if (Array.isArray(value)) return value.map(unshared) as T;
  if (typeof value !== "object" || value === null) return value;
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, unshared(item)])) as T;
}
