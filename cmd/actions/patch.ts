// The patch that turns an object into what an action means it to be.

import { contentOf } from "../../lib/diff/content.ts";
import { withoutMetadata } from "../../lib/diff/view.ts";
import { equalJson, field, isObject, type Json } from "../../lib/json/json.ts";
import type { KubeObject } from "../../lib/json/object.ts";

type Patch = { type: "json" | "merge"; body: object };

/** It conflicts with any write since `before`. It is a JSON patch, as a merge patch cannot write `null`. */
export function guardedPatch(before: KubeObject, meant: KubeObject): Patch {
  const guard = { op: "replace", path: "/metadata/resourceVersion", value: before.metadata.resourceVersion };
  const [from, to] = [before, meant].map((object): Json => {
    const { labels, annotations } = object.metadata;
    const metadata = { ...(labels && { labels }), ...(annotations && { annotations }) };
    return { ...withoutMetadata(contentOf(object)), metadata };
  });
  return { type: "json", body: [guard, ...operations(from, to, "")] };
}

/** It never conflicts, so it also gets through on an object that is written without end. */
export function annotationsPatch(before: KubeObject, meant: KubeObject): Patch {
  const changed = Object.entries(meant.metadata.annotations ?? {}).filter(
    ([key, value]) => before.metadata.annotations?.[key] !== value,
  );
  return { type: "merge", body: { metadata: { annotations: Object.fromEntries(changed) } } };
}

function operations(from: Json | undefined, to: Json | undefined, path: string): object[] {
  if (equalJson(from, to)) return [];
  if (to === undefined) return [{ op: "remove", path }];
  if (!isObject(from) || !isObject(to)) return [{ op: "add", path, value: to }];
  return [...new Set([...Object.keys(from), ...Object.keys(to)])].flatMap((key) =>
    operations(
      field(from, key),
      field(to, key),
      `${path}/${key.replaceAll("~", "~0").replaceAll("/", "~1")}`,
    ),
  );
}
