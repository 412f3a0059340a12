import { backoffMs } from "../../lib/kube/backoff.ts";
import { KubeError } from "../../lib/kube/errors.ts";
import { ownRecord } from "../../lib/plan/begin.ts";
import { RecordTooLarge } from "../../lib/record/body.ts";
import { UnreadableRecord } from "../../lib/record/codec.ts";
import { TooDeep } from "../../lib/record/observe.ts";
import type { Context } from "../context.ts";
import type { LocalReplica } from "../local-replica.ts";
import { causeOf, logUnexpected } from "../problems.ts";
import { refusalOf, safeMessage } from "../refused-write.ts";
import { isStorageError } from "../store/database.ts";
import type { DueWrite } from "../store/work-queue.ts";
import type { WatchedKind } from "../watch/kind.ts";
import type { Controller, QueuedObject } from "./controller.ts";
import { type ReloadDeps, reload } from "./reload.ts";

const BACKOFF = { firstMs: 1_000, maxMs: 300_000 };
/** Past the timeout of any request, so that an object never has two writes under way. */
const IN_FLIGHT_MS = 45_000;

export type WriteDeps = Pick<Context, "clock" | "log" | "problems"> &
  ReloadDeps & {
    local: LocalReplica;
    controllers: Controller[];
  };

/** Makes one background write. Whatever goes wrong delays that object alone, unless SQLite itself has failed. */
export async function runWrite(
  deps: WriteDeps,
  kind: WatchedKind,
  due: DueWrite,
  signal: AbortSignal,
): Promise<void> {
  const { clock, log, problems, store } = deps;
  const { key, failures } = due;
  const source = `background writes for ${kind.resource}`;
  const retry = (): void =>
    store.queue.holdWrite(key, clock.now() + backoffMs(failures + 1, BACKOFF), failures + 1);

  store.queue.holdWrite(key, clock.now() + IN_FLIGHT_MS, failures);
  try {
    const controller = deps.controllers.find(({ name }) => name === due.controller);
    const loaded = !store.cache.isEvicted(key) || (await reload(deps, kind, key, signal));
    const result = loaded ? await controller?.write(load(deps, kind, key), signal) : "retry";
    if (result === "retry") retry();
    else if (typeof result === "object") store.queue.holdWrite(key, result.notBefore, 0);
    else store.queue.releaseWrite(key);
    problems.clear(source);
  } catch (error) {
    if (signal.aborted) return;
    if (isStorageError(error)) throw error;
    const about = { resource: kind.resource, record: key };
    if (error instanceof KubeError) {
      // A refusal may concern one object or namespace alone. Those of writes are in `store.refusals` already.
      if (refusalOf(error)) log.debug(about, safeMessage(error));
      else problems.set(source, safeMessage(error), causeOf(error, kind.resource));
    } else if (
      error instanceof UnreadableRecord ||
      error instanceof RecordTooLarge ||
      error instanceof TooDeep
    )
      log.warn(about, error.message);
    else logUnexpected(log, error, about);
    retry();
  }
}

function load({ store, local, records }: WriteDeps, kind: WatchedKind, key: string): QueuedObject {
  const cached = store.cache.object(key);
  const resource = store.cache.record(key);
  const object = { kind, key, resource, replica: local.for(kind) };
  if (!cached) return object;
  return {
    ...object,
    cached,
    record: ownRecord(resource && records.decoded(resource), cached.observed.subject, object.replica),
  };
}
