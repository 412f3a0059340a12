import { UNDO_MANAGER } from "../../../lib/api/managers.ts";
import { planTemplateUndo } from "../../../lib/history/undo/from-workload.ts";
import type { UndoPlan } from "../../../lib/history/undo/outcome.ts";
import { planUndo } from "../../../lib/history/undo/plan.ts";
import type { ClusterReader, InCluster } from "../../cluster/reader.ts";
import { usesKeptRevisions } from "../../history/kept.ts";
import { readRevisions } from "../../history/read-revisions.ts";
import { serverNow } from "../../kubectl/clock.ts";
import { type Action, clauses, refuseIfEdited } from "../action.ts";
import { refusal } from "../refusal.ts";
import { stuckPods } from "./stuck-pods.ts";

export type UndoAction = Action & { undo: UndoPlan };

/** `item` must come with its history. */
export async function undoAction(reader: ClusterReader, item: InCluster, to?: number): Promise<UndoAction> {
  const undo = await planFor(reader, item, to);
  if (typeof undo === "string") throw refusal(item.object, undo);
  const { pausedBy } = item.assessment;
  const caveats = clauses(
    pausedBy && `it stays paused by ${pausedBy}, so nothing is applied until it is resumed`,
    ...undo.caveats,
    await stuckPods(await reader.session.client(), item.object, undo.restored),
  );
  const done = `rolled back to ${undo.name}${undo.isPartial ? ", in part" : ""}`;
  return {
    item,
    undo,
    plan(object) {
      refuseIfEdited(item, object, "nothing was written");
      return { meant: undo.restored, manager: UNDO_MANAGER, risks: undo.risks, caveats, done };
    },
  };
}

/** Where no sidecar keeps a workload's specs, Kubernetes' own revisions of its pod template serve. */
async function planFor(reader: ClusterReader, item: InCluster, to?: number): Promise<UndoPlan | string> {
  if (usesKeptRevisions(item)) {
    const [revisions] = await readRevisions(await reader.session.client(), [item.object]);
    if (typeof revisions === "string") return `no earlier spec is known: ${revisions}`;
    if (revisions) return planTemplateUndo(item, revisions, to);
  }
  const schema = item.schema ?? (item.record && (await reader.schema(item.type)));
  return planUndo({ ...item, schema }, serverNow(), to);
}
