// Ready must be False while an edit or a doubt is held. A steps library that knows no holds writes Ready True once the
// other steps have succeeded, and writes nothing on `paused`. No answer in the protocol makes it say "held", so the
// sidecar corrects that condition. The library writes it again when the hold has ended.
import { isReadyByLibrary, readinessPatch } from "../../lib/api/readiness.ts";
import { SIDECAR_MANAGER } from "../../lib/api/stamp.ts";
import { field, type JsonObject } from "../../lib/json/json.ts";
import { isStatus } from "../../lib/kube/errors.ts";
import type { RecordState } from "../../lib/record/record.ts";
import type { ClusterApi } from "../context.ts";
import type { Store } from "../store/store.ts";
import type { RecordClient } from "../watch/records.ts";
import type { Controller } from "./controller.ts";

/** A library that knows holds corrects the condition itself, and well within this time. */
const QUIET_MS = 2_000;
const MESSAGE = "a step is held; see kubectl reconcile explain";

type Deps = { client: ClusterApi; records: RecordClient; store: Store };

export function heldReadyController({ client, records, store }: Deps): Controller {
  return {
    name: "held-ready",

    dueAt({ kind, key, cached, record }) {
      if (!cached?.readyByLibrary || !record.editHeld || kind.placement.place === "none") return Infinity;
      // Once for each success, so that an operator which insists on Ready is not fought with.
      const isCorrected = store.notes.get(key, "heldReady", record.subject.uid) === lastSuccess(record);
      const { deleting, statusGeneration = 0 } = cached.observed;
      if (isCorrected || deleting) return Infinity;
      // A pipeline would take Ready for the held edit's. No library that knows holds writes that, so none is waited for.
      const claimsEdit = statusGeneration > (record.applied?.snapshot.generation ?? Infinity);
      return claimsEdit ? { urgentAt: cached.changedAt } : cached.changedAt + QUIET_MS;
    },

    async write({ kind, key, cached, record, replica }, signal) {
      if (!cached || !kind.storage) return "done";
      const { subject } = cached.observed;
      // The object is read first. If the hold ends after the record is read, the library's write makes ours conflict.
      const object = await client.get(kind.storage, subject, { signal });
      const resource = await records.read(key);
      const isHeld = resource && records.decodedState(resource).editHeld;
      if (object?.metadata.uid !== subject.uid || !isHeld || !isReadyByLibrary(object)) return "retry";
      const { generation, resourceVersion } = object.metadata;
      const wanted = readinessPatch(
        object.status as JsonObject,
        generation,
        {
          reason: "Held",
          message: MESSAGE,
        },
        replica.now,
      );
      const patch = { metadata: { resourceVersion }, status: { conditions: field(wanted, "conditions") } };
      try {
        const options = {
          type: "merge",
          subresource: "status",
          fieldManager: SIDECAR_MANAGER,
          signal,
        } as const;
        await client.patch(kind.storage, subject, patch, options);
      } catch (error) {
        if (isStatus(error, 404, 409)) return "retry";
        throw error;
      }
      store.notes.set(key, "heldReady", subject.uid, lastSuccess(record));
      // The library makes no write if the hold ended while Ready was still True, so it must look again.
      store.queue.announce(key);
      return "done";
    },
  };
}

function lastSuccess({ succeeded }: RecordState): string {
  return succeeded.at(-1) ?? "none";
}
