import { differenceOf } from "../../lib/history/difference.ts";
import { planUndo, type UndoPlan } from "../../lib/history/undo/plan.ts";
import { contentOf } from "../../lib/history/undo/restore.ts";
import { equalJson } from "../../lib/json/json.ts";
import type { KubeObject } from "../../lib/json/object.ts";
import { parsePath } from "../../lib/json/path.ts";
import { PathSet } from "../../lib/json/path-set.ts";
import { listed, revisionName } from "../../lib/text/words.ts";
import { dryRunSuffix, type WriteFlags } from "../actions/flags.ts";
import { refusal } from "../actions/patch.ts";
import { writeUndo } from "../actions/undo/write.ts";
import { GONE, type WaitResult } from "../actions/wait/outcome.ts";
import { awaitOutcomes } from "../actions/wait/waiter.ts";
import { ClusterReader, type InCluster, type Inspected } from "../cluster/reader.ts";
import { selectTargets } from "../cluster/select.ts";
import { serverNow } from "../kubectl/clock.ts";
import { UsageError } from "../kubectl/exit.ts";
import type { Session } from "../kubectl/session.ts";
import { isData, note, noteClauses, print, printData, printLine } from "../output/print.ts";
import { diffLines } from "../render/diff.ts";
import { heading, operatorOf } from "../render/status.ts";
import { judgeApplied } from "../wait/run.ts";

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

  const plan = await undoPlanOf(reader, item, flags.to);
  const { output } = flags;
  if (!isData(output)) print([...undoLines(item, plan), ""]);
  else if (item.mask.hides && holdsCredentials(item, plan)) {
    // A masked manifest would put "(hidden)" into the cluster when it was applied.
    throw refusal(item.object, `it holds credentials, which -o ${output} prints only with --show-secrets`);
  }
  if (plan.obstacles.length > 0 && !flags.force) {
    throw refusal(item.object, `${plan.obstacles.join("; ")}; give --force to go on anyway`);
  }
  const after = await writeUndo(await session.client(), item, plan.restored, flags.dryRun);
  if (isData(output))
    await printData({ ...after, metadata: { ...after.metadata, managedFields: undefined } }, output);
  else printLine(`${heading(item)} ${rolledBack(plan)}${dryRunSuffix(flags.dryRun)}`);
  noteClauses([...plan.obstacles, ...plan.caveats]);
  const { pausedBy } = item.assessment;
  if (pausedBy) note(`It stays paused by ${pausedBy}, so nothing is applied until it is resumed.`);
  if (!flags.wait) return;
  await awaitOutcomes(reader, targets, {
    timeoutMs: flags.timeout,
    judgeFor: () => (latest) => judgeUndo(latest, after, plan),
  });
}

/** `item` must come with its history. */
export async function undoPlanOf(reader: ClusterReader, item: InCluster, to?: number): Promise<UndoPlan> {
  const schema = item.schema ?? (item.record && (await reader.schema(item.type)));
  const plan = planUndo({ ...item, schema }, serverNow(), to);
  if (typeof plan === "string") throw refusal(item.object, plan);
  return plan;
}

export function rolledBack({ generation, isPartial }: UndoPlan): string {
  return `rolled back to ${revisionName(generation, "its earlier content")}${isPartial ? ", in part" : ""}`;
}

function undoLines(item: Inspected, { generation, hash, changes }: UndoPlan): string[] {
  const current = `current ${revisionName(item.object.metadata.generation, "content")}`;
  const from = { label: current, hash: item.assessment.observed?.snapshot.hash, view: {} };
  const to = { label: revisionName(generation, "earlier content"), hash, view: {} };
  return diffLines(item, differenceOf("changes", { from, to, changes }), serverNow());
}

function holdsCredentials({ mask, assessment }: Inspected, { restored }: UndoPlan): boolean {
  const content = contentOf(restored);
  return Boolean(assessment.observed?.snapshot.redacted.length) || !equalJson(mask.view(content), content);
}

/** The success of a later edit of the same fields, as by a GitOps tool, is not the undo's. */
function judgeUndo(item: Inspected, after: KubeObject, { changes }: UndoPlan): WaitResult {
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
