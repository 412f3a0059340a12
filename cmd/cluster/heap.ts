// A long list makes much garbage and keeps little. Left alone, both runtimes let the heap grow to several times what is
// kept before they collect. Neither setting below can be given at start-up, and neither is worth its time for a short list.

const LONG_LIST = 1000;
// Collecting each time that this much more has been read takes time in proportion to the list.
const GROWTH = 1.3;

let read = 0;
let collectAt = LONG_LIST;

/** Call it for each object that is read and then let go. */
export function keepHeapSmall(): void {
  if (++read < collectAt) return;
  const { Bun } = globalThis as { Bun?: { gc(full: boolean): void } };
  collectAt = Bun ? Math.max(read * GROWTH, read + LONG_LIST) : Infinity;
  if (Bun) Bun.gc(true);
  else
    void import("node:v8").then((v8) =>
      v8.setFlagsFromString("--semi-space-growth-factor=1 --heap-growing-percent=30"),
    );
}
