// A StatefulSet replaces no pod while one is unready, not even the one that a bad template has broken.
import { equalJson, field } from "../../../lib/json/json.ts";
import type { KubeObject } from "../../../lib/json/object.ts";
import type { KubeClient } from "../../../lib/kube/client.ts";
import { childSelector, isOwnedBy } from "../../../lib/status/children.ts";
import { groupKind } from "../../../lib/status/related.ts";
import { text, trueCondition } from "../../../lib/status/signals.ts";
import { assumedType } from "../../../lib/status/well-known-types.ts";
import { commandLine } from "../../../lib/text/words.ts";
import { ignoreOneRead } from "../../cluster/operators.ts";

/** A clause that says which pods must be deleted for the undo to take effect. */
export async function stuckPods(
  client: KubeClient,
  object: KubeObject,
  restored: KubeObject,
): Promise<string | undefined> {
  const why = whyPodsStay(object);
  if (!why || equalJson(field(object.spec, "template"), field(restored.spec, "template"))) return undefined;
  const { namespace = "" } = object.metadata;
  const selection = { namespace, labelSelector: childSelector(object) };
  const pods = await client.list(assumedType("v1", "Pod"), selection).catch(ignoreOneRead);
  if (!pods) return `${why}, so afterwards delete any pod of the bad revision that is not ready`;

  const [settled, newest] = ["currentRevision", "updateRevision"].map((key) => text(object.status, key));
  // In the middle of a rollout, a pod that it has not reached is unready for some other reason.
  const isReached = ({ metadata }: KubeObject): boolean =>
    settled === newest || metadata.labels?.["controller-revision-hash"] !== settled;
  const names = pods
    .filter((pod) => isOwnedBy(pod, object) && !pod.metadata.deletionTimestamp)
    .filter((pod) => isReached(pod) && !trueCondition(pod, "Ready"))
    .map(({ metadata }) => metadata.name ?? "");
  if (names.length === 0) return undefined;
  return `${why}, so afterwards run \`${commandLine("kubectl", "delete", "pod", ...names, "-n", namespace)}\``;
}

function whyPodsStay(object: KubeObject): string | undefined {
  if (!["apps/StatefulSet", "apps/DaemonSet"].includes(groupKind(object))) return undefined;
  if (text(object.spec, "updateStrategy", "type") === "OnDelete") return "under OnDelete no pod is replaced";
  const isOrdered = object.kind === "StatefulSet" && text(object.spec, "podManagementPolicy") !== "Parallel";
  return isOrdered ? "a StatefulSet does not replace a pod that is not ready" : undefined;
}
