import type { Assessed } from "../../lib/status/assess.ts";
import type { PacedFlags, WriteFlags } from "../actions/flags.ts";
import { selectToWrite, type Views, viewsByObject, writeEach } from "../actions/objects.ts";
import { letThrough, resumeAction, switchesToClear } from "../actions/pause/resume.ts";
import { performer } from "../actions/performer.ts";
import { ClusterReader } from "../cluster/reader.ts";
import { spansNamespaces } from "../cluster/select.ts";
import { keptRevisions } from "../history/kept.ts";
import type { ReadRevisions } from "../history/read-revisions.ts";
import { serverNow } from "../kubectl/clock.ts";
import type { Session } from "../kubectl/session.ts";
import { note, print } from "../output/print.ts";
import { diffLines } from "../render/diff.ts";
import { heading } from "../render/status.ts";
import { type Resume, resumePaced } from "./paced.ts";

type ResumeFlags = WriteFlags & PacedFlags;

export async function resume(session: Session, args: string[], flags: ResumeFlags): Promise<void> {
  const reader = new ClusterReader(session, flags);
  const { targets, asked } = await selectToWrite(reader, args, flags, "resumed");
  const namespaces = spansNamespaces(targets);
  const isPaced = flags.paced && !flags.dryRun;
  const perform = performer(await session.client(), flags, { namespaces, toStderr: isPaced });
  const kept = await keptRevisions({
    reader,
    found: asked.filter((item) => switchesToClear(item).length > 0),
  });
  const resumeOne: Resume = (views, resumedAt) => {
    showWaiting(views, kept, namespaces);
    return perform(resumeAction(views, resumedAt));
  };
  const objects = [...viewsByObject(asked).values()];
  if (isPaced) await resumePaced(reader, objects, resumeOne, flags, namespaces);
  else await writeEach(objects, (views) => resumeOne(views));
}

function showWaiting(views: Views, kept: Map<Assessed, ReadRevisions>, namespaces: boolean): void {
  for (const view of views) {
    const waiting = letThrough(view, kept.get(view));
    const name = heading({ object: view.object }, namespaces);
    if (waiting?.verdict === "unknown") note(`${name}: which edits wait is not known. ${waiting.notes[0]}`);
    else if (waiting) print([...diffLines(view, waiting, serverNow(), { namespaces }), ""]);
  }
}
