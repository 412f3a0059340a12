import { RECORD_TYPE, recordName } from "../../lib/api/names.ts";
import { KubeError } from "../../lib/kube/errors.ts";
import { callOf, declarationOf } from "../../lib/plan/declaration.ts";
import { decodeTicket } from "../../lib/plan/ticket.ts";
import { answerBegin } from "../../sidecar/api/begin.ts";
import { answerFinish } from "../../sidecar/api/finish.ts";
import { Refusal } from "../../sidecar/api/refusal.ts";
import { advanceController } from "../../sidecar/controllers/advance.ts";
import { collectController } from "../../sidecar/controllers/collect.ts";
import { Evaluator } from "../../sidecar/controllers/evaluate.ts";
import { runWrite } from "../../sidecar/controllers/write.ts";
import { Database } from "../../sidecar/store/database.ts";
import { storeIn } from "../../sidecar/store/store.ts";
import { ObjectWriter } from "../../sidecar/watch/object-writer.ts";
import { Call, Unavailable } from "./call.ts";
import { copy } from "./cluster.ts";
import { KIND, list, nothing, partsOf, TYPE } from "./parts.ts";

const SUBJECT = { ...TYPE, namespace: "apps", name: "b" };
const KEY = recordName("model", SUBJECT);

/** The real calls, cache, work queue and controllers, over the model's cluster and clock. The model runs their loops. */
export class Sidecar {
  #world;
  #onAnnounce: () => void;
  #deps;
  #kind;
  #target;
  /** With the SQLite file it lost what it knew of its open runs. */
  forgetful = false;
  #objects: ObjectWriter;
  /** The call under way. Without one, requests are answered at once. */
  #call?: Call;
  #onWritten = nothing;
  id: string;
  /** How far each watch has come. */
  objectAt = 0;
  recordAt = 0;

  constructor(world, onAnnounce: () => void) {
    this.#world = world;
    this.#onAnnounce = onAnnounce;
    this.#kind = { ...KIND, rules: world.cluster.rules };
    this.#target = { kind: this.#kind, key: KEY, subject: SUBJECT, watched: true };
    this.restart("all");
  }

  /** `lost` is "nothing", "sqlite", or "all" of the data folder, which holds the replica's name too. */
  restart(lost: string): void {
    const world = this.#world;
    if (lost === "all") this.id = world.newId("replica");
    if (lost !== "nothing") this.close();
    if (lost !== "nothing") this.forgetful = lost === "sqlite";
    const store = storeIn(lost === "nothing" ? this.#deps.store.database : Database.inMemory());
    store.queue.on("announce", this.#onAnnounce);
    const hasStopped = (replica, uid) =>
      world.limits.lease && world.stopped.get(replica)?.includes(uid) === false;
    const deps = partsOf(world, { store, client: this.#api(), replica: this.id, hasStopped });
    this.#deps = { ...deps, controllers: [collectController(deps), advanceController(deps)] };
    this.#objects = new ObjectWriter(deps, this.#kind);

    const { objects, live, stored } = world.cluster;
    [this.objectAt, this.recordAt] = [objects.length - 1, stored.version];
    list(this.#objects, [live.object]);
    list(deps.records, [stored.record && stored.resource]);
  }

  openRuns(): string[] {
    return this.#deps.local.openRuns();
  }

  evaluateAttempts(): void {
    this.#deps.store.queue.evaluateAttempts();
  }

  close(): void {
    this.#deps?.store.database.close();
  }

  /** The operator opens the change stream. */
  connect(): void {
    this.#deps.local.startServing();
    if (this.#deps.store.queue.announcedAfter(0, 1).length > 0) this.#onAnnounce();
  }

  watchObjects(events: number): boolean {
    const { objects } = this.#world.cluster;
    const from = this.objectAt;
    while (this.objectAt < Math.min(from + events, objects.length - 1)) {
      const [before, { object }] = [objects[this.objectAt], objects[++this.objectAt]];
      if (object) this.#objects.put(object, false);
      else this.#objects.drop(before.object);
    }
    return this.objectAt > from;
  }

  watchRecords(events: number): boolean {
    const arrived = this.#world.cluster.records.slice(this.recordAt + 1, this.recordAt + 1 + events);
    for (const { record, resource } of arrived) this.#deps.records[record ? "put" : "drop"](resource);
    this.recordAt += arrived.length;
    return arrived.length > 0;
  }

  evaluate(): boolean {
    const [item] = this.#deps.store.queue.dueEvaluations(KIND.id, this.#world.now, 1);
    if (item) new Evaluator(this.#deps).evaluate(this.#kind, item);
    return item !== undefined;
  }

  async backgroundWrite(): Promise<boolean> {
    const due = this.#deps.store.queue.nextWrite([KIND.id], this.#world.now);
    if (!due || due.at > this.#world.now) return false;
    const [call, onWritten] = [this.#call, this.#onWritten];
    [this.#call, this.#onWritten] = [undefined, nothing];
    await runWrite(this.#deps, this.#kind, due, new AbortController().signal);
    [this.#call, this.#onWritten] = [call, onWritten];
    return true;
  }

  async *begin(metadata, request) {
    this.#onWritten = nothing;
    const call = callOf(request, declarationOf(request));
    return copy(yield* this.#serve(() => answerBegin(this.#deps, this.#target, metadata, call)));
  }

  /** Undefined stands for a 409. `onAccepted` runs at the very step at which the report takes effect. */
  async *finish({ attempt, ...report }, onAccepted: (reply) => void) {
    const { planner } = this.#deps;
    let decided = {};
    const finish = (...args) => {
      decided = planner.finish(...args);
      const { reply } = decided;
      this.#onWritten = () => onAccepted(reply);
      return decided;
    };
    const deps = { ...this.#deps, planner: { ...planner, finish } };
    const reply = yield* this.#serve(() => answerFinish(deps, this.#target, decodeTicket(attempt), report));
    if (!decided.write) onAccepted(reply);
    return reply;
  }

  async *#serve(answer) {
    this.#call = new Call();
    try {
      return yield* this.#call.run(answer);
    } catch (error) {
      throw error instanceof Refusal ? new Unavailable() : error;
    } finally {
      this.#call = undefined;
    }
  }

  /** Anything may happen before a request reaches the server, and again before its answer is back. */
  #api() {
    const world = this.#world;
    const { cluster } = world;
    const { id } = this;
    const write = async (sent, options?) => {
      const [call, onWritten] = [this.#call, this.#onWritten];
      const commit = () => {
        const written = cluster.writeRecord(sent, id, options);
        if (written) onWritten();
        return written;
      };
      await call?.wait().catch((error) => {
        if (world.lateWrites) world.inFlight.push(commit);
        throw error;
      });
      const written = commit();
      if (!written) throw new KubeError("conflict", { status: 409, reason: "Conflict" });
      await call?.wait();
      return written;
    };
    return {
      get: async (type) => {
        const call = this.#call;
        await call?.wait();
        const found =
          type === RECORD_TYPE ? cluster.stored.record && cluster.stored.resource : cluster.live.object;
        await call?.wait();
        return found;
      },
      create: (_, resource) => write(resource),
      replace: (_, resource) => write(resource),
      delete: (_, __, { preconditions }) => write({ metadata: preconditions }, { deleting: true }),
    };
  }
}
