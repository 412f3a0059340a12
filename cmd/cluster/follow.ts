import { getOrCreate } from "../../lib/json/get-or-create.ts";
import type { KubeObject } from "../../lib/json/object.ts";
import type { KubeClient } from "../../lib/kube/client.ts";
import type { KubeError } from "../../lib/kube/errors.ts";
import { inform } from "../../lib/kube/informer.ts";
import { nameSelector, type Target } from "../kubectl/selection.ts";

/** `names` are the objects that were asked for, if the target covers more. */
export type WatchTarget = Target & { names?: Set<string> };

export type Follower = {
  /** An object that a relist found gone has only `apiVersion`, `kind`, and its name, namespace and uid. */
  changed(object: KubeObject, gone: boolean): void;
  /** With an error, changes go unseen until it is called without one. */
  interrupted?(error?: KubeError): void;
  /** The first list failed, or the first watch was refused. Nothing more comes. */
  failed(error: unknown): void;
};

/**
 * Delivers the target's objects and then their changes, in the server's order, until the signal aborts. It rides out an
 * outage. It resolves once the first list has been delivered, or has failed.
 */
export function follow(
  client: KubeClient,
  target: WatchTarget,
  follower: Follower,
  signal: AbortSignal,
): Promise<void> {
  const { type, namespace, names, selector: labelSelector } = target;
  const options = { namespace, labelSelector, fieldSelector: nameSelector(target), signal, inParts: true };

  async function run(onListed: () => void): Promise<void> {
    let stage: "listing" | "listed" | "watching" = "listing";
    for await (const step of inform(client, type, options)) {
      if (step.type === "changed" || step.type === "deleted") {
        for (const object of step.objects) {
          if (!names || names.has(object.metadata.name ?? ""))
            follower.changed(object, step.type === "deleted");
        }
      } else if (step.type === "listed" && stage === "listing") {
        stage = "listed";
        onListed();
      } else if (step.type === "watching") {
        stage = "watching";
        follower.interrupted?.();
      } else if (step.type === "failed") {
        // An API server that has just restarted may refuse everyone for a moment, so only an early refusal is final.
        const isRefusal = stage === "listed" && [400, 403, 405].includes(step.error.status);
        if (stage === "listing" || isRefusal) throw step.error;
        follower.interrupted?.(step.error);
      }
    }
  }
  return new Promise((resolve, reject) => run(resolve).catch(follower.failed).then(resolve, reject));
}

// A watch for each name needs only the right to that name. Past this many, one watch of the namespace is kinder.
const MAX_NAMED_WATCHES = 8;

export function watchesFor(targets: Target[]): WatchTarget[] {
  const groups = new Map<string, Target[]>();
  for (const target of targets) {
    const key = [target.type.group, target.type.plural, target.namespace, Boolean(target.name)].join("/");
    getOrCreate(groups, key, () => []).push(target);
  }
  return [...groups.values()].flatMap((group) => {
    const [first] = group;
    if (!first?.name || group.length <= MAX_NAMED_WATCHES) return group;
    return { ...first, name: undefined, names: new Set(group.map(({ name }) => name ?? "")) };
  });
}
