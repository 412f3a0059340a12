// `resume --paced`. All that a later run needs is on the objects, so anyone can go on with one that was interrupted.
import { writerOf } from "../../lib/diff/writers.ts";
import { field } from "../../lib/json/json.ts";
import { formatPath } from "../../lib/json/path.ts";
import { RESUMED_ANNOTATION } from "../../lib/status/pause-note.ts";
import { timeOf } from "../../lib/status/signals.ts";
import { pathOf } from "../../lib/status/switches/pause.ts";
import { counted } from "../../lib/text/words.ts";
import type { Performed } from "../actions/action.ts";
import type { Views } from "../actions/objects.ts";
import { isFailing, judgeHealthy, QUIET_MS } from "../actions/paced/healthy.ts";
import { operatorDoubts } from "../actions/paced/operator.ts";
import { runPaced } from "../actions/paced/run.ts";
import { switchesToClear, viewToResume } from "../actions/pause/resume.ts";
import { switchesFor } from "../actions/switches.ts";
import type { ClusterReader } from "../cluster/reader.ts";
import { serverNow } from "../kubectl/clock.ts";
import { note } from "../output/print.ts";

export type Resume = (views: Views, resumedAt?: string) => Promise<Performed>;

export async function resumePaced(
  reader: ClusterReader,
  objects: Views[],
  resume: Resume,
  { force, ...options }: { timeoutMs: number; namespaces: boolean; force?: boolean },
): Promise<void> {
  const waiting = objects.filter(isPaused);
  const earlier = objects.filter((views) => !isPaused(views) && mayBeResumed(views));
  const mayBeStopped = operatorDoubts(reader.session, force);
  const doubts = await Promise.all(earlier.map((views) => isUnanswered(views) && mayBeStopped(views[0])));
  const doubted = new Set(earlier.filter((_, index) => doubts[index]));
  const begun = new Set(earlier.filter((views) => doubted.has(views) || !isThrough(views)));
  // A success from before the latest pause is no evidence for what that pause holds back.
  const pausedAt = waiting.reduce((latest, views) => Math.max(latest, pauseTimeOf(views)), 0);
  const through = earlier.filter(
    (views) => !begun.has(views) && (resumeTimeOf(views) ?? 0) >= pausedAt,
  ).length;

  const others = objects.length - waiting.length - begun.size - through;
  if (others > 0) note(`Leaving out ${counted(others, "object that is", "objects that are")} not paused.`);
  if (begun.size + through > 0) note(`Going on from an earlier run, which resumed ${begun.size + through}.`);
  await runPaced(reader, {
    ...options,
    waiting,
    begun: [...begun],
    through,
    async start(views) {
      if (begun.has(views)) {
        const before = doubted.has(views) || isRecent(views) ? views[0].object : undefined;
        return () => (item) => judgeHealthy(item, before, doubted.has(views));
      }
      const isDoubted = await mayBeStopped(views[0]);
      // One that was failing already holds no place in a later run either.
      const { written } = await resume(
        views,
        isFailing(views) ? undefined : new Date(serverNow()).toISOString(),
      );
      return written && (() => (item) => judgeHealthy(item, written.before, isDoubted));
    },
    advice: "Mend them, or leave them out of the selection, and run the same command again.",
  });
}

function isPaused(views: Views): boolean {
  return switchesToClear(viewToResume(views)).length > 0;
}

/** Where an annotation does harm, `resume` leaves none, so any such object may be an earlier run's. */
function mayBeResumed(views: Views): boolean {
  return resumeTimeOf(views) !== undefined || switchesFor(views[0]).triggerHarm !== undefined;
}

function isThrough(views: Views): boolean {
  return !isRecent(views) && views.every((view) => judgeHealthy(view).outcome === "succeeded");
}

/** Nothing has written its status since an earlier run resumed it. */
function isUnanswered(views: Views): boolean {
  const resumedAt = resumeTimeOf(views);
  const writes = views[0].object.metadata.managedFields ?? [];
  return (
    resumedAt !== undefined &&
    !writes.some(({ fieldsV1, time }) => field(fieldsV1, "f:status") && (timeOf(time) ?? 0) > resumedAt)
  );
}

/** The operator may not have looked at it yet. */
function isRecent(views: Views): boolean {
  return serverNow() - (resumeTimeOf(views) ?? 0) < QUIET_MS;
}

function resumeTimeOf([{ object }]: Views): number | undefined {
  return timeOf(object.metadata.annotations?.[RESUMED_ANNOTATION]);
}

function pauseTimeOf(views: Views): number {
  const view = viewToResume(views);
  const { managedFields } = view.object.metadata;
  const writers = switchesToClear(view).map((pause) => writerOf(managedFields, formatPath(pathOf(pause))));
  return Math.max(0, ...writers.map((writer) => timeOf(writer?.time) ?? 0));
}
