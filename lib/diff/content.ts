import type { JsonObject } from "../json/json.ts";
import type { KubeObject } from "../json/object.ts";
import { isIntent } from "./view.ts";

/** All of an object that its user sets, whatever the rules track. */
export function contentOf(object: KubeObject): JsonObject {
  const { labels = {}, annotations = {} } = object.metadata;
  const fields = Object.entries(object).filter(([key]) => isIntent(key));
  return { ...(Object.fromEntries(fields) as JsonObject), metadata: { labels, annotations } };
}
