// A Service or an Ingress has no status that says whether its backends answer. So before `wait` passes one, or its
// owner, it runs the search that `status` runs. No event tells of a repair, so it repeats that while there is a fault.
import { setImmediate, setTimeout as sleep } from "node:timers/promises";
import { failsSilently } from "../../lib/explain/causes/kinds/examine.ts";
import type { Problem } from "../../lib/explain/causes/problem.ts";
import type { Triaged } from "../../lib/explain/incidents/row.ts";
import { messageOf } from "../../lib/kube/errors.ts";
import type { Assessed } from "../../lib/status/assess.ts";
import { type GateFlags, judgeApplied } from "../actions/wait/applied.ts";
import type { WaitResult } from "../actions/wait/outcome.ts";
import type { Judge } from "../actions/wait/waiter.ts";
import type { ClusterReader } from "../cluster/reader.ts";
import type { Followed } from "../cluster/watch.ts";
import { withCauses } from "../explain/search.ts";
import { serverNow } from "../kubectl/clock.ts";

/** `problem` is what the search found of the object itself. */
type Searched = Followed & { problem?: Problem };

// A search may list the workloads of the whole cluster, so it is repeated ever less often.
const FIRST_REPEAT_MS = 1000;
const LAST_REPEAT_MS = 8000;
/** The first search gets at least this long, so that a timeout of 0 still gives an answer. */
const MIN_SEARCH_MS = 15_000;
const MAX_SEARCH_MS = 600_000;

/** Makes the judge of one object. `again` has it asked again, without an event. */
export function judgeWithPaths(
  reader: ClusterReader,
  flags: GateFlags & { timeout: number },
): (again: () => void) => Judge {
  const search = batchedSearch(reader);
  const endsAt = performance.now() + flags.timeout;
  const unchecked = (): WaitResult => ({
    outcome: "cannot be known",
    why: "its backends could not be read in time",
    progress: "",
    finalAfterMs: Math.min(Math.max(endsAt - performance.now(), MIN_SEARCH_MS), MAX_SEARCH_MS),
    outlastsTimeout: true,
  });
  return (again) => {
    let latest: Followed;
    /** `objection` is the result of the last search, if that was no success. */
    let check: { versions: string; objection?: WaitResult } | undefined;

    async function repeat(own: NonNullable<typeof check>): Promise<void> {
      for (let delay = FIRST_REPEAT_MS; check === own; delay = Math.min(2 * delay, LAST_REPEAT_MS)) {
        const result = await search(latest).then(
          (row) => judgeSearched(row, flags),
          (error): WaitResult => ({ outcome: "cannot be known", why: messageOf(error) }),
        );
        own.objection = result.outcome === "succeeded" ? undefined : result;
        again();
        if (!own.objection) return;
        await sleep(delay);
      }
    }

    return (item) => {
      latest = item;
      const result = judgeApplied(item, serverNow(), flags);
      const versions = result.outcome === "succeeded" && !flags.appliedOnly ? pathVersions(item) : "";
      if (!versions) check = undefined;
      else if (versions !== check?.versions) {
        check = { versions, objection: check?.objection ?? unchecked() };
        void repeat(check);
      }
      return check?.objection ?? result;
    };
  };
}

/** A new Ingress is not yet Degraded for lack of its Secret or its class, and a pipeline asks within that time. */
function judgeSearched(row: Searched, flags: GateFlags): WaitResult {
  const result = judgeApplied(row, serverNow(), flags);
  const { problem } = row;
  const isEarly =
    result.outcome === "succeeded" && row.object.kind === "Ingress" && problem?.code === "Waiting";
  return isEarly ? { outcome: "timed out", why: problem.message } : result;
}

/** Empty if neither the object nor anything that it owns fails silently. */
function pathVersions(item: Followed): string {
  return [item, ...(item.descendants?.() ?? [])]
    .filter(({ object }) => failsSilently(object))
    .map(({ object }) => object.metadata.resourceVersion)
    .join();
}

/** Gives a row with the health that `status` gives it. Rows that are asked for together share their reads. */
function batchedSearch(reader: ClusterReader): (row: Followed) => Promise<Searched> {
  let batch: { rows: Followed[]; searched: Promise<Map<unknown, Triaged<Assessed>>> } | undefined;
  async function search(rows: Followed[]): Promise<Map<unknown, Triaged<Assessed>>> {
    await setImmediate();
    batch = undefined;
    const items = rows.flatMap((row) => [row, ...(row.descendants?.() ?? [])]);
    const found = await withCauses({ rows, items, reader, listed: () => false }, {});
    return new Map(found.rows.map((row) => [row.object, row]));
  }
  return async (row) => {
    const rows = batch?.rows ?? [];
    batch ??= { rows, searched: search(rows) };
    rows.push(row);
    const found = (await batch.searched).get(row.object);
    const { health } = (found ?? row).assessment;
    return { ...row, assessment: { ...row.assessment, health }, problem: found?.diagnosis?.tree.problem };
  };
}
