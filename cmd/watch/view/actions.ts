import type { Diagnosis } from "../../../lib/explain/causes/diagnose.ts";
import { explain } from "../../../lib/explain/findings/explain.ts";
import type { Assessed } from "../../../lib/status/assess.ts";
import type { ClusterWatch } from "../../cluster/watch.ts";
import { diagnoseInCluster } from "../../explain/diagnose.ts";
import { explanationLines } from "../../explain/print.ts";
import { keptRevisionsOf } from "../../history/kept.ts";
import { waitingEdits } from "../../history/waiting.ts";
import { serverNow } from "../../kubectl/clock.ts";
import { diffLines } from "../../render/diff.ts";
import { propose } from "./proposals.ts";
import type { Actions } from "./screen.ts";

const DIAGNOSE_EVERY_MS = 10_000;

/** What the keys do to the cluster, by the code of the commands of the same names. */
export function clusterActions(cluster: ClusterWatch): Omit<Actions, "redraw" | "quit"> {
  let last: { uid?: string; state: string; at: number; diagnosis?: Diagnosis } | undefined;
  /** Never waits: the page comes at once from what is watched, and its next refresh has the causes and Events. */
  const diagnosisOf = (item: Assessed, now: number): Diagnosis | undefined => {
    const { uid } = item.object.metadata;
    const state = `${item.assessment.state} ${item.assessment.health.health}`;
    const known = last?.uid === uid && last?.state === state ? last : undefined;
    if (known && now - known.at < DIAGNOSE_EVERY_MS) return known.diagnosis;
    const next = { uid, state, at: now, diagnosis: known?.diagnosis };
    last = next;
    diagnoseInCluster(cluster.reader, [item]).then(
      ([diagnosis]) => Object.assign(next, { diagnosis }),
      // The watch reports an outage.
      () => {},
    );
    return next.diagnosis;
  };

  return {
    async page(page, key) {
      const item = await cluster.withHistory(key);
      if (!item) return undefined;
      const now = serverNow();
      if (page === "diff")
        return diffLines(item, waitingEdits(item, now, await keptRevisionsOf(cluster.reader, item)), now);
      const options = { now, diagnosis: diagnosisOf(item, now) };
      return explanationLines(explain(item, options), now);
    },
    propose: (write, item) => propose(cluster, write, item),
  };
}
