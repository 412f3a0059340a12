import type { Clock } from "../clock.ts";
import type { Store } from "./store.ts";

const TICK_MS = 1_000;
/** The API server's time is known to about a second, so a smaller change is only a correction. */
const CLOCK_STEP_MS = 3_000;

/** Commits, gives freed space back to the disk, and keeps the work queue going when the cluster's clock steps back. */
export async function keepHouse(
  { store, clock }: { store: Store; clock: Clock },
  signal: AbortSignal,
): Promise<void> {
  let offset = clock.now() - clock.elapsed();
  while (!signal.aborted) {
    const before = offset;
    offset = clock.now() - clock.elapsed();
    if (offset < before - CLOCK_STEP_MS) {
      store.cache.rewind(clock.now());
      store.queue.rewind(clock.now());
    }
    store.cache.forgetRecent();
    store.database.commit();
    await clock.sleep(store.database.shrink() ? 10 : TICK_MS, signal);
  }
}
