// Takes what is due from the work queue: evaluations on every replica, and writes on the Lease's holder.
import { Alarm } from "../alarm.ts";
import type { Context } from "../context.ts";
import { logUnexpected } from "../problems.ts";
import { isStorageError } from "../store/database.ts";
import { runTaskGroup } from "../task-group.ts";
import type { WatchedKind } from "../watch/kind.ts";
import type { Evaluator } from "./evaluate.ts";
import { runWrite, type WriteDeps } from "./write.ts";

/** Small enough that a `begin` never waits long behind one batch of evaluations. */
const BATCH = 50;
/** Bounds the load on the API server when a whole fleet is adopted at once. The operator's calls come first. */
const CONCURRENT_WRITES = { idle: 4, answering: 1 };
/** How soon a replica notices that it has become the Lease's holder. */
const RECHECK_MS = 1_000;

type Deps = WriteDeps &
  Pick<Context, "config" | "lease"> & {
    evaluator: Evaluator;
    syncedKinds(): WatchedKind[];
    /** Whether the operator is waiting for an answer. */
    isAnswering(): boolean;
  };

export function runQueue(deps: Deps, signal: AbortSignal): Promise<void> {
  return runTaskGroup(signal, [(inner) => runEvaluations(deps, inner), (inner) => runWrites(deps, inner)]);
}

async function runEvaluations(deps: Deps, signal: AbortSignal): Promise<void> {
  const { store, clock, log, config } = deps;
  const alarm = new Alarm();
  store.queue.on("evaluate", () => alarm.ring());
  let loggedSync = false;
  while (!signal.aborted) {
    const kinds = deps.syncedKinds();
    for (const kind of kinds) evaluateBatch(deps, kind);
    const wait = Math.min(...kinds.map(({ id }) => store.queue.nextTime("evaluateAt", id))) - clock.now();
    if (!loggedSync && kinds.length === config.kinds.length && wait > 0) {
      log.info("synced");
      loggedSync = true;
    }
    await alarm.sleep(Math.min(wait, 60_000), signal);
  }
}

function evaluateBatch({ store, clock, log, evaluator }: Deps, kind: WatchedKind): void {
  const items = store.queue.dueEvaluations(kind.id, clock.now(), BATCH);
  if (items.length === 0) return;
  store.database.transaction(() => {
    for (const item of items) {
      try {
        evaluator.evaluate(kind, item);
      } catch (error) {
        if (isStorageError(error)) throw error;
        logUnexpected(log, error, { resource: kind.resource, record: item.key });
        store.queue.saveEvaluation(item, { state: "Unknown" });
      }
    }
  });
}

async function runWrites(deps: Deps, signal: AbortSignal): Promise<void> {
  const { store, clock, lease } = deps;
  const alarm = new Alarm();
  store.queue.on("write", () => alarm.ring());
  const running = new Set<Promise<void>>();
  let failure: unknown;
  const start = (write: Promise<void>): void => {
    const settled = write
      .catch((error) => {
        failure = error;
      })
      .finally(() => {
        running.delete(settled);
        alarm.ring();
      });
    running.add(settled);
  };

  while (!signal.aborted && !failure) {
    const kinds = lease.held ? deps.syncedKinds() : [];
    const room = (): number =>
      Math.max(CONCURRENT_WRITES[deps.isAnswering() ? "answering" : "idle"] - running.size, 0);
    const nextAt = ({ id }: WatchedKind): number => store.queue.nextTime("writeAt", id);
    // The kind that has waited longest goes first, so that a busy one cannot starve the rest.
    for (const kind of kinds.toSorted((a, b) => nextAt(a) - nextAt(b))) {
      for (const due of store.queue.dueWrites(kind.id, clock.now(), room()))
        start(runWrite(deps, kind, due, signal));
    }
    const wait = room() > 0 ? Math.min(...kinds.map(nextAt)) - clock.now() : Infinity;
    await alarm.sleep(Math.min(wait, RECHECK_MS), signal);
  }
  await Promise.all(running);
  if (failure) throw failure;
}
