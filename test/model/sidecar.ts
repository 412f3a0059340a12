import { decideAnnouncement, knownAfter } from "../../lib/plan/announce.ts";
import { advance } from "../../lib/plan/background.ts";
import { begin, decisionInputOf, planOf, STALE_PLAN } from "../../lib/plan/begin.ts";
import { decide } from "../../lib/plan/decide.ts";
import { finish } from "../../lib/plan/finish.ts";
import { nextWorkAt } from "../../lib/plan/schedule.ts";
import { isStale, skipsGeneration } from "../../lib/plan/stale.ts";
import { decodeTicket } from "../../lib/plan/ticket.ts";
import { copy, GRACE_MS, RULES, type Stored } from "./cluster.ts";

/** The decisions under test. A test removes a rule by wrapping one of them. */
export const REAL = { begin, finish, advance, decide, decideAnnouncement, knownAfter, isStale };

export class Unavailable extends Error {}

/**
 * The reads and writes that sidecar/ puts around those decisions, in the same order. A call is a generator
 * that yields wherever the real one waits, so that anything may happen there, a crash included.
 */
export class Sidecar {
  #world;
  #machine: typeof REAL;
  #onAnnounce: () => void;
  id: string;
  /** How far each watch has come. */
  objectAt = 0;
  recordAt = 0;
  #record: Stored = { version: 0 };
  #localState = { uid: "", value: {} };
  #item;
  #writing = false;
  #servingSince = Infinity;

  constructor(world, onAnnounce: () => void) {
    this.#world = world;
    this.#machine = world.machine;
    this.#onAnnounce = onAnnounce;
    this.restart("all");
  }

  /** `lost` is "nothing", "sqlite", or "all" of the data folder, which holds the replica's name too. */
  restart(lost: string): void {
    const { cluster } = this.#world;
    if (lost === "all") this.id = this.#world.newId("replica");
    if (lost !== "nothing") {
      this.#localState = { uid: "", value: {} };
      this.#item = { need: null, reannounce: null, announced: null };
      this.#servingSince = Infinity;
    }
    this.objectAt = cluster.objects.length - 1;
    this.recordAt = cluster.stored.version;
    this.#record = cluster.stored;
    this.#enqueue();
  }

  /** The operator opens the change stream. */
  connect(): void {
    this.#servingSince = Math.min(this.#servingSince, this.#world.now);
    this.#enqueue();
    if (this.#item.announced !== null) this.#onAnnounce();
  }

  get #observed() {
    return this.#world.cluster.objects[this.objectAt].observed;
  }

