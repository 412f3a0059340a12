import { Alarm } from "../alarm.ts";
import type { Context } from "../context.ts";
import { refusalWords } from "../refused-write.ts";
import type { Store } from "../store/store.ts";
import type { WatchedKind } from "../watch/kind.ts";

const EXPIRY_CHECK_MS = 60_000;
/** A used-up quota refuses writes as fast as they come. */
const MIN_INTERVAL_MS = 250;

type Deps = Pick<Context, "clock" | "problems"> & { store: Store; kinds(): WatchedKind[] };

/**
 * Reports a problem for as long as a kind's records are refused, as the operator cannot begin work without them.
 * A stamp that admission refuses holds up no work and may concern one tenant, so it is no problem of the sidecar's.
 */
export async function reportRefusals(
  { clock, problems, store, kinds }: Deps,
  signal: AbortSignal,
): Promise<void> {
  const alarm = new Alarm();
  store.refusals.on("change", () => alarm.ring());
  const sources = new Set<string>();
  try {
    while (!signal.aborted) {
      for (const { id, resource } of kinds()) {
        const summary = store.refusals.summary(id, clock.now());
        for (const write of ["record", "stamp"]) {
          const source = `${write}s of ${resource}`;
          sources.add(source);
          const refused = summary.find(
            (each) => each.write === write && (write === "record" || each.code === "forbidden"),
          );
          const right = write === "record" ? "write reconcilerecords" : `patch ${resource}/status`;
          if (!refused) problems.clear(source);
          else if (refused.code === "forbidden")
            problems.set(source, `the sidecar may not ${right}`, { code: "forbidden", resource });
          else
            problems.set(source, `writes are refused: ${refusalWords(refused)}`, {
              code: "record-refused",
              resource,
            });
        }
      }
      await clock.sleep(MIN_INTERVAL_MS, signal);
      await alarm.sleep(EXPIRY_CHECK_MS, signal);
    }
  } finally {
    for (const source of sources) problems.clear(source);
  }
}
