// Finds the object that a call is about, takes its lock, and counts and logs the answer.
import type { BeginRequest, FinishReply, FinishRequest, Plan } from "../../lib/api/protocol.ts";
import { callOf } from "../../lib/plan/declaration.ts";
import { decodeTicket } from "../../lib/plan/ticket.ts";
import type { Engine } from "../engine.ts";
import { answerBegin } from "./begin.ts";
import { describe } from "./call.ts";
import { checkedDeclaration } from "./declaration.ts";
import { answerFinish } from "./finish.ts";
import { Refusal } from "./refusal.ts";
import { targetOf } from "./target.ts";
import { callerSchema, inCallerVersion } from "./versions.ts";

export async function postBegin(engine: Engine, request: BeginRequest): Promise<Plan> {
  const { apiVersion, metadata } = request.object;
  const { namespace, name = "" } = metadata;
  const target = await targetOf(engine, { ...request.object, namespace, name });
  const schema = await callerSchema(engine.context, target.kind, apiVersion);
  const declared = checkedDeclaration(request, schema, target.kind.resource, engine.context.problems);
  const call = callOf(request, declared);
  const plan = await engine.callLock.run(target.key, () => answerBegin(engine.calls, target, metadata, call));
  engine.context.metrics.plans.inc({ resource: target.kind.resource, action: plan.action });
  engine.context.log.debug({ ...target.subject, action: plan.action, reasons: plan.reasons }, "begin");
  return inCallerVersion(plan, apiVersion, schema);
}

export async function postFinish(
  engine: Engine,
  { attempt, ...report }: FinishRequest,
): Promise<FinishReply> {
  const ticket = decodeTicket(attempt);
  const target = await targetOf(engine, ticket.subject);
  const reply = await engine.callLock.run(target.key, () =>
    answerFinish(engine.calls, target, ticket, report),
  );
  engine.context.log.debug({ ...target.subject, outcome: report.outcome, superseded: !reply }, "finish");
  if (reply) return reply;
  throw new Refusal(
    "superseded",
    `later work on ${describe(target)} has replaced this attempt; requeue, and begin again`,
  );
}
