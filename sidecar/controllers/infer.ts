import { infer } from "../../lib/plan/background.ts";
import { SIZE_LIMITS } from "../../lib/record/codec.ts";
import { observe } from "../../lib/record/observe.ts";
import type { ClusterApi } from "../context.ts";
import type { LocalReplica } from "../local-replica.ts";
import type { RecordClient } from "../watch/records.ts";
import type { Controller } from "./controller.ts";

/** An operator may call an object ready for a moment before it has looked at the edit. */
const INFER_AFTER_MS = 3_000;

type Deps = { client: ClusterApi; records: RecordClient; local: LocalReplica };

/** For an operator that never calls, records what its status says: that the spec was applied, or failed. */
export function inferController({ client, records, local }: Deps): Controller {
  return {
    name: "infer",

    dueAt({ kind: { statusSubresource }, cached, record, replica }) {
      if (cached?.verdict !== "applied" && cached?.verdict !== "failed") return Infinity;
      const options = { ...replica, origin: "adopted", statusSubresource } as const;
      const news = record && infer(record, cached.observed, { verdict: cached.verdict, why: "" }, options);
      return news ? cached.signalSince + INFER_AFTER_MS : Infinity;
    },

    async write({ kind, cached, record, resource, replica }, signal) {
      if (!cached) return "done";
      // History needs the status message and the field managers, which only the live object has.
      const { subject, snapshot } = cached.observed;
      const object = await client.get(kind.type, subject, { signal });
      if (object?.metadata.uid !== subject.uid) return "retry";
      const observed = observe(object, kind.rules.view);
      const { verdict, why } = kind.infer(object);
      const { statusSubresource } = kind;
      const unchanged = statusSubresource
        ? observed.snapshot.generation === snapshot.generation
        : observed.snapshot.hash === snapshot.hash;
      if (!unchanged || verdict !== cached.verdict || (verdict !== "applied" && verdict !== "failed"))
        return "retry";

      const origin = local.initialReason(kind, observed, cached);
      const options = { ...replica, managedFields: object.metadata.managedFields, origin, statusSubresource };
      const inferred = infer(record, observed, { verdict, why, object }, options);
      return inferred && (await records.write(inferred, resource, SIZE_LIMITS.begin)) ? "done" : "retry";
    },
  };
}
