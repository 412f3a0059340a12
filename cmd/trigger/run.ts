import { dryRunSuffix, type WriteFlags } from "../actions/flags.ts";
import { identityOf, selectToWrite, type Views, viewsByObject, writeEach } from "../actions/objects.ts";
import { Acknowledgement } from "../actions/trigger/acknowledgement.ts";
import { caveatsOf, conventionOf, type Request, requestReconcile } from "../actions/trigger/request.ts";
import { sourceTargets, withSourceOutcome } from "../actions/trigger/sources.ts";
import { GONE, OUTCOMES } from "../actions/wait/outcome.ts";
import { awaitOutcomes } from "../actions/wait/waiter.ts";
import { ClusterReader } from "../cluster/reader.ts";
import { spansNamespaces } from "../cluster/select.ts";
import { serverNow } from "../kubectl/clock.ts";
import { reportError, setExitCode } from "../kubectl/exit.ts";
import type { Target } from "../kubectl/selection.ts";
import type { Session } from "../kubectl/session.ts";
import { note, noteClauses, printLine } from "../output/print.ts";
import { heading, operatorOf } from "../render/status.ts";

type TriggerFlags = WriteFlags & { step?: string[]; wait?: boolean; withSource?: boolean; timeout: number };

export async function trigger(session: Session, args: string[], flags: TriggerFlags): Promise<void> {
  const reader = new ClusterReader(session, flags);
  const { targets, asked } = await selectToWrite(reader, args, flags, "triggered");
  const sources = flags.withSource && asked.length > 0 ? await sourceTargets(session, asked) : [];
  const ofSources = await reader.inspect(sources);
  ofSources.errors.forEach(reportError);
  const sourceViews = viewsByObject(ofSources.found);
  const others = [...viewsByObject(asked).values()].filter(([view]) => !sourceViews.has(identityOf(view)));
  const all = [...sources, ...targets];
  const namespaces = spansNamespaces(all);
  // If a source cannot be triggered, a success of its object would say nothing of the latest commit.
  const requests = await requestAll(session, [...sourceViews.values()], flags, namespaces);
  if (requests.length < sources.length) return;
  requests.push(...(await requestAll(session, others, flags, namespaces)));
  if (flags.wait && requests.length > 0) await awaitAnswers(reader, all, requests, flags);
}

async function requestAll(
  session: Session,
  objects: Views[],
  flags: TriggerFlags,
  namespaces: boolean,
): Promise<Request[]> {
  const client = await session.client();
  const requests = await writeEach(objects, async (views) => {
    const request = await requestReconcile(client, views, flags);
    const name = heading({ object: views[0].object }, namespaces);
    const annotations = [...new Set(views.map((each) => conventionOf(each).annotation))].join(", ");
    // With --wait, standard output has only the successes.
    if (flags.wait) note(`${name} triggered by ${annotations}`);
    else printLine(`${name} triggered by ${annotations}${dryRunSuffix(flags.dryRun)}`);
    return request;
  });
  noteClauses(requests.flatMap(({ views }) => views.flatMap((each) => caveatsOf(each, flags))));
  return requests;
}

async function awaitAnswers(
  reader: ClusterReader,
  targets: Target[],
  requests: Request[],
  flags: TriggerFlags,
): Promise<void> {
  const byObject = new Map(requests.map((request) => [identityOf(request.views[0]), request]));
  const unseen = new Set(requests);
  const namespaces = spansNamespaces(targets);
  const wanted = ({ type, name, namespace }: Target): boolean =>
    !name || byObject.has([type.group, type.plural, namespace, name].join("/"));
  const { unread } = await awaitOutcomes(reader, targets.filter(wanted), {
    timeoutMs: flags.timeout,
    namespaces,
    judgeFor(first) {
      const request = byObject.get(identityOf(first));
      if (!request) return undefined;
      unseen.delete(request);
      const view = request.views.find((each) => operatorOf(each) === operatorOf(first)) ?? first;
      const answer = new Acknowledgement(request, view);
      return (item) => withSourceOutcome(answer.judge(item, serverNow()), item);
    },
  });
  for (const { after } of unread ? [] : unseen) {
    note(`error: ${heading({ object: after }, namespaces)}: ${GONE.outcome}: ${GONE.why}`);
    setExitCode(OUTCOMES[GONE.outcome]);
  }
}
