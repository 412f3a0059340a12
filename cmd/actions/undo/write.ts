import { UNDO_MANAGER } from "../../../lib/api/managers.ts";
import { withoutMetadata } from "../../../lib/diff/view.ts";
import { contentOf } from "../../../lib/history/undo/restore.ts";
import { equalJson, field } from "../../../lib/json/json.ts";
import type { KubeObject } from "../../../lib/json/object.ts";
import type { KubeClient } from "../../../lib/kube/client.ts";
import type { InCluster } from "../../cluster/reader.ts";
import type { DryRun } from "../flags.ts";
import { refusal, retryOnConflict } from "../patch.ts";

/** Refuses if the object was edited after it was read. A write to its status, as a failing operator makes, is no edit. */
export async function writeUndo(
  client: KubeClient,
  { type, object: read }: InCluster,
  restored: KubeObject,
  dryRun?: DryRun,
): Promise<KubeObject> {
  if (dryRun === true) return restored;
  return retryOnConflict(client, type, read, async (object, ref) => {
    const { uid, deletionTimestamp, resourceVersion } = object.metadata;
    if (uid !== read.metadata.uid || deletionTimestamp || !equalJson(contentOf(object), contentOf(read))) {
      throw refusal(
        object,
        "it has changed since it was read, so nothing was written; look at it, and try again",
      );
    }
    const guard = { op: "replace", path: "/metadata/resourceVersion", value: resourceVersion };
    const options = { fieldManager: UNDO_MANAGER, dryRun: dryRun === "server", strict: true };
    const patch = [guard, ...operations(read, restored)];
    return client.patch(type, ref, patch, { type: "json", ...options });
  });
}

/** A JSON patch, as a merge patch cannot write `null`. The API server gives us only the fields whose value changes. */
function operations(before: KubeObject, after: KubeObject): object[] {
  const keys = new Set([before, after].flatMap((object) => Object.keys(withoutMetadata(contentOf(object)))));
  const paths = [...[...keys].map((key) => [key]), ["metadata", "labels"], ["metadata", "annotations"]];
  return paths.flatMap((segments) => {
    const value = field(after, ...segments);
    if (equalJson(field(before, ...segments), value)) return [];
    const path = segments.map((key) => `/${key.replaceAll("~", "~0").replaceAll("/", "~1")}`).join("");
    return value === undefined ? { op: "remove", path } : { op: "add", path, value };
  });
}
