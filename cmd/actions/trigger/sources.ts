// What `trigger` does about a Flux object's source.

import { infer } from "../../../lib/status/profiles/inference.ts";
import { keyOf, stubOf } from "../../../lib/status/related.ts";
import type { Source } from "../../../lib/status/sources/judge.ts";
import { appliedRevisionOf, fluxSourceOf } from "../../../lib/status/sources/source.ts";
import { objectName } from "../../../lib/text/words.ts";
import type { Inspected } from "../../cluster/reader.ts";
import type { Target } from "../../kubectl/selection.ts";
import type { Session } from "../../kubectl/session.ts";
import { SETTLE_MS, type WaitResult } from "../wait/outcome.ts";

/** The sources of these objects, each once, and a chart's repository before the chart. It throws before any write. */
export async function sourceTargets(session: Session, items: Inspected[]): Promise<Target[]> {
  const withSource = items.filter(({ object }) => fluxSourceOf(object));
  if (withSource.length === 0) {
    throw new Error(
      "--with-source is for a Flux Kustomization, HelmRelease or HelmChart, and none is selected",
    );
  }
  const discovery = await session.discovery();
  const targets = new Map<string, Target>();
  for (const { object, source } of withSource) {
    if (!source) throw new Error(`${objectName(object)}: the cluster does not serve the kind of its source`);
    for (const each of [source.source ?? [], source].flat() as Source[]) {
      if (each.result !== "found") {
        const problem = each.result === "absent" ? "does not exist" : `is not to be seen: ${each.why}`;
        throw new Error(`${objectName(object)}: its source ${objectName(stubOf(each.id))} ${problem}`);
      }
      // A HelmRepository of type `oci` is only an address.
      if (infer(each.object).code === "NotReconciled") continue;
      const { apiVersion, kind, namespace, name } = each.id;
      targets.set(keyOf(each.id), { type: await discovery.forKind(apiVersion, kind), namespace, name });
    }
  }
  return [...targets.values()];
}

/** Ends the wait when the source has failed to fetch, and names the revision that a success is about. */
export function withSourceOutcome(result: WaitResult, { object, source, assessment }: Inspected): WaitResult {
  const { bySource, why } = assessment;
  if (result.finalAfterMs === undefined && (bySource === "Failing" || bySource === "Absent")) {
    return { outcome: "failed", why, finalAfterMs: SETTLE_MS };
  }
  const revision = result.outcome === "succeeded" && appliedRevisionOf(object, source);
  return revision ? { ...result, why: `${result.why}; revision ${revision} is applied` } : result;
}
