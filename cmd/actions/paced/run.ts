// `--paced`: a write for each object in its turn, and a wait for what comes of it.
import { sha256 } from "../../../lib/diff/hash.ts";
import { counted, listed } from "../../../lib/text/words.ts";
import type { ClusterReader, InCluster } from "../../cluster/reader.ts";
import { setExitCode } from "../../kubectl/exit.ts";
import { note } from "../../output/print.ts";
import { heading } from "../../render/status.ts";
import { identityOf, reportingRefusal, type Views } from "../objects.ts";
import { OUTCOMES, type WaitResult } from "../wait/outcome.ts";
import { awaitOutcomes } from "../wait/waiter.ts";
import { failingAmong } from "./healthy.ts";
import { pace, type Tally, type Turn } from "./pace.ts";

/** Gives a judge for each operator's view of one object. */
type JudgeFor = (first: InCluster) => (item: InCluster) => WaitResult;

type PacedRun = {
  waiting: Views[];
  /** What an earlier run has left: the objects that are not through yet, and how many are. */
  begun?: Views[];
  through?: number;
  /** Makes the write, unless the object is one of `begun`. Undefined if there is nothing to wait for. */
  start(views: Views, wasFailing: boolean): Promise<JudgeFor | undefined>;
  /** For each object. */
  timeoutMs: number;
  namespaces: boolean;
  /** What to do once it has stopped, as a sentence. */
  advice: string;
};

const PROGRESS_EVERY_MS = 1000;
/** A turn that takes this long says what it waits for. */
const SLOW_TURN_MS = 10_000;

/** Whether every object had its turn, and came through. */
export async function runPaced(reader: ClusterReader, run: PacedRun): Promise<boolean> {
  const { begun = [], through = 0, namespaces } = run;
  const total = run.waiting.length + begun.length + through;
  // A failure that was there before says nothing of what this run lets loose.
  const failing = await failingAmong(reader, run.waiting);
  let due: NodeJS.Timeout | undefined;
  const tally = await pace<Views>({
    waiting: scattered(run.waiting),
    begun,
    through,
    async run(views) {
      const wasFailing = failing.has(views);
      const judgeFor = await reportingRefusal(() => run.start(views, wasFailing));
      const turn = judgeFor ? await awaitTurn(reader, views, judgeFor, run) : "aside";
      return turn === "failed" && wasFailing ? "aside" : turn;
    },
    onProgress(latest) {
      due ??= setTimeout(() => {
        due = undefined;
        note(progressWords(latest, total));
      }, PROGRESS_EVERY_MS);
    },
  }).finally(() => clearTimeout(due));

  note(progressWords(tally, total));
  if (tally.waiting > 0) {
    const names = tally.failed.map(([{ object }]) => heading({ object }, namespaces));
    const left = counted(tally.waiting, "object");
    note(
      `error: stopped with ${left} untouched, as ${listed(names, 10)} did not come through. ${run.advice}`,
    );
    setExitCode(OUTCOMES.failed);
  }
  return tally.through === total;
}

async function awaitTurn(
  reader: ClusterReader,
  views: Views,
  judgeFor: JudgeFor,
  run: PacedRun,
): Promise<Turn> {
  const [{ type, object }] = views;
  const { namespace, name } = object.metadata;
  const { timeoutMs, namespaces } = run;
  const target = { type, namespace, name };
  let latest: WaitResult | undefined;
  const slow = setTimeout(() => {
    if (latest) note(`${heading({ object }, namespaces)}: ${latest.progress ?? latest.why}`);
  }, SLOW_TURN_MS);
  const { outcomes } = await awaitOutcomes(reader, [target], {
    timeoutMs,
    namespaces,
    judgeFor(first) {
      const judge = judgeFor(first);
      return (item) => {
        latest = judge(item);
        return latest;
      };
    },
    quiet: true,
    descendants: true,
  }).finally(() => clearTimeout(slow));
  // An object that could not be read may well have failed.
  if (outcomes.length === 0) return "failed";
  if (outcomes.every((outcome) => outcome === "succeeded")) return "through";
  return outcomes.some((outcome) => outcome === "paused" || outcome === "deleted") ? "aside" : "failed";
}

/** So that one broken tenant does not fill the first places. */
function scattered(objects: Views[]): Views[] {
  return objects
    .map((views) => ({ views, key: sha256(identityOf(views[0])) }))
    .sort((a, b) => (a.key < b.key ? -1 : 1))
    .map(({ views }) => views);
}

function progressWords({ through, running, failed, aside }: Tally<Views>, total: number): string {
  const rest = Object.entries({ running, failed: failed.length, "set aside": aside.length });
  return [
    `${through} of ${total} done`,
    ...rest.flatMap(([word, count]) => (count > 0 ? `${count} ${word}` : [])),
  ].join(", ");
}
