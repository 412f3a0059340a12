import type { KubeObject } from "../json/object.ts";
import { backoffMs } from "./backoff.ts";
import type { KubeClient } from "./client.ts";
import { pause } from "./deadline.ts";
import { KubeError } from "./errors.ts";
import type { ResourceType } from "./resource.ts";
import { type WatchOptions, watchOnce } from "./watch.ts";

export type WatchStep =
  /** A list starts, perhaps over an unfinished one. An object that is in none of its pages has been deleted. */
  | { type: "listing" }
  | { type: "page"; items: KubeObject[] }
  | { type: "listed"; resourceVersion: string }
  /** A watch is connected, and goes on from the last step with no event missed. */
  | { type: "watching" }
  | { type: "changed"; object: KubeObject }
  /** The object was deleted, or no longer matches the selectors. */
  | { type: "deleted"; object: KubeObject }
  /** The server closed the watch cleanly: its time was up, or the CRD changed. */
  | { type: "ended" }
  /** The loop backs off and goes on by itself. Until the next `watching`, changes go unseen. */
  | { type: "failed"; error: KubeError };

export type ListWatchOptions = WatchOptions & { pageSize?: number; maxPageBytes?: number; inParts?: boolean };

/**
 * Where to resume, how many tries in a row have failed, and whether one of those failed with 410 Gone.
 * No `resourceVersion` means a list is due.
 */
type Cursor = { resourceVersion?: string; failures: number; expired?: boolean };

const BACKOFF = { firstMs: 200, maxMs: 10_000 };
const MAX_RETRY_AFTER_MS = 60_000;
// The shortest timeout that we ask for is a second, so a watch that lasted this long was a working one.
const WORKING_WATCH_MS = 900;

/** Lists, then watches, until the signal aborts or the client is closed. Nothing is read ahead of the consumer. */
export async function* listWatch(
  client: KubeClient,
  type: ResourceType,
  options: ListWatchOptions,
): AsyncIterable<WatchStep> {
  const { signal } = options;
  const cursor: Cursor = { failures: 0 };
  while (!signal.aborted) {
    let retryAfterMs = 0;
    try {
      if (cursor.resourceVersion === undefined) yield* list(client, type, options, cursor);
      yield* watch(client, type, options, cursor);
    } catch (error) {
      if (signal.aborted) return;
      if (!(error instanceof KubeError) || error.reason === "Closed") throw error;
      if (needsRelist(error)) cursor.resourceVersion = undefined;
      retryAfterMs = Math.min((error.details.retryAfterSeconds ?? 0) * 1000, MAX_RETRY_AFTER_MS);
      cursor.failures++;
      // One expired resourceVersion is routine, so relist at once and report no failure.
      if (error.status === 410 && !cursor.expired) {
        cursor.expired = true;
        continue;
      }
      yield { type: "failed", error };
    }
    if (cursor.failures > 0) await pause(Math.max(backoffMs(cursor.failures, BACKOFF), retryAfterMs), signal);
  }
}

async function* list(
  client: KubeClient,
  type: ResourceType,
  options: ListWatchOptions,
  cursor: Cursor,
): AsyncGenerator<WatchStep> {
  yield { type: "listing" };
  let resourceVersion = "";
  const query = { ...options, limit: options.pageSize };
  for await (const page of options.inParts ? client.parts(type, query) : client.pages(type, query)) {
    resourceVersion = page.resourceVersion;
    yield { type: "page", items: page.items };
  }
  cursor.resourceVersion = resourceVersion;
  yield { type: "listed", resourceVersion };
}

async function* watch(
  client: KubeClient,
  type: ResourceType,
  options: ListWatchOptions,
  cursor: Cursor,
): AsyncGenerator<WatchStep> {
  const from = cursor.resourceVersion ?? "";
  let connectedAt = Infinity;
  const worked = (): boolean =>
    cursor.resourceVersion !== from || performance.now() - connectedAt >= WORKING_WATCH_MS;
  try {
    for await (const event of watchOnce(client, type, from, options)) {
      if (options.signal.aborted) return;
      if (event.type === "CONNECTED") {
        connectedAt = performance.now();
        yield { type: "watching" };
        continue;
      }
      cursor.resourceVersion = event.object.metadata.resourceVersion;
      if (event.type === "BOOKMARK") continue;
      yield { type: event.type === "DELETED" ? "deleted" : "changed", object: event.object };
    }
  } finally {
    if (worked()) Object.assign(cursor, { failures: 0, expired: false });
  }
  if (!worked()) cursor.failures++;
  yield { type: "ended" };
}

/** The resourceVersion is too old, belongs to a type that is gone, or is ahead of an etcd restored from backup. */
function needsRelist({ status, details }: KubeError): boolean {
  const ahead = details.causes?.some(({ reason }) => reason === "ResourceVersionTooLarge");
  return status === 410 || status === 404 || Boolean(ahead);
}
