// Which other objects may explain this one's problem, and reading them.

import { field } from "../../json/json.ts";
import type { KubeObject } from "../../json/object.ts";
import {
  groupKind,
  idOf,
  type Listing,
  type ObjectId,
  type ObjectReader,
  type Reference,
} from "../../status/related.ts";
import { condition, finalizersOf, integer, text } from "../../status/signals.ts";
import { KUSTOMIZATION, sourceOf } from "../../status/sources/source.ts";
import { currentChildren } from "./children.ts";
import { forbiddenAccount } from "./controller/links.ts";
import { readFailingWebhook } from "./kinds/callers.ts";
import { ABSENT, type Link, type Links } from "./link.ts";
import { mentions, notFoundIn, quotaIn, remainingTypes, unavailableApis } from "./messages.ts";
import type { Problem } from "./problem.ts";
import {
  builtInReferences,
  dependencies,
  inventory,
  possibleReferences,
  specReferences,
  volumeClaimsOf,
} from "./references.ts";

type LinkInput = {
  object: KubeObject;
  problem?: Problem;
  messages: string;
  now: number;
  isHealthy?: boolean;
};

type Wanted = Reference & {
  relation: Link["relation"];
  /** It may be no reference at all, so it counts only if there is such an object. */
  isPossible?: boolean;
};

/** These never fail. They can only be missing, or be held by a finalizer. */
const PASSIVE =
  /^(secret|configmap|serviceaccount|service|namespace|(cluster)?role(binding)?|networkpolicy)$/i;
/** A Kustomization that stops for one of these reasons has not looked at what it applied earlier. */
const BEFORE_APPLYING = /^(ArtifactFailed|BuildFailed|DependencyNotReady|AccessDenied|ReconciliationFailed)$/;
/** Children come first, so that a cause which an owner shares with its child is drawn below the child. */
export async function readLinks(input: LinkInput, reader: ObjectReader): Promise<Links> {
  const { object, problem, messages } = input;
  const wanted = referencesOf(input);
  // An owner may look well whatever its children do, as between two crashes. An old ReplicaSet has none.
  const isEmpty = object.kind === "ReplicaSet" && integer(field(object.spec, "replicas")) === 0;
  const [children, webhooks, holders, lookups] = await Promise.all([
    problem || !isEmpty ? reader.children(object) : { objects: [], unread: [] },
    readFailingWebhook(problem ? messages : "", reader),
    readHolders(object, reader),
    reader.get(wanted),
  ]);
  const linkById = (relation: Link["relation"], id: ObjectId): Link => ({
    relation,
    id,
    mentioned: mentions(messages, id.name),
  });
  const links: Link[] = [
    ...currentChildren(input, children.objects).map((child) => ({
      ...linkById("child", idOf(child)),
      object: child,
    })),
    ...holders.objects.map((holder) => ({
      ...linkById("holder", idOf(holder)),
      object: holder,
      problem: holding(holder, object),
    })),
  ];
  const unread = [...children.unread, ...holders.unread, ...webhooks.unread];
  const account = problem && forbiddenAccount(messages);
  links.push(...webhooks.links, ...(account ? [account] : []));
  for (const [index, { relation, field, isPossible }] of wanted.entries()) {
    const lookup = lookups[index];
    if (!lookup || (isPossible && lookup.result !== "found")) continue;
    const link = { ...linkById(relation, lookup.id), field };
    if (lookup.result === "found") links.push(...explaining({ ...link, object: lookup.object }, input));
    else if (lookup.result === "unread") unread.push(lookup.why);
    // Kubernetes soon deletes the pods of a node that is gone, so that is no cause to act on.
    else if (lookup.id.kind === "Node" && object.kind === "Pod") continue;
    // A finished Job is deleted from under its inventory, and that harms nobody.
    else if (problem && (relation !== "inventory" || link.mentioned)) {
      links.push({ ...link, problem: ABSENT });
    }
  }
  const quota = problem && quotaIn(messages);
  if (quota) {
    const id = {
      apiVersion: "v1",
      kind: "ResourceQuota",
      namespace: object.metadata.namespace,
      name: quota.name,
    };
    links.push({
      ...linkById("reference", id),
      problem: { code: "Quota", message: quota.message, stuck: true },
    });
  }
  return { links, unread };
}

