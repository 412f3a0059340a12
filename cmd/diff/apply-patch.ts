// The patch of a client-side `kubectl apply`: the manifest, and the removal of what only the last one had.

import {
  equalJson,
  field,
  isObject,
  type Json,
  type JsonObject,
  stringifyJson,
} from "../../lib/json/json.ts";
import type { KindSchema } from "../../lib/kube/discovery/openapi.ts";
import { listOf } from "../../lib/status/signals.ts";

/** One place in the last manifest, the live object and the new manifest. */
type Versions = { last?: Json; live?: Json; next: Json };

/** A strategic merge patch for a built-in kind, which keeps the list items that others added. Else a JSON merge patch. */
export function clientSidePatch(
  versions: Versions,
  { schema, components }: KindSchema,
): { contentType: string; body: Json } {
  // A CRD's schema is written out in place. A built-in kind's refers to its parts.
  const builtIn = Object.entries(schema.properties ?? {}).some(
    ([key, part]) => key !== "metadata" && referenceOf(field(part, "items") ?? part),
  );
  return {
    contentType: `application/${builtIn ? "strategic-" : ""}merge-patch+json`,
    body: patchOf(versions, builtIn ? schema : undefined, components),
  };
}

function patchOf(
  { last, live, next }: Versions,
  node: Json | undefined,
  components: JsonObject,
  union = isUnion(node),
): Json {
  // The server copies what is new as it is, so that may hold no directive.
  if (!isObject(next) || !isObject(live)) return next;
  const reference = referenceOf(node);
  const properties = field(reference ? field(components, reference) : node, "properties");
  const patch = new Map<string, Json>(Object.keys(isObject(last) ? last : {}).map((key) => [key, null]));
  if (union && !equalJson(last, next)) patch.set("$retainKeys", Object.keys(next));

  for (const [key, value] of Object.entries(next)) {
    const [old, current, child] = [field(last, key), field(live, key), field(properties, key)];
    const mergeKey = field(child, "x-kubernetes-patch-merge-key");
    if (typeof mergeKey !== "string" || !Array.isArray(value) || !Array.isArray(current)) {
      patch.set(key, patchOf({ last: old, live: current, next: value }, child, components));
      continue;
    }
    const id = (item: Json): JsonObject => ({ [mergeKey]: field(item, mergeKey) ?? null });
    const match = (list: Json[], item: Json): Json | undefined =>
      list.find((other) => equalJson(id(other), id(item)));
    // One port number, for TCP and for UDP, would be merged into one item.
    if (new Set(value.map((item) => stringifyJson(id(item)))).size < value.length) {
      patch.set(key, [...value, { $patch: "replace" }]);
      continue;
    }
    const before = listOf(old);
    const merged = (item: Json): Json =>
      patchOf(
        { last: match(before, item), live: match(current, item), next: item },
        field(child, "items"),
        components,
        isUnion(child),
      );
    const dropped = before.filter((item) => !match(value, item));
    if (value.length > 0) patch.set(`$setElementOrder/${key}`, value.map(id));
    patch.set(key, [...value.map(merged), ...dropped.map((item) => ({ ...id(item), $patch: "delete" }))]);
  }
  return Object.fromEntries(patch);
}

/** Such as a volume's source: only the members that the manifest names may stay. */
function isUnion(node: Json | undefined): boolean {
  return String(field(node, "x-kubernetes-patch-strategy")).includes("retainKeys");
}

function referenceOf(node: Json | undefined): string | undefined {
  const allOf = field(node, "allOf");
  const reference = field(Array.isArray(allOf) ? allOf[0] : node, "$ref");
  return typeof reference === "string" ? reference.split("/").at(-1) : undefined;
}
