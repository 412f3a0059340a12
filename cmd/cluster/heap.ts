// A long list makes much garbage and keeps little. Left alone, both runtimes let the heap grow to several times what is
// kept before they collect. Neither setting below can be given at start-up, and neither is worth its time for a short list.

const LONG_LIST = 1000;
const LEAST_BETWEEN = 2500;
// Collecting after garbage in this proportion to what is kept takes time in proportion to the list.
const GROWTH = 0.12;
/** What each kind of work leaves behind, in objects read. A pass over all of them is always worth a collection. */
const GARBAGE = { read: 1, folded: 2, searched: 16, pass: Infinity };

const { Bun } = globalThis as { Bun?: { gc(full: boolean): void } };
let read = 0;
let garbage = 0;

/** Call it for each object that is read and then let go, for each row that is worked on, and after each pass over all. */
export function keepHeapSmall(work: keyof typeof GARBAGE): void {
  if (work === "read" && ++read === LONG_LIST && !Bun) {
    void import("node:v8").then((v8) =>
      v8.setFlagsFromString("--semi-space-growth-factor=1 --heap-growing-percent=30"),
    );
  }
  garbage += GARBAGE[work];
  if (read < LONG_LIST || garbage < Math.max(read * GROWTH, LEAST_BETWEEN)) return;
  garbage = 0;
  Bun?.gc(true);
}