/** A node explains any pod while it is not ready, and under pressure only those that it evicted. */
function explaining(link: Link & { object: KubeObject }, { object, messages }: LinkInput): Link[] {
  if (groupKind(object) !== "/Pod") return [link];
  // The kubelet goes on reading a ConfigMap or a Secret that a finalizer holds.
  if (PASSIVE.test(link.id.kind)) return [];
  if (link.id.kind !== "Node") return [{ ...link, mentioned: link.mentioned || /unbound/.test(messages) }];
  const isDown = condition(link.object, "Ready")?.status !== "True";
  return isDown || /The node (was|had)/.test(messages) ? [{ ...link, mentioned: true }] : [];
}

function referencesOf({ object, problem, messages }: LinkInput): Wanted[] {
  const linkedAs = (relation: Link["relation"], references: Reference[]): Wanted[] =>
    references.map((reference) => ({ ...reference, relation }));
  const isPassive = ({ kinds }: Reference): boolean => kinds.some((kind) => PASSIVE.test(kind));
  const isMentioned = ({ name }: Reference): boolean => mentions(messages, name);
  const isDeleting = problem?.code === "Deleting";
  const reason = groupKind(object) === KUSTOMIZATION ? (condition(object, "Ready")?.reason ?? "") : undefined;
  const applied = isDeleting || !BEFORE_APPLYING.test(reason ?? "") ? inventory(object) : [];
  // The request limit may cut an inventory short, so what the messages name goes first.
  const members = [
    ...applied.filter(isMentioned),
    ...applied.filter((member) => !isMentioned(member) && (isDeleting || !isPassive(member))),
  ];
  if (!problem) return linkedAs("inventory", members);

  const source = sourceOf(object);
  // A Secret that the spec names may be one that the operator has yet to write.
  const named = specReferences(object).filter(
    (reference) => reference.field !== source?.field && (!isPassive(reference) || isMentioned(reference)),
  );
  const mayAwaitDependency = reason === undefined || reason === "DependencyNotReady";
  const known = [
    ...linkedAs("inventory", members),
    ...linkedAs("dependency", mayAwaitDependency ? dependencies(object) : []),
    ...linkedAs("source", source ? [source] : []),
    ...linkedAs("reference", named),
    ...linkedAs("reference", problem.stuck || !isDeleting ? builtInReferences(object) : []),
    ...linkedAs("holder", unavailableApis(object)),
  ];
  // A field says where its object is, and a message does not.
  const isKnown = ({ name, kinds: [word = ""] }: Reference): boolean =>
    known.some(
      (other) =>
        other.name === name &&
        other.kinds.some((kind) => word.toLowerCase().startsWith(kind.toLowerCase().slice(0, -1))),
    );
  const onlyInMessages = notFoundIn(messages, object).filter((missing) => !isKnown(missing));
  const possible = linkedAs("reference", possibleReferences(object)).map((each) => ({
    ...each,
    isPossible: true,
  }));
  return [...known, ...linkedAs("reference", onlyInMessages), ...possible];
}

/** The content of a namespace, the objects of a CRD, and the Pods that use a claim. */
async function readHolders(object: KubeObject, reader: ObjectReader): Promise<Listing> {
  const { name = "", namespace, deletionTimestamp } = object.metadata;
  const type = deletionTimestamp && groupKind(object);
  if (type === "/Namespace") {
    const lists = await Promise.all(remainingTypes(object).map((remaining) => reader.list(remaining, name)));
    return {
      objects: lists.flatMap(({ objects }) => objects),
      unread: lists.flatMap(({ unread }) => unread),
    };
  }
  if (type === "apiextensions.k8s.io/CustomResourceDefinition") {
    return reader.list({
      kinds: [text(object.spec, "names", "kind") ?? ""],
      group: text(object.spec, "group"),
    });
  }
  if (type && finalizersOf(object).includes("kubernetes.io/pvc-protection")) {
    const { objects, unread } = await reader.list({ kinds: ["Pod"], group: "" }, namespace);
    return { objects: objects.filter((pod) => volumeClaimsOf(pod).includes(name)), unread };
  }
  return { objects: [], unread: [] };
}

function holding(holder: KubeObject, held: KubeObject): Problem | undefined {
  if (holder.metadata.deletionTimestamp || held.kind !== "PersistentVolumeClaim") return undefined;
  return { code: "Holding", message: "it still uses the claim", stuck: true };
}
