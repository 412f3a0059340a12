// The other objects that an object names in its messages. Kubernetes has no field for "the object that I could not
// find", but its own errors have a fixed form, which operators pass on. Only those forms are read.
import { field, isObject } from "../../json/json.ts";
import type { KubeObject } from "../../json/object.ts";
import { containerStatuses } from "../../status/containers.ts";
import type { Reference, TypeName } from "../../status/related.ts";
import { conditionsOf, text, trueCondition } from "../../status/signals.ts";
import { eventMessage } from "./events.ts";

// The API server allows 32 KB in a condition. What matters comes first.
const MAX_READ = 4096;

/** All that the object's status and these Events say, as one text. */
export function messagesOf(object: KubeObject, events: KubeObject[] = []): string {
  return [
    text(object.status, "message"),
    ...conditionsOf(object).map(({ message }) => message),
    ...containerStatuses(object).map((container) => text(container, "state", "waiting", "message")),
    ...events.map(eventMessage),
  ]
    .flatMap((message) => message?.slice(0, MAX_READ) ?? [])
    .join("\n");
}

/** As in `secrets "db" not found` and `issuer.cert-manager.io "letsencrypt" not found`. */
export function notFoundIn(messages: string, from: KubeObject): Reference[] {
  const matches = messages.matchAll(/(?<![\w.-])([a-z][\w.-]*) \\?"([\w.:-]+)\\?" not found/gi);
  const distinct = new Map([...matches].map(([whole, type = "", name = ""]) => [whole, { type, name }]));
  return [...distinct.values()].map(({ type, name }) => {
    const [kind = "", ...group] = type.split(".");
    const where = group.length > 0 ? { group: group.join(".") } : { guessed: true };
    return { from, kinds: [kind], ...where, name };
  });
}

/** As in `exceeded quota: small, requested: pods=1, used: pods=2, limited: pods=2`. */
export function quotaIn(messages: string): { name: string; message: string } | undefined {
  const [, verb, name, details] = /\b(exceeded|failed) quota: ([\w.-]+)[,:] (.*)/.exec(messages) ?? [];
  if (!name) return undefined;
  return {
    name,
    message: verb === "exceeded" ? `it is exceeded (${details})` : `it is not met (${details})`,
  };
}

/** Whether the name stands in the text as a whole word. */
export function mentions(messages: string, name: string): boolean {
  for (let at = messages.indexOf(name); name && at >= 0; at = messages.indexOf(name, at + 1)) {
    if (!/[\w-]/.test(messages.charAt(at - 1) + messages.charAt(at + name.length))) return true;
  }
  return false;
}

/** The types of what a terminating namespace still holds, from `configmaps. has 1 resource instances`. */
export function remainingTypes(namespace: KubeObject): TypeName[] {
  const message = messageIfTrue(namespace, "NamespaceContentRemaining");
  const matches = [...message.matchAll(/ ([\w-]+)\.([\w.-]*) has \d+ resource/g)];
  // Kubernetes 1.34 deletes the Pods first, and writes no condition while one remains.
  if (matches.length === 0) return [{ kinds: ["pods"], group: "" }];
  return matches.map(([, plural = "", group]) => ({ kinds: [plural], group }));
}

/** A namespace is not deleted while some API cannot say what it holds: `metrics.k8s.io/v1beta1: stale …`. */
export function unavailableApis(from: KubeObject): Reference[] {
  const matches = messageIfTrue(from, "NamespaceDeletionDiscoveryFailure").matchAll(/ ([\w.-]+)\/(v\w+): /g);
  const type = { kinds: ["APIService"], group: "apiregistration.k8s.io" };
  return [...matches].map(([, group, version]) => ({ ...type, from, name: `${version}.${group}` }));
}

/** The paths in the spec whose value the message quotes. They are where to look first. */
export function quotedPaths(object: KubeObject, message: string): string[][] {
  const { name, namespace } = object.metadata;
  const visit = (path: string[]): string[][] => {
    const value = field(object, ...path);
    if (typeof value === "string") {
      // A relative path is quoted without its dot. Durations and the object's own name are in many messages.
      const core = value.replace(/^\.\//, "");
      const telling = core.length >= 3 && !/^\d/.test(core) && core !== namespace && value !== name;
      return telling && mentions(message, core) ? [path] : [];
    }
    return isObject(value) && path.length < 5
      ? Object.keys(value).flatMap((key) => visit([...path, key]))
      : [];
  };
  return visit(["spec"]);
}

function messageIfTrue(object: KubeObject, type: string): string {
  return trueCondition(object, type)?.message?.slice(0, MAX_READ) ?? "";
}
