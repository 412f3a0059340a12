import { decodeRecord, decodeSubject, orUnreadable } from "../../lib/record/codec.ts";
import { type Finished, finish } from "../../lib/plan/finish.ts";
import type { FinishReply, FinishRequest } from "../../lib/api/protocol.ts";
import type { Subject } from "../../lib/record/record.ts";
import { decodeTicket } from "../../lib/plan/ticket.ts";
import type { KubeObject } from "../../lib/diff/object.ts";
import type { Engine } from "../engine.ts";
import { Refusal } from "./refusal.ts";
import { contended, describe, MAX_ROUNDS, type Target, targetOf } from "./target.ts";

export async function answerFinish(
  engine: Engine,
  { attempt, ...report }: FinishRequest,
): Promise<FinishReply> {
  const ticket = decodeTicket(attempt);
  const target = await targetOf(engine, ticket.subject);
  const { kind, key } = target;
  const { mirror, notes, agenda } = engine.store;
  const mayQuoteRedacted = report.message && kind.rules.view.redact.length > 0;
  const object = mayQuoteRedacted ? await engine.context.client.get(kind.type, ticket.subject) : undefined;
  const decide = (resource: KubeObject | undefined): Finished => {
    const memo = notes.get(key, "memo", ticket.subject.uid) ?? {};
    return finish(
      { record: resource && decodeRecord(resource), memo, ticket, report, object },
      engine.replica(kind),
    );
  };

  const reply = await engine.inTurn(key, async () => {
    for (let round = 0; round < MAX_ROUNDS; round++) {
      // As in `beginLive`, a write proves the mirror's record current, and nothing else does.
      let resource = mirror.record(key);
      let finished = round === 0 ? orUnreadable(() => decide(resource)) : undefined;
      if (!finished?.write) {
        resource = await engine.records.read(key);
        finished = decide(resource);
      }
      if (await wasReplaced(target, ticket.subject, resource)) return undefined;
      if (finished.write && !(await engine.records.write(finished.write, resource))) continue;
      const { memo, reply } = finished;
      engine.store.database.transaction(() => {
        notes.set(key, "memo", ticket.subject.uid, memo);
        agenda.requestReview(
          key,
          kind.id,
          !reply || report.outcome === "succeeded" ? "if-needed" : undefined,
        );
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

/** Whether another object has the name by now. The mirror may lag either way, so a doubt costs a live read. */
async function wasReplaced(
  { engine, kind, key }: Target,
  subject: Subject,
  resource: KubeObject | undefined,
): Promise<boolean> {
  const recorded = resource && decodeSubject(resource).uid;
  const mirrored = engine.store.mirror.object(key)?.observed.subject.uid;
  if ([recorded, mirrored].every((uid) => uid === undefined || uid === subject.uid)) return false;
  const live = await engine.context.client.get(kind.type, subject);
  return (live?.metadata.uid ?? recorded ?? subject.uid) !== subject.uid;
}
