import pLimit from "p-limit";
import type { ResourceType } from "../../lib/kube/resource.ts";
import { operatorId } from "../../lib/status/facts.ts";
import { capitalised } from "../../lib/status/words.ts";
import { concernsOneRead } from "../cluster/operators.ts";
import { ClusterReader, type Inspected } from "../cluster/reader.ts";
import { isUnasked, selectTargets, spansNamespaces } from "../cluster/select.ts";
import { ClusterWatch } from "../cluster/watch.ts";
import { serverNow } from "../kubectl/clock.ts";
import type { InspectFlags } from "../kubectl/common-flags.ts";
import { reportError, setExitCode, UsageError } from "../kubectl/exit.ts";
import type { Target } from "../kubectl/selection.ts";
import type { Session } from "../kubectl/session.ts";
import { note, print } from "../output/print.ts";
import { printable } from "../output/printable.ts";
import { heading } from "../output/status.ts";
import { GONE, OUTCOMES } from "../wait/outcome.ts";
import { awaitOutcomes } from "../wait/waiter.ts";
import { Acknowledgement } from "./acknowledgement.ts";
import { caveatsOf, conventionOf, type DryRun, Refused, type Request, requestReconcile } from "./request.ts";
import { sourceTargets, withSourceOutcome } from "./sources.ts";

export type TriggerFlags = InspectFlags & {
  all?: boolean;
  force?: boolean;
  step?: string[];
  dryRun?: DryRun;
  wait?: boolean;
  withSource?: boolean;
  timeout: number;
};

type Views = [Inspected, ...Inspected[]];

// Each write wakes the operator, so a whole fleet is not sent at once.
const CONCURRENT_WRITES = 4;

export async function trigger(session: Session, args: string[], flags: TriggerFlags): Promise<void> {
  if (flags.dryRun && flags.wait)
    throw new UsageError("--dry-run requests nothing, so there is nothing to --wait for");
  const broad = flags.all || flags.selector;
  const unnamed = new UsageError("name an object as TYPE/NAME, or select several with -l or --all");
  if (args.length === 0 && !flags.filename && !broad) throw unnamed;
  const reader = new ClusterReader(session, flags);
  const targets = await selectTargets(reader, args, flags);
  if (!broad && targets.some(({ name }) => !name)) throw unnamed;

  const { found, errors } = await reader.inspect(targets);
  errors.forEach(reportError);
  const asked = found.filter((item) => !isUnasked(item, args, flags));
  if (asked.length === 0 && errors.length === 0) throw new Error("no object matches, so none was triggered");

  const sources = flags.withSource && asked.length > 0 ? await sourceTargets(session, asked) : [];
  const ofSources = await reader.inspect(sources);
  ofSources.errors.forEach(reportError);
  const sourceViews = viewsByObject(ofSources.found);
  const views = [...viewsByObject(asked)].filter(([identity]) => !sourceViews.has(identity));
  const all = [...sources, ...targets];
  const namespaces = spansNamespaces(all);
  // If a source cannot be triggered, a success of its object would say nothing of the latest commit.
  const requests = await requestAll(session, [...sourceViews.values()], flags, namespaces);
  if (requests.length < sources.length) return;
  requests.push(
    ...(await requestAll(
      session,
      views.map(([, each]) => each),
      flags,
      namespaces,
    )),
  );
  if (flags.wait && requests.length > 0) await awaitAnswers(new ClusterWatch(reader), all, requests, flags);
}

function viewsByObject(items: Inspected[]): Map<string, Views> {
  const objects = new Map<string, Views>();
  for (const item of items) objects.set(identityOf(item), [item, ...(objects.get(identityOf(item)) ?? [])]);
  return objects;
}

async function requestAll(
  session: Session,
  objects: Views[],
  flags: TriggerFlags,
  namespaces: boolean,
): Promise<Request[]> {
  const client = await session.client();
  const notes = new Set<string>();
  const requests = await pLimit(CONCURRENT_WRITES).map(objects, async (views) => {
    const [view] = views;
    try {
      const request = await requestReconcile(client, view.type as ResourceType, views, flags);
      const name = heading({ object: view.object }, namespaces);
      const annotations = [...new Set(views.map((each) => conventionOf(each).annotation))].join(", ");
      const dry = flags.dryRun ? ` (${flags.dryRun === "server" ? "server " : ""}dry run)` : "";
      // With --wait, standard output has only the successes.
      if (flags.wait) note(`${name} triggered by ${annotations}`);
      else print([printable(`${name} triggered by ${annotations}${dry}`)]);
      for (const caveat of views.flatMap((each) => caveatsOf(each, flags))) notes.add(caveat);
      return request;
    } catch (error) {
      if (!(error instanceof Refused) && !concernsOneRead(error)) throw error;
      reportError(error);
      return undefined;
    }
  });
  for (const caveat of notes) note(`${capitalised(caveat)}.`);
  return requests.filter((request) => request !== undefined);
}

async function awaitAnswers(
  cluster: ClusterWatch,
  targets: Target[],
  requests: Request[],
  flags: TriggerFlags,
): Promise<void> {
  const byObject = new Map(requests.map((request) => [identityOf(request.views[0] as Inspected), request]));
  const unseen = new Set(requests);
  const namespaces = spansNamespaces(targets);
  const wanted = ({ type, name, namespace }: Target): boolean =>
    !name || byObject.has([type.group, type.plural, namespace, name].join("/"));
  const { unread } = await awaitOutcomes(cluster, targets.filter(wanted), {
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

function identityOf({ type, object: { metadata } }: Inspected): string {
  return [type?.group, type?.plural, metadata.namespace, metadata.name].join("/");
}

function operatorOf({ tracker }: Inspected): string | undefined {
  return tracker && operatorId(tracker.operator);
}
