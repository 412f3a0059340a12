import { field, type Json } from "../json/json.ts";
import type { KubeObject } from "../json/object.ts";
import type { KubeClient } from "./client.ts";
import { statusError } from "./errors.ts";
import { badAnswer, parseAnswer } from "./http/response.ts";
import { collectionPath, type ResourceType } from "./resource.ts";

export type WatchOptions = {
  namespace?: string;
  labelSelector?: string;
  fieldSelector?: string;
  /** How long a silent connection is trusted. */
  stallMs?: number;
  signal: AbortSignal;
};

type WatchEvent = { type: "ADDED" | "MODIFIED" | "DELETED" | "BOOKMARK"; object: KubeObject };

const DEFAULT_STALL_MS = 90_000;

/** One watch request. It returns when the server ends it, and throws for anything else. */
export async function* watchOnce(
  client: KubeClient,
  type: ResourceType,
  resourceVersion: string,
  { namespace, labelSelector, fieldSelector, stallMs = DEFAULT_STALL_MS, signal }: WatchOptions,
): AsyncGenerator<WatchEvent | { type: "CONNECTED" }> {
  // Bookmarks are not promised, so silence alone proves nothing. Asking the server to end the watch
  // before `stallMs` makes any longer silence a fault. The spread keeps watches from renewing together.
  const timeoutSeconds = Math.max(1, Math.floor((stallMs / 1000) * (0.6 + Math.random() * 0.2)));
  const path = collectionPath(type, namespace);
  const query = {
    watch: true,
    allowWatchBookmarks: true,
    resourceVersion,
    labelSelector,
    fieldSelector,
    timeoutSeconds,
  };
  const request = { method: "GET", path, query, headers: { accept: "application/json" }, signal };
  let partial = "";
  for await (const chunk of client.transport.stream(request, Math.max(stallMs, timeoutSeconds * 1250))) {
    if (!chunk) yield { type: "CONNECTED" };
    const lines = chunk.split("\n");
    lines[0] = partial + lines[0];
    partial = lines.pop() ?? "";
    for (const line of lines.filter(Boolean)) {
      const event = parseAnswer(line, client.server) as WatchEvent | { type: "ERROR"; object: Json };
      if (!field(event, "object", "metadata")) throw badAnswer(client.server);
      if (event.type === "ERROR") throw statusError(event.object, path);
      yield event;
    }
  }
}
