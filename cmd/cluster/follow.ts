import { getOrCreate } from "../../lib/json/get-or-create.ts";
import type { KubeObject } from "../../lib/json/object.ts";
import type { KubeClient } from "../../lib/kube/client.ts";
import type { KubeError } from "../../lib/kube/errors.ts";
import { inform } from "../../lib/kube/informer.ts";
import { nameSelector, type Target } from "../kubectl/selection.ts";

export type Follower = {
  changed(object: KubeObject): void;
  /** After a relist it has only `apiVersion`, `kind`, and the name, namespace and uid. */
  deleted(object: KubeObject): void;
  /** A whole list has been delivered. Each later one means that some events were missed. */
  listed(): void;
  /** With an error, changes go unseen until it is called without one. */
  interrupted(error?: KubeError): void;
};

/**
 * Delivers the target's objects and then their changes, in the server's order, until the signal aborts.
 * It rides out an outage, but throws if the first list fails or the first watch is refused.
 */
export async function follow(
  client: KubeClient,
  target: Target,
  follower: Follower,
  signal: AbortSignal,
): Promise<void> {
  const { type, namespace, selector: labelSelector } = target;
  const options = { namespace, labelSelector, fieldSelector: nameSelector(target), signal };
  let listed = false;
  let watched = false;

  for await (const step of inform(client, type, options)) {
    if (step.type === "changed" || step.type === "deleted") {
      for (const object of step.objects) follower[step.type](object);
    } else if (step.type === "watching") {
      watched = true;
      follower.interrupted();
    } else if (step.type === "listed") {
      listed = true;
      follower.listed();
    } else if (step.type === "failed") {
      // An API server that has just restarted may refuse everyone for a moment, so only an early refusal is final.
      if (!listed || (!watched && [400, 403, 405].includes(step.error.status))) throw step.error;
      follower.interrupted(step.error);
    }
  }
}

// A watch for each name needs only the right to that name. Past this many, one watch of the namespace is kinder.
const MAX_NAMED_WATCHES = 8;

/** `names` are the objects that were asked for, if the target covers more. */
export type Watch = { target: Target; names?: Set<string> };

export function watchesFor(targets: Target[]): Watch[] {
  const groups = new Map<string, Target[]>();
  for (const target of targets) {
    const key = [target.type.group, target.type.plural, target.namespace, Boolean(target.name)].join("/");
    getOrCreate(groups, key, () => []).push(target);
  }
  return [...groups.values()].flatMap((group) => {
    if (group.length <= MAX_NAMED_WATCHES) return group.map((target) => ({ target }));
    const names = new Set(group.map(({ name }) => name ?? ""));
    return { target: { ...(group[0] as Target), name: undefined }, names };
  });
}
