import { RECORD_TYPE, recordName } from "../../lib/api/names.ts";
import { KubeError } from "../../lib/kube/errors.ts";
import { callOf, declarationOf } from "../../lib/plan/declaration.ts";
import { decodeTicket } from "../../lib/plan/ticket.ts";
import { answerBegin } from "../../sidecar/api/begin.ts";
import { answerFinish } from "../../sidecar/api/finish.ts";
import { Evaluator } from "../../sidecar/controllers/evaluate.ts";
import { Database } from "../../sidecar/store/database.ts";
import { storeIn } from "../../sidecar/store/store.ts";
import { ObjectWriter } from "../../sidecar/watch/object-writer.ts";
import { Call } from "./call.ts";
import { KIND, list, partsOf, TYPE } from "./parts.ts";

const WORKERS = 8;

/** The one leader of a fleet: the real sidecar with its turns, and an operator with several workers. */
export class FleetPod {
  #fleet;
  #kind;
  #deps;
  #objects: ObjectWriter;
  /** How far the watches, and the operator's reading of the change stream, have come. */
  #watched = 0;
  #heard = 0;
  /** The objects that wait for a worker, those that wait for their backoff, and the passes under way. */
  queued = new Set<string>();
  backedOff = new Set<string>();
  passes = new Map();

  /** With an earlier pod's `disk`, only the containers have restarted. */
  constructor(fleet, { id, database } = { id: `pod-${fleet.pods++}`, database: Database.inMemory() }) {
    this.#fleet = fleet;
    this.disk = { id, database };
    this.#kind = { ...KIND, rules: fleet.rules };
    const store = storeIn(database);
    this.#deps = {
      ...partsOf(fleet, { store, client: this.#api(), replica: id, hasStopped: () => false }),
      controllers: [],
    };
    this.#objects = new ObjectWriter(this.#deps, this.#kind);
    list(this.#objects, fleet.objects.values());
    list(this.#deps.records, fleet.records.values());
    this.#watched = fleet.events.length;
    this.#deps.local.startServing();
    store.turns.listen(KIND.id);
    this.queued = new Set(fleet.objects.keys());
  }

  watch(count: number): boolean {
    const events = this.#fleet.events.slice(this.#watched, this.#watched + count);
    for (const event of events)
      (event.kind === TYPE.kind ? this.#objects : this.#deps.records).put(event, false);
    this.#watched += events.length;
    return events.length > 0;
  }

  /** One round of the sidecar's loop of evaluations. */
  evaluate(count: number): boolean {
    const { queue, turns } = this.#deps.store;
    const { now } = this.#fleet;
    const items = queue.dueEvaluations(KIND.id, now, count);
    for (const item of items) new Evaluator(this.#deps).evaluate(this.#kind, item);
    if (!turns.isCurrent(KIND.id) && queue.nextEvaluationAt(KIND.id) > now) turns.resume(KIND.id, now);
    turns.offer(this.#kind, now);
    const announced = queue.announcedAfter(this.#heard, 1000);
    for (const { line } of announced) this.queued.add(JSON.parse(line).name);
    this.#heard = announced.at(-1)?.position ?? this.#heard;
    return items.length + announced.length > 0;
  }

  /** Starts what passes it can, and takes the nth of them to its next wait. False when there is none. */
  async step(n: number): Promise<boolean> {
    for (const name of this.queued) {
      if (this.passes.size === WORKERS || this.passes.has(name)) continue;
      this.queued.delete(name);
      this.passes.set(name, this.#pass(name));
    }
    const [name, pass] = [...this.passes][n % this.passes.size] ?? [];
    if (pass && (await pass.next()).done) this.passes.delete(name);
    return pass !== undefined;
  }

  async *#pass(name: string) {
    const fleet = this.#fleet;
    const { metadata } = fleet.objects.get(name);
    const subject = { ...TYPE, namespace: metadata.namespace, name };
    const target = { kind: this.#kind, key: recordName("model", subject), subject, watched: true };
    const call = new Call();
    const deps = { ...this.#deps, client: this.#api(call) };
    this.#calls.set(target.key, call);
    const request = fleet.request();
    const plan = yield* call.run(() =>
      answerBegin(deps, target, metadata, callOf(request, declarationOf(request))),
    );
    if (plan.action === "stale") this.queued.add(name);
    if (!plan.attempt) return;
    fleet.notePlan(name, plan);
    const report = { outcome: "succeeded", done: [] };
    for (const { name: step } of plan.steps) {
      yield;
      const outcome = fleet.run(name, step);
      if (outcome !== "succeeded") {
        Object.assign(report, { outcome, step, waiting: outcome === "pending" });
        this.backedOff.add(name);
        break;
      }
      report.done.push(step);
    }
    fleet.noteReport(name, report);
    yield* call.run(() => answerFinish(deps, target, decodeTicket(plan.attempt), report));
  }

  /** By the name of the record that each is about. */
  #calls = new Map<string, Call>();

  /** Other passes may go on before a request reaches the server, and again before its answer is back. */
  #api(own?: Call) {
    const fleet = this.#fleet;
    const around = async (call, answer) => {
      await call.wait();
      const result = answer();
      await call.wait();
      return result;
    };
    const write = (_, resource) =>
      around(this.#calls.get(resource.metadata.name), () => {
        const written = fleet.writeRecord(resource);
        if (!written) throw new KubeError("conflict", { status: 409, reason: "Conflict" });
        return written;
      });
    return {
      get: (type, { name }) =>
        type === RECORD_TYPE
          ? around(this.#calls.get(name), () => fleet.records.get(name))
          : around(own, () => fleet.objects.get(name)),
      create: write,
      replace: write,
    };
  }
}
