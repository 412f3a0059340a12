import type { KubeObject } from "../../lib/diff/object.ts";
import type { KubeClient } from "../../lib/kube/client.ts";
import { concernsOneRead } from "./operators.ts";

const EVENT_TYPE = { group: "", version: "v1", kind: "Event", plural: "events", namespaced: true };

/** The warning Events about these objects, one request a namespace. Those that cannot be read are left out. */
export async function loadWarnings(client: KubeClient, objects: KubeObject[]): Promise<KubeObject[]> {
  const uids = new Set(objects.map(({ metadata }) => metadata.uid));
  // Events about cluster-scoped objects go to `default`.
  const namespaces = new Set(objects.map(({ metadata }) => metadata.namespace ?? "default"));
  const fieldSelector = `type=Warning${uids.size === 1 ? `,involvedObject.uid=${[...uids][0]}` : ""}`;
  const events: KubeObject[][] = [];
  for (const namespace of namespaces) {
    try {
      events.push(await client.list(EVENT_TYPE, { namespace, fieldSelector }));
    } catch (error) {
      if (!concernsOneRead(error)) throw error;
    }
  }
  return events.flat();
}
