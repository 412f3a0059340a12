import type { FinishReply } from "../../lib/api/protocol.ts";
import { withParts } from "../../lib/api/stamp.ts";
import type { Subject } from "../../lib/api/subject.ts";
import type { KubeObject } from "../../lib/json/object.ts";
import type { Finished } from "../../lib/plan/finish.ts";
import type { FinishReport } from "../../lib/plan/step-report.ts";
import type { Ticket } from "../../lib/plan/ticket.ts";
import { decodeSubject, orUnreadable } from "../../lib/record/codec.ts";
import { withoutSecrets } from "../../lib/record/purge.ts";
import { type CallDeps, type CallTarget, contended, MAX_ROUNDS } from "./call.ts";

/** Returns undefined if later work has replaced the attempt. */
export async function answerFinish(
  deps: CallDeps,
  target: CallTarget,
  ticket: Ticket,
  report: FinishReport,
): Promise<FinishReply | undefined> {
  const { client, records, local, planner } = deps;
  const { database, cache, notes, queue } = deps.store;
  const { kind, key } = target;
  const mayQuoteRedacted = report.message && kind.rules.view.redact.length > 0;
  const object = mayQuoteRedacted ? await client.get(kind.type, ticket.subject) : undefined;
  const finishFrom = (resource: KubeObject | undefined): Finished => {
    const localState = notes.get(key, "localState", ticket.subject.uid) ?? {};
    const record = resource && withoutSecrets(records.decoded(resource), local.for(kind));
    return planner.finish({ record, localState, ticket, report, object }, local.for(kind));
  };

  for (let round = 0; round < MAX_ROUNDS; round++) {
    // The cached record serves only if a write follows, as the compare-and-swap then proves that it was current.
    let resource = cache.record(key);
    let finished = round === 0 ? orUnreadable(() => finishFrom(resource)) : undefined;
    if (!finished?.write) {
      resource = await records.read(key);
      finished = finishFrom(resource);
    }
    if (await wasReplaced(deps, target, ticket.subject, resource)) return undefined;
    if (finished.write && !(await records.write(finished.write, resource))) continue;

    const { localState, reply } = finished;
    database.transaction(() => {
      notes.set(key, "localState", ticket.subject.uid, localState);
      // The operator's status write follows a success at once, and one evaluation then serves both.
      if (reply && report.outcome === "succeeded")
        queue.enqueueSoon(key, kind.id, local.for(kind).now, "if-needed");
      else queue.enqueue(key, kind.id, reply ? undefined : "if-needed");
    });
    const { placement } = kind;
    return reply?.stamp
      ? { ...reply, stamp: withParts(reply.stamp, placement.place === "field" ? placement.keeps : []) }
      : reply;
  }
  throw contended(target);
}

/** Whether another object has the name by now. The cache may lag either way, so any doubt costs a live read. */
async function wasReplaced(
  { client, store }: CallDeps,
  { kind, key }: CallTarget,
  subject: Subject,
  resource: KubeObject | undefined,
): Promise<boolean> {
  const recorded = resource && decodeSubject(resource).uid;
  const cached = store.cache.identity(key)?.uid;
  if ([recorded, cached].every((uid) => uid === undefined || uid === subject.uid)) return false;
  const live = await client.get(kind.type, subject);
  return (live?.metadata.uid ?? recorded ?? subject.uid) !== subject.uid;
}
