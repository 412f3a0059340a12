// Takes what is due from the work queue: evaluations on every replica, and writes on the Lease's holder.
import { Alarm } from "../alarm.ts";
import type { Context } from "../context.ts";
import { runTaskGroup } from "../task-group.ts";
import type { WatchedKind } from "../watch/kind.ts";
import type { Evaluator } from "./evaluate.ts";
import { RELOAD } from "./reload.ts";
import { runWrite, type WriteDeps } from "./write.ts";
import { WriteSlots } from "./write-slots.ts";

/** Small enough that a `begin` never waits long behind one batch of evaluations. */
const BATCH = { items: 50, ms: 20 };
/** How soon a replica notices that it has become the Lease's holder. */
const RECHECK_MS = 1_000;

type Deps = WriteDeps &
  Pick<Context, "config" | "lease"> & {
    evaluator: Evaluator;
    syncedKinds(): WatchedKind[];
    /** Whether the watch of the records is broken. */
    recordsFail(): boolean;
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
    const evaluateAt = Math.min(...kinds.map(({ id }) => store.queue.nextEvaluationAt(id)));
    const offerAt = Math.min(...kinds.map((kind) => offerTurns(deps, kind)));
    if (!loggedSync && kinds.length === config.kinds.length && evaluateAt > clock.now()) {
      log.info("synced");
      loggedSync = true;
    }
    await alarm.sleep(Math.min(Math.min(evaluateAt, offerAt) - clock.now(), 60_000), signal);
  }
}

/** Returns when to call again. */
function offerTurns({ store: { queue, turns }, clock, recordsFail }: Deps, kind: WatchedKind): number {
  const now = clock.now();
  const hasCaughtUp = (): boolean =>
    !recordsFail() && queue.nextEvaluationAt(kind.id) > now && !queue.awaitsWrite(kind.id, RELOAD);
  if (!turns.isCurrent(kind.id) && hasCaughtUp()) turns.resume(kind.id, now);
  return turns.offer(kind, now);
}

function evaluateBatch({ store, clock, evaluator }: Deps, kind: WatchedKind): void {
  const items = store.queue.dueEvaluations(kind.id, clock.now(), BATCH.items);
  if (items.length === 0) return;
  const deadline = clock.elapsed() + BATCH.ms;
  for (const item of items) {
    evaluator.evaluate(kind, item);
    if (clock.elapsed() > deadline) break;
  }
  store.database.commitIfDue();
}

async function runWrites(deps: Deps, signal: AbortSignal): Promise<void> {
  const { store, clock, lease } = deps;
  const alarm = new Alarm();
  store.queue.on("write", () => alarm.ring());
  const slots = new WriteSlots(clock);
  const failures: unknown[] = [];

  /** Starts the next write, and returns how long to wait before looking for another. */
  const startNext = (): number => {
    const kinds = lease.held ? deps.syncedKinds() : [];
    const next = store.queue.nextWrite(
      kinds.map(({ id }) => id),
      clock.now(),
    );
    const kind = kinds.find(({ id }) => id === next?.kind);
    if (!next || !kind) return Infinity;
    const wait = Math.max(next.at - clock.now(), slots.waitFor(next.bytes, deps.isAnswering()));
    if (wait > 0) return wait;
    const write = runWrite(deps, kind, next, signal).catch((error) => void failures.push(error));
    slots.add(write, next.bytes).then(() => alarm.ring());
    return 0;
  };

  while (!signal.aborted && failures.length === 0)
    await alarm.sleep(Math.min(startNext(), RECHECK_MS), signal);
  await slots.drained();
  if (failures.length > 0) throw failures[0];
}
