import { watchesNamespace } from "../../lib/api/scope.ts";
import { decodeState, decodeSubject, orUnreadable } from "../../lib/record/codec.ts";
import type { ClusterApi, Context } from "../context.ts";
import { unlessOwned } from "../restored.ts";
import type { Store } from "../store/store.ts";
import type { RecordClient } from "../watch/records.ts";
import type { Controller } from "./controller.ts";

/** Lets an object that is deleted and created again, as by `kubectl replace --force`, be told `replaced`. */
const REMOVE_AFTER_MS = 5_000;
/** A backup tool may restore the objects long after their records. */
const KEEP_RESTORED_MS = 24 * 3_600_000;
const RECHECK_MS = 3_600_000;

type Deps = Pick<Context, "config"> & { client: ClusterApi; records: RecordClient; store: Store };

/** Deletes the record of an object that is gone. */
export function collectController({ client, config, records, store }: Deps): Controller {
  return {
    name: "collect",
    dueAt: ({ cached, replica }) => (cached ? Infinity : replica.now + REMOVE_AFTER_MS),
    async write({ kind, cached, resource, replica }, signal) {
      if (cached || !resource) return "done";
      const state = orUnreadable(() => unlessOwned(store.notes, resource, decodeState(resource)));
      if (replica.now < (state?.restoredAt ?? -Infinity) + KEEP_RESTORED_MS)
        return { notBefore: replica.now + RECHECK_MS };
      // The cache also lacks an object that left the selector or the watched namespaces, so only a live read counts.
      const subject = decodeSubject(resource);
      if (
        !watchesNamespace(config, subject.namespace) ||
        (await client.get(kind.type, subject, { signal }))
      ) {
        return { notBefore: replica.now + RECHECK_MS };
      }
      await records.delete(resource);
      return "done";
    },
  };
}
