import type { FinishReply, FinishRequest } from "../../lib/api/protocol.ts";
import type { Subject } from "../../lib/api/subject.ts";
import type { KubeObject } from "../../lib/diff/object.ts";
import { type Finished, finish } from "../../lib/plan/finish.ts";
import { decodeTicket } from "../../lib/plan/ticket.ts";
import { decodeRecord, decodeSubject, orUnreadable } from "../../lib/record/codec.ts";
import type { Engine } from "../engine.ts";
import { Refusal } from "./refusal.ts";
import { type CallTarget, contended, describe, MAX_ROUNDS, targetOf } from "./target.ts";

export async function answerFinish(
  engine: Engine,
  { attempt, ...report }: FinishRequest,
): Promise<FinishReply> {
  const ticket = decodeTicket(attempt);
  const target = await targetOf(engine, ticket.subject);
  const { kind, key } = target;
  const { cache, notes, queue } = engine.store;
  const mayQuoteRedacted = report.message && kind.rules.view.redact.length > 0;
  const object = mayQuoteRedacted ? await engine.context.client.get(kind.type, ticket.subject) : undefined;
  const finishFrom = (resource: KubeObject | undefined): Finished => {
    const localState = notes.get(key, "localState", ticket.subject.uid) ?? {};
    return finish(
      { record: resource && decodeRecord(resource), localState, ticket, report, object },
      engine.replica(kind),
    );
  };

  const reply = await engine.inTurn(key, async () => {
    for (let round = 0; round < MAX_ROUNDS; round++) {
      // As in `beginLive`, a write proves the cache's record current, and nothing else does.
      let resource = cache.record(key);
      let finished = round === 0 ? orUnreadable(() => finishFrom(resource)) : undefined;
      if (!finished?.write) {
        resource = await engine.records.read(key);
        finished = finishFrom(resource);
      }
      if (await wasReplaced(target, ticket.subject, resource)) return undefined;
      if (finished.write && !(await engine.records.write(finished.write, resource))) continue;
      const { localState, reply } = finished;
      engine.store.database.transaction(() => {
        notes.set(key, "localState", ticket.subject.uid, localState);
        queue.enqueue(key, kind.id, !reply || report.outcome === "succeeded" ? "if-needed" : undefined);
      });
      return reply;
    }
    throw contended(target);
  });
  engine.context.log.debug({ ...target.subject, outcome: report.outcome, superseded: !reply }, "finish");
  if (reply) return reply;
  throw new Refusal(
    "superseded",
    `later work on ${describe(target)} has replaced this attempt; requeue, and begin again`,
  );
}

/** Whether another object has the name by now. The cache may lag either way, so a doubt costs a live read. */
async function wasReplaced(
  { engine, kind, key }: CallTarget,
  subject: Subject,
  resource: KubeObject | undefined,
): Promise<boolean> {
  const recorded = resource && decodeSubject(resource).uid;
  const cached = engine.store.cache.object(key)?.observed.subject.uid;
  if ([recorded, cached].every((uid) => uid === undefined || uid === subject.uid)) return false;
  const live = await engine.context.client.get(kind.type, subject);
  return (live?.metadata.uid ?? recorded ?? subject.uid) !== subject.uid;
}
