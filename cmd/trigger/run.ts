import { awaitWritten, earlierView } from "../actions/await-written.ts";
import type { PacedFlags, WriteFlags } from "../actions/flags.ts";
import { identityOf, selectToWrite, type Views, viewsByObject, writeEach } from "../actions/objects.ts";
import { judgeHealthy, judgeTurn } from "../actions/paced/healthy.ts";
import { runPaced } from "../actions/paced/run.ts";
import { silenceReader } from "../actions/paced/silence.ts";
import { performer } from "../actions/performer.ts";
import { statusHash } from "../actions/status-hash.ts";
import { Acknowledgement } from "../actions/trigger/acknowledgement.ts";
import { conventionOf, type Request, triggerAction } from "../actions/trigger/request.ts";
import { sourceTargets, upstreamTargets, withSourceOutcome } from "../actions/trigger/sources.ts";
import type { WaitResult } from "../actions/wait/outcome.ts";
import { ClusterReader, type InCluster } from "../cluster/reader.ts";
import { spansNamespaces } from "../cluster/select.ts";
import { serverNow } from "../kubectl/clock.ts";
import { reportError } from "../kubectl/exit.ts";
import type { Target } from "../kubectl/selection.ts";
import type { Session } from "../kubectl/session.ts";

type TriggerFlags = WriteFlags & PacedFlags & { step?: string[]; wait?: boolean; withSource?: boolean };

/** What every part of one `trigger` needs. */
type Run = {
  reader: ClusterReader;
  request(views: Views): Promise<Request>;
  namespaces: boolean;
  /** What is left of `--timeout`. */
  timeLeft(): number;
};

export async function trigger(session: Session, args: string[], flags: TriggerFlags): Promise<void> {
  const reader = new ClusterReader(session, flags);
  const { targets, asked } = await selectToWrite(reader, args, flags, "triggered");
  const withSource = flags.withSource && asked.length > 0;
  const sources = withSource ? await sourceTargets(session, asked) : [];
  const upstream = withSource ? await upstreamTargets(session, asked) : [];
  const namespaces = spansNamespaces([...upstream.flat(), ...sources, ...targets]);
  const isPaced = flags.paced && !flags.dryRun;
  const wait = flags.wait || isPaced;
  const perform = performer(await session.client(), flags, { namespaces, toStderr: wait });
  const giveUpAt = performance.now() + flags.timeout;
  const run: Run = {
    reader,
    namespaces,
    timeLeft: () => Math.max(0, giveUpAt - performance.now()),
    async request(views) {
      const { written } = await perform(triggerAction(views, { step: flags.step, wait }));
      return { views, before: views[0].object, after: views[0].object, ...written };
    },
  };

  // If a source cannot be triggered, a success of its object would say nothing of the latest commit.
  const triggered = new Set<string>();
  const requestAll = async (stage: Target[]): Promise<Request[] | undefined> => {
    const { found, errors } = await reader.inspect(stage);
    errors.forEach(reportError);
    const requests = await writeEach([...viewsByObject(found).values()], run.request);
    for (const { views } of requests) triggered.add(identityOf(views[0]));
    return requests.length === stage.length ? requests : undefined;
  };
  // An ExternalArtifact does not show that its maker is at work, so each of these must answer before the next is asked.
  for (const stage of upstream) {
    const requests = await requestAll(stage);
    if (!requests || (wait && !(await awaitAnswers(run, stage, requests)))) return;
  }
  const requests = await requestAll(sources);
  if (!requests) return;
  const others = [...viewsByObject(asked).values()].filter(([view]) => !triggered.has(identityOf(view)));
  if (isPaced) {
    if (await awaitAnswers(run, sources, requests)) await triggerPaced(run, others, flags);
    return;
  }
  requests.push(...(await writeEach(others, run.request)));
  if (wait) await awaitAnswers(run, [...sources, ...targets], requests);
}

/** Whether all of them succeeded. */
function awaitAnswers(run: Run, targets: Target[], requests: Request[]): Promise<boolean> {
  const { reader, namespaces } = run;
  return awaitWritten(reader, targets, requests, {
    timeoutMs: run.timeLeft(),
    namespaces,
    judgeFor: answerTo,
  });
}

async function triggerPaced(
  { reader, request, namespaces }: Run,
  waiting: Views[],
  flags: PacedFlags,
): Promise<void> {
  const silenceOf = silenceReader(reader.session, flags);
  await runPaced(reader, {
    waiting,
    timeoutMs: flags.timeout,
    namespaces,
    async start(views) {
      const silence = await silenceOf(views[0]);
      const made = await request(views);
      return (first) => {
        const judgeAnswer = answerTo(made, earlierView(made, first));
        const { reported, acknowledgement } = conventionOf(first);
        return (item) => {
          const answer = judgeAnswer(item);
          if (answer.outcome === "cannot be known" && !reported && !acknowledgement)
            return judgeTurn(item, statusHash(made.after), silence);
          if (answer.outcome !== "succeeded") return answer;
          // The operator may be done while what it has restarted is not.
          const health = judgeHealthy(item);
          return health.outcome === "failed" || health.outcome === "timed out" ? health : answer;
        };
      };
    },
    advice:
      "Check that their operator runs, and mend them first. Running the command again triggers every object anew.",
  });
}

function answerTo(request: Request, earlier: InCluster): (item: InCluster) => WaitResult {
  const answer = new Acknowledgement(request, earlier);
  return (item) => withSourceOutcome(answer.judge(item, serverNow()), item);
}
