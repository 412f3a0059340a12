import { contentOf } from "../../lib/diff/content.ts";
import { differenceOf } from "../../lib/history/difference.ts";
import type { UndoPlan } from "../../lib/history/undo/outcome.ts";
import { equalJson } from "../../lib/json/json.ts";
import type { KubeObject } from "../../lib/json/object.ts";
import { parsePath } from "../../lib/json/path.ts";
import { PathSet } from "../../lib/json/path-set.ts";
import type { Assessed } from "../../lib/status/assess.ts";
import { listed } from "../../lib/text/words.ts";
import type { WriteFlags } from "../actions/flags.ts";
import { performer } from "../actions/performer.ts";
import { refusal } from "../actions/refusal.ts";
import { undoAction } from "../actions/undo/undo.ts";
import { judgeApplied } from "../actions/wait/applied.ts";
import { GONE, type WaitResult } from "../actions/wait/outcome.ts";
import { awaitOutcomes } from "../actions/wait/waiter.ts";
import { ClusterReader } from "../cluster/reader.ts";
import { selectTargets } from "../cluster/select.ts";
import { serverNow } from "../kubectl/clock.ts";
import { UsageError } from "../kubectl/exit.ts";
import type { Session } from "../kubectl/session.ts";
import { isData, print, printData } from "../output/print.ts";
import { diffLines } from "../render/diff.ts";
import { operatorOf } from "../render/status.ts";

type UndoFlags = WriteFlags & { to?: number; wait?: boolean; timeout: number };

export async function undo(session: Session, args: string[], flags: UndoFlags): Promise<void> {
  const unnamed = new UsageError("name one object, as in `kubectl reconcile undo TYPE/NAME`");
  if (args.length === 0) throw unnamed;
  const reader = new ClusterReader(session, { ...flags, history: true });
  const targets = await selectTargets(reader, args, flags);
  if (targets.length !== 1 || !targets[0]?.name) throw unnamed;
  const { found, errors } = await reader.inspect(targets);
  const [item] = found;
  if (!item) throw errors[0] ?? new Error("no object matches, so nothing was undone");
  if (found.length > 1) {
    const operators = listed(found.flatMap((each) => operatorOf(each) ?? []));
    throw refusal(item.object, `${operators} each have a history of it; choose one with --operator`);
  }

  const action = await undoAction(reader, item, flags.to);
  const plan = action.undo;
  const { output } = flags;
  if (!isData(output)) print([...undoLines(item, plan), ""]);
  else if (item.mask.hides && holdsCredentials(item, plan)) {
    // A masked manifest would put "(hidden)" into the cluster when it was applied.
    throw refusal(item.object, `it holds credentials, which -o ${output} prints only with --show-secrets`);
  }
  const { written } = await performer(await session.client(), flags, { toStderr: isData(output) })(action);
  const after = written?.after ?? item.object;
  if (isData(output))
    await printData({ ...after, metadata: { ...after.metadata, managedFields: undefined } }, output);
  if (!flags.wait) return;
  await awaitOutcomes(reader, targets, {
    timeoutMs: flags.timeout,
    descendants: true,
    judgeFor: () => (latest) => judgeUndo(latest, after, plan),
  });
}

function undoLines(item: Assessed, { name, currentName, hash, changes }: UndoPlan): string[] {
  const from = { label: `current ${currentName}`, hash: item.assessment.observed?.snapshot.hash, view: {} };
  const to = { label: name, hash, view: {} };
  return diffLines(item, differenceOf("changes", { from, to, changes }), serverNow());
}

function holdsCredentials({ mask, assessment }: Assessed, { restored }: UndoPlan): boolean {
  const content = contentOf(restored);
  return Boolean(assessment.observed?.snapshot.redacted.length) || !equalJson(mask.view(content), content);
}

/** The success of a later edit of the same fields, as by a GitOps tool, is not the undo's. */
function judgeUndo(item: Assessed, after: KubeObject, { changes }: UndoPlan): WaitResult {
  const { object, tracker, mask } = item;
  if (object.metadata.uid !== after.metadata.uid) return GONE;
  const undone = new PathSet(changes.map(({ path }) => parsePath(path)));
  const again = mask
    .diff(contentOf(after), contentOf(object), { listKeys: tracker?.kind.listKeys })
    .filter(({ path }) => undone.overlaps(parsePath(path)));
  if (again.length === 0) return judgeApplied(item, serverNow(), {});
  const why = `another edit has changed ${listed(again.map(({ path }) => path))} since`;
  return { outcome: "ignored", why, finalAfterMs: 0 };
}
