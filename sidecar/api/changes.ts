import { once } from "node:events";
import type { ServerResponse } from "node:http";
import { Alarm } from "../alarm.ts";
import type { Engine } from "../engine.ts";
import { runTaskGroup } from "../task-group.ts";
import type { WatchedKind } from "../watch/kind.ts";
import { findKind } from "./target.ts";

const HEARTBEAT_MS = 10_000;
const HEARTBEAT = '{"heartbeat":true}\n';
const BATCH = 200;

/** A reader is only a position in the work queue, so one that is slow, or gone, holds one batch at most. */
export async function streamChanges(
  engine: Engine,
  resource: string | null,
  response: ServerResponse,
  closing: AbortSignal,
): Promise<void> {
  const only = resource
    ? (await findKind(engine, resource, (kind) => isCalled(kind, resource))).kind.id
    : undefined;
  engine.calls.local.startServing();
  const { queue } = engine.store;
  const { clock } = engine.context;
  const alarm = new Alarm();
  const ring = (): void => alarm.ring();

  const send = async (signal: AbortSignal): Promise<void> => {
    let [position, heartbeatAt] = [0, 0];
    while (!signal.aborted) {
      const batch = queue.announcedAfter(position, BATCH);
      position = batch.at(-1)?.position ?? position;
      let text = batch
        .map(({ kind, line }) => (only === undefined || kind === only ? `${line}\n` : ""))
        .join("");
      if (clock.elapsed() >= heartbeatAt) {
        text = HEARTBEAT + text;
        heartbeatAt = clock.elapsed() + HEARTBEAT_MS;
      }
      if (text && !response.write(text)) await once(response, "drain", { signal });
      await alarm.sleep(batch.length === BATCH ? 0 : heartbeatAt - clock.elapsed(), signal);
    }
  };

  if (response.destroyed) return;
  response.writeHead(200, { "content-type": "application/x-ndjson" });
  queue.on("announce", ring);
  const stopListening = engine.store.turns.listen(only, clock.now());
  try {
    await runTaskGroup(closing, [
      send,
      (signal) => once(response, "close", { signal }),
      (signal) => once(engine.broken, "abort", { signal }),
    ]);
  } finally {
    queue.off("announce", ring);
    stopListening();
    // Not `end`, which would wait for a reader that has stopped reading.
    response.destroy();
  }
}

function isCalled({ rules, type }: WatchedKind, text: string): boolean {
  const suffixes = ["", `.${type.group}`, `.${type.version}.${type.group}`];
  const names = [type.plural, type.kind].flatMap((name) =>
    suffixes.map((suffix) => (name + suffix).replace(/\.$/, "")),
  );
  return [rules.resource, ...names].some((name) => name.toLowerCase() === text.toLowerCase());
}
