import { waitingOf } from "../../lib/history/waiting.ts";
import { holdWords } from "../../lib/plan/hold.ts";
import type { Assessed } from "../../lib/status/assess.ts";
import type { OpenStep } from "../../lib/status/steps.ts";
import { counted, listed } from "../../lib/text/words.ts";
import { judgeApproval } from "../actions/approve/answer.ts";
import { approveAction, heldSteps, isRecordHidden } from "../actions/approve/approve.ts";
import { awaitWritten } from "../actions/await-written.ts";
import type { WriteFlags } from "../actions/flags.ts";
import { selectToWrite, viewsByObject, writeEach } from "../actions/objects.ts";
import { performer } from "../actions/performer.ts";
import { userName } from "../actions/user.ts";
import { ClusterReader } from "../cluster/reader.ts";
import { spansNamespaces } from "../cluster/select.ts";
import { serverNow } from "../kubectl/clock.ts";
import type { Session } from "../kubectl/session.ts";
import { note, print } from "../output/print.ts";
import { printable } from "../output/printable.ts";
import { diffLines } from "../render/diff.ts";
import { heading } from "../render/status.ts";

type ApproveFlags = WriteFlags & { step?: string[]; skip?: boolean; wait?: boolean; timeout: number };

export async function approve(session: Session, args: string[], flags: ApproveFlags): Promise<void> {
  const reader = new ClusterReader(session, flags);
  const client = await session.client();
  const [{ targets, asked }, by = "(unknown)"] = await Promise.all([
    selectToWrite(reader, args, flags, "approved"),
    userName(client),
  ]);
  const namespaces = spansNamespaces(targets);
  const all = [...viewsByObject(asked).values()];
  // In a fleet most objects hold nothing, and a line for each would hide the others.
  const mayHold = (view: Assessed): boolean => isRecordHidden(view) || heldSteps(view, flags.step).length > 0;
  const holding = all.filter((views) => views.some(mayHold));
  const isBulk = targets.some(({ name }) => !name);
  const objects = holding.length > 0 && isBulk ? holding : all;
  if (objects.length < all.length)
    note(`Leaving out ${counted(all.length - objects.length, "object")} with no such held step.`);

  for (const view of objects.flat()) print(heldLines(view, flags, namespaces));
  const perform = performer(client, flags, { namespaces, toStderr: flags.wait });
  const results = await writeEach(objects, async (views) => {
    const { written } = await perform(
      approveAction(views, { by, step: flags.step, skip: flags.skip, isBulk }),
    );
    return written ? [{ views, ...written }] : [];
  });
  if (!flags.wait) return;
  await awaitWritten(reader, targets, results.flat(), {
    timeoutMs: flags.timeout,
    namespaces,
    judgeFor: (written, earlier) => (item) => judgeApproval(item, earlier, written),
  });
}

/** What would run, and why. Without the record, the operator's Ready condition is all that says so. */
function heldLines(view: Assessed, { step }: ApproveFlags, namespaces: boolean): string[] {
  const name = heading(view, namespaces);
  if (isRecordHidden(view)) {
    const message = view.assessment.ready?.message;
    return message ? [printable(`${name}: its status says: ${view.mask.text(message)}`)] : [];
  }
  const steps = heldSteps(view, step).map((each) => printable(`${name}: ${stepLine(each)}`));
  if (steps.length === 0) return [];
  const waiting = waitingOf(view);
  const edits =
    waiting.changes.length > 0 ? diffLines(view, { ...waiting, steps: [] }, serverNow(), { namespaces }) : [];
  return [...edits, ...steps, ""];
}

function stepLine({ name, hold, release, version, changedInputs }: OpenStep): string {
  const causes = [
    ...(release === "version" ? [version ? `version ${version}` : "new in this release"] : []),
    ...(release === "default" ? ["a new default"] : []),
    ...(changedInputs.length > 0 ? [`${listed(changedInputs)} changed`] : []),
  ];
  return `step ${name}${causes.length > 0 ? ` (${causes.join(", ")})` : ""} ${hold ? holdWords(hold) : ""}`;
}
