import { resolveSchema, type Schema } from "../../lib/diff/schema.ts";
import type { KubeClient } from "../../lib/kube/client.ts";
import { fetchSchema } from "../../lib/kube/discovery/openapi.ts";
import type { ResourceType } from "../../lib/kube/resource.ts";
import { concernsOneRead } from "./operators.ts";

/** Where the server publishes none, a new default that came together with an edit shows as part of that edit. */
export async function loadSchema(client: KubeClient, type: ResourceType): Promise<Schema | undefined> {
  try {
    const { schema, components } = await fetchSchema(client, type);
    return resolveSchema(schema, components);
  } catch (error) {
    if (concernsOneRead(error)) return undefined;
    throw error;
  }
}
