// `resume --paced`. All that a later run needs is on the objects, so anyone can go on with one that was interrupted.
import { writerOf } from "../../lib/diff/writers.ts";
import { formatPath } from "../../lib/json/path.ts";
import type { Assessed } from "../../lib/status/assess.ts";
import { timeOf } from "../../lib/status/signals.ts";
import { pathOf } from "../../lib/status/switches/pause.ts";
import { counted } from "../../lib/text/words.ts";
import type { Performed } from "../actions/action.ts";
import type { PacedFlags } from "../actions/flags.ts";
import type { Views } from "../actions/objects.ts";
import { judgeHealthy, judgeTurn } from "../actions/paced/healthy.ts";
import { runPaced } from "../actions/paced/run.ts";
import { type Silence, silenceReader } from "../actions/paced/silence.ts";
import { switchesToClear, viewToResume } from "../actions/pause/resume.ts";
import { resumeNoteOf } from "../actions/pause/resume-note.ts";
import { hasAnswered, statusHash } from "../actions/status-hash.ts";
import { switchesFor } from "../actions/switches.ts";
import type { ClusterReader } from "../cluster/reader.ts";
import { serverNow } from "../kubectl/clock.ts";
import { note } from "../output/print.ts";

export type Resume = (views: Views, resumedAt?: number) => Promise<Performed>;

export async function resumePaced(
  reader: ClusterReader,
  objects: Views[],
  resume: Resume,
  flags: PacedFlags,
  namespaces: boolean,
): Promise<void> {
  const waiting = objects.filter(isPaused);
  const earlier = objects.filter((views) => !isPaused(views) && mayBeResumed(views));
  const silenceOf = silenceReader(reader.session, flags);
  const areThrough = await Promise.all(earlier.map((views) => isThrough(views, silenceOf)));
  const begun = new Set(earlier.filter((_, index) => !areThrough[index]));
  // A success from before the latest pause is no evidence for what that pause holds back.
  const pausedAt = waiting.reduce((latest, views) => Math.max(latest, pauseTimeOf(views)), 0);
  const through = earlier.filter(
    (views) => !begun.has(views) && (resumeNoteOf(views[0].object)?.at ?? 0) >= pausedAt,
  ).length;

  const others = objects.length - waiting.length - begun.size - through;
  if (others > 0) note(`Leaving out ${counted(others, "object that is", "objects that are")} not paused.`);
  if (begun.size + through > 0) note(`Going on from an earlier run, which resumed ${begun.size + through}.`);
  await runPaced(reader, {
    timeoutMs: flags.timeout,
    namespaces,
    waiting,
    begun: [...begun],
    through,
    async start(views, wasFailing) {
      const silence = await silenceOf(views[0]);
      if (begun.has(views)) {
        const before = resumeNoteOf(views[0].object)?.statusHash;
        return () => (item) => (before ? judgeTurn(item, before, silence) : judgeHealthy(item));
      }
      // One that was failing already holds no place in a later run either.
      const { written } = await resume(views, wasFailing ? undefined : serverNow());
      return written && (() => (item) => judgeTurn(item, statusHash(written.after), silence));
    },
    advice:
      "Check that their operator runs. Mend them, or leave them out of the selection, and run the same command again.",
  });
}

function isPaused(views: Views): boolean {
  return switchesToClear(viewToResume(views)).length > 0;
}

/** Where an annotation does harm, `resume` leaves none, so any such object may be an earlier run's. */
function mayBeResumed(views: Views): boolean {
  return resumeNoteOf(views[0].object) !== undefined || switchesFor(views[0]).triggerHarm !== undefined;
}

async function isThrough(views: Views, silenceOf: (item: Assessed) => Promise<Silence>): Promise<boolean> {
  if (views.some((view) => judgeHealthy(view).outcome !== "succeeded")) return false;
  const resumed = resumeNoteOf(views[0].object);
  if (!resumed || views.every((view) => hasAnswered(view, resumed.statusHash))) return true;
  const silence = await silenceOf(views[0]);
  return "doneAfterMs" in silence && serverNow() - resumed.at >= silence.doneAfterMs;
}

function pauseTimeOf(views: Views): number {
  const view = viewToResume(views);
  const { managedFields } = view.object.metadata;
  const writers = switchesToClear(view).map((pause) => writerOf(managedFields, formatPath(pathOf(pause))));
  return Math.max(0, ...writers.map((writer) => timeOf(writer?.time) ?? 0));
}
