// Deletes the records of a kind that is no longer tracked. The sidecar may have lost its rights on that kind, so it
// cannot ask whether the objects exist. It labels each record, and deletes it if the label is still there a week later.
import { KIND_LABEL, RECORD_TYPE, UNTRACKED_LABEL } from "../../lib/api/names.ts";
import { SIDECAR_MANAGER } from "../../lib/api/stamp.ts";
import { KubeError } from "../../lib/kube/errors.ts";
import type { ClusterApi, Context } from "../context.ts";
import type { Store } from "../store/store.ts";
import type { WatchedKind } from "../watch/kind.ts";
import type { RecordClient } from "../watch/records.ts";

/** Long enough to notice a mistake in the rules, or to roll a release back, over a holiday. */
const KEEP_MS = 7 * 24 * 3_600_000;
const SWEEP_EVERY_MS = 3_600_000;
const RECHECK_MS = 1_000;

type Deps = Pick<Context, "clock" | "config" | "lease" | "log"> & {
  client: ClusterApi;
  store: Store;
  records: RecordClient;
  syncedKinds(): WatchedKind[];
};

export async function collectUntracked(deps: Deps, signal: AbortSignal): Promise<void> {
  const { clock, config, lease, log, store } = deps;
  while (!signal.aborted) {
    // An entry whose type is unknown may be a misspelling of the very kind that seems untracked.
    const kinds = deps.syncedKinds().map(({ id }) => id);
    const isSure = lease.held && kinds.length === config.kinds.length;
    for (const name of isSure ? store.cache.untrackedRecords(kinds) : []) {
      if (signal.aborted) return;
      await sweep(deps, name, kinds).catch((error) => {
        if (!(error instanceof KubeError)) throw error;
        if (error.status !== 409) log.warn({ record: name }, `cannot collect a record: ${error.message}`);
      });
    }
    await clock.sleep(isSure ? SWEEP_EVERY_MS : RECHECK_MS, signal);
  }
}

async function sweep(
  { client, clock, log, records, store }: Deps,
  name: string,
  kinds: string[],
): Promise<void> {
  const resource = store.cache.record(name) ?? (await records.read(name));
  if (!resource) return;
  const { [UNTRACKED_LABEL]: since, ...labels } = resource.metadata.labels ?? {};
  const kind = labels[KIND_LABEL] ?? "";
  const isTracked = kinds.includes(kind);
  if (!isTracked && since !== undefined) {
    if (Number(since) * 1000 + KEEP_MS < clock.now()) await records.delete(resource);
    return;
  }
  if (!isTracked) {
    labels[UNTRACKED_LABEL] = String(Math.floor(clock.now() / 1000));
    log.info({ record: name, kind }, "this record's kind is not tracked, so it will be deleted in 7 days");
  }
  const metadata = { ...resource.metadata, labels };
  await client.replace(RECORD_TYPE, { ...resource, metadata }, { fieldManager: SIDECAR_MANAGER });
}