  watchObjects(events: number): boolean {
    const from = this.objectAt;
    this.objectAt = Math.min(from + events, this.#world.cluster.objects.length - 1);
    if (this.objectAt > from) this.#enqueue();
    return this.objectAt > from;
  }

  watchRecords(events: number): boolean {
    const arrived = this.#world.cluster.records.slice(this.recordAt + 1, this.recordAt + 1 + events);
    for (const stored of arrived) this.#put(stored);
    this.recordAt += arrived.length;
    return arrived.length > 0;
  }

  evaluate(): boolean {
    if (!(this.#item.evaluateAt <= this.#world.now)) return false;
    const observed = this.#observed;
    if (!observed) {
      this.#item = { need: null, reannounce: null, announced: null };
      return true;
    }
    const [decisionInput, replica] = this.#decisionInput();
    const { announce, need = null } = this.#machine.decideAnnouncement(decisionInput, this.#item, replica);
    const evaluateAt = nextWorkAt(decisionInput.record, decisionInput.localState, replica);
    this.#item = { need, reannounce: null, announced: 1, evaluateAt };
    if (announce) this.#onAnnounce();
    return true;
  }

  /** The Lease is left out: both replicas may believe that they hold it. */
  backgroundWrite(): boolean {
    const { cluster } = this.#world;
    const [base, observed] = [this.#record, this.#observed];
    if (!base.record) return false;
    const isOwn = base.record.subject.uid === observed?.subject.uid;
    const write = isOwn ? this.#machine.advance(base.record, observed) : undefined;
    const isGone = !observed && !cluster.live.object;
    if (!write && !isGone) return false;
    if (!cluster.writeRecord(write, base, this.id)) return false;
    this.#put(cluster.stored);
    return true;
  }

  *begin(caller, inputs) {
    const { cluster } = this.#world;
    let writes = false;
    if (this.#observed && !this.#machine.isStale(caller, this.#observed)) {
      const [decisionInput, replica] = this.#decisionInput(inputs);
      const need = this.#machine.decide(decisionInput, replica);
      if (need.action === "none" && !skipsGeneration(decisionInput.record, this.#observed)) {
        return this.#tell(planOf(need, decisionInput, replica), this.#observed);
      }
      writes = !need.open && !["none", "delete"].includes(need.action) && need.reasons.join() !== "due";
    }
    for (let round = 0; round < 5; round++) {
      const cached = writes && round === 0;
      const base = cached ? this.#record : yield* this.#read();
      yield;
      const { observed } = cluster.live;
      yield;
      if (!observed || this.#machine.isStale(caller, observed)) return STALE_PLAN;
      const { uid } = observed.subject;
      const input = {
        record: base.record,
        localState: this.#localStateOf(uid),
        observed,
        inputs,
        origin: "created",
      };
      const { plan, write, localState } = this.#machine.begin(
        { ...input, newId: this.#world.newId("attempt") },
        this.#replica(),
      );
      if (write ? !(yield* this.#write(write, base)) : cached) continue;
      this.#localState = { uid, value: copy(localState) };
      return this.#tell(plan, observed);
    }
    throw new Unavailable();
  }

  /** Undefined stands for a 409. `onAccepted` runs at the very step at which the report takes effect. */
  *finish({ attempt, ...report }, onAccepted: (reply) => void) {
    const ticket = decodeTicket(attempt);
    const { uid } = ticket.subject;
    const decide = ({ record }: Stored) =>
      this.#machine.finish({ record, localState: this.#localStateOf(uid), ticket, report }, this.#replica());
    for (let round = 0; round < 5; round++) {
      let base = this.#record;
      let finished = round === 0 ? decide(base) : undefined;
      if (!finished?.write) {
        base = yield* this.#read();
        finished = decide(base);
      }
      const recorded = base.record?.subject.uid;
      if ([recorded, this.#observed?.subject.uid].some((other) => other && other !== uid)) {
        yield;
        if ((this.#world.cluster.live.observed?.subject.uid ?? recorded ?? uid) !== uid) return undefined;
      }
      const { write, localState, reply } = finished;
      if (write && !(yield* this.#write(write, base, () => onAccepted(reply)))) continue;
      if (!write) onAccepted(reply);
      this.#localState = { uid, value: copy(localState) };
      this.#enqueue(!reply || report.outcome === "succeeded" ? "if-needed" : undefined);
      return reply;
    }
    throw new Unavailable();
  }

  #tell(plan, observed) {
    this.#item.need = this.#machine.knownAfter(plan, observed) ?? this.#item.need;
    if (plan.attempt) this.#enqueue();
    return copy(plan);
  }

  *#read() {
    yield;
    const { stored } = this.#world.cluster;
    yield;
    this.#put(stored);
    return stored;
  }

  *#write(record, base: Stored, onWritten = () => {}) {
    const { cluster } = this.#world;
    const { id } = this;
    const commit = (): boolean => {
      const written = cluster.writeRecord(record, base, id);
      if (written) onWritten();
      return written;
    };
    let stored: Stored | undefined;
    this.#writing = true;
    try {
      yield;
      if (!commit()) return false;
      stored = cluster.stored;
      yield;
    } catch (error) {
      if (!stored && this.#world.lateWrites) this.#world.inFlight.push(commit);
      this.#enqueue();
      throw error;
    } finally {
      this.#writing = false;
    }
    if (stored.version > this.#record.version) this.#record = stored;
    return true;
  }

  #put(stored: Stored): void {
    if (stored.version <= this.#record.version) return;
    this.#record = stored;
    if (stored.record && stored.writer !== this.id) this.#enqueue("always");
    else if (!this.#writing) this.#enqueue();
  }

  #enqueue(reannounce?: string): void {
    this.#item.evaluateAt = 0;
    if (this.#item.reannounce !== "always") this.#item.reannounce = reannounce ?? this.#item.reannounce;
  }

  #localStateOf(uid: string) {
    return this.#localState.uid === uid ? this.#localState.value : {};
  }

  #decisionInput(inputs?) {
    const [observed, replica] = [this.#observed, this.#replica()];
    const localState = this.#localStateOf(observed.subject.uid);
    return [
      decisionInputOf(
        { record: this.#record.record, localState, observed, inputs, origin: "created" },
        replica,
      ),
      replica,
    ];
  }

  #replica() {
    const { id } = this;
    return {
      operator: "model",
      id,
      now: this.#world.now,
      rules: RULES,
      graceMs: GRACE_MS,
      servingSince: this.#servingSince,
    };
  }
}
