import type { Announcement, Heartbeat } from "../api/protocol.ts";
import { parseJson } from "../json/json.ts";
import { backoffMs } from "../kube/backoff.ts";
import { Deadline, pause } from "../kube/deadline.ts";
import type { Endpoint, SidecarError } from "./endpoint.ts";

export type ChangesOptions = {
  /** One tracked type, such as `buckets.demo.example.com`. All of them when absent. */
  resource?: string;
  signal?: AbortSignal;
  /** Told of each lost connection, before the next try. */
  onError?: (error: SidecarError) => void;
  /** How long a silent connection is trusted. */
  stallMs?: number;
};

// Three missed heartbeats.
const DEFAULT_STALL_MS = 35_000;
const BACKOFF = { firstMs: 100, maxMs: 5000 };

/** Every connection starts by announcing every object, so a gap between two loses nothing. */
export async function* followChanges(
  endpoint: Endpoint,
  options: ChangesOptions,
): AsyncIterable<Announcement> {
  const { signal, onError } = options;
  let failures = 0;
  while (!signal?.aborted) {
    const startedAt = performance.now();
    try {
      yield* readOnce(endpoint, options);
    } catch (cause) {
      if (signal?.aborted) return;
      const error = endpoint.translate(cause);
      if (!error.transient) throw error;
      onError?.(error);
    }
    if (performance.now() - startedAt > BACKOFF.maxMs) failures = 0;
    await pause(backoffMs(++failures, BACKOFF), signal);
  }
}

async function* readOnce(
  endpoint: Endpoint,
  { resource, signal, stallMs = DEFAULT_STALL_MS }: ChangesOptions,
): AsyncIterable<Announcement> {
  const deadline = new Deadline(signal);
  const expectData = (): void => deadline.start(stallMs, () => endpoint.unreachable("its heartbeat stopped"));
  try {
    expectData();
    const query = resource ? `?${new URLSearchParams({ resource })}` : "";
    const response = await endpoint.open(`/v1/changes${query}`, deadline.signal);
    let partial = "";
    for await (const chunk of response.setEncoding("utf8")) {
      // Time that the consumer takes is not silence.
      deadline.pause();
      const lines = (partial + chunk).split("\n");
      partial = lines.pop() ?? "";
      for (const line of lines.filter(Boolean)) {
        deadline.signal.throwIfAborted();
        const value = parseJson(line) as Announcement | Heartbeat;
        if ("name" in value) yield value;
      }
      expectData();
    }
    throw endpoint.unreachable("it ended the change stream");
  } catch (error) {
    throw deadline.signal.aborted ? deadline.signal.reason : error;
  } finally {
    deadline.release();
  }
}
