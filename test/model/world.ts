import assert from "node:assert";
import type { Planner } from "../../lib/plan/planner.ts";
import { Cloud } from "./cloud.ts";
import { Cluster, GRACE_MS, RULES } from "./cluster.ts";
import { bucketFor, Pod } from "./operator.ts";

/** No honest run needs a tenth of this to come to rest. */
const MAX_ROUNDS = 2_000;

/** The documented limits, each of which the world keeps to unless a test lifts it. */
export const LIMITS = {
  /** Work that another replica has overtaken ends within the grace period. */
  grace: true,
  /** A `due` resync that another replica has overtaken acts no more, or reports to a sidecar that remembers it. */
  due: true,
  /** No other replica is at work during a `delete`. */
  delete: true,
};

/** One object, two pods, a cloud and a clock. */
export class World {
  now = 1_800_000_000_000;
  /** Orders events, as many happen at one `now`. */
  steps = 0;
  cluster = new Cluster();
  planner: Planner;
  limits: typeof LIMITS;
  leader: Pod;
  /** Not started yet, or an old leader. */
  other: Pod;
  inputs = { release: "1" };
  slowCloud = false;
  /** How often a client tries a call. */
  tries = 2;
  /** Whether a write that timed out may still take effect. */
  lateWrites = false;
  operations = new Map();
  inFlight: (() => void)[] = [];
  requestedAt = new Map<string, number>();
  acknowledged = new Set<string>();
  /** The action and reasons of every plan with work. */
  plans: string[] = [];
  #clouds = new Map<string, Cloud>();
  #ids = 0;
  #demotedAt = 0;

  constructor(planner, limits = LIMITS) {
    this.planner = planner;
    this.limits = limits;
    this.cluster.create();
    this.leader = new Pod(this);
    this.other = new Pod(this);
  }

  newId(prefix: string): string {
    return `${prefix}-${++this.#ids}`;
  }

  cloudOf(uid: string): Cloud {
    if (!this.#clouds.has(uid)) this.#clouds.set(uid, new Cloud());
    return this.#clouds.get(uid);
  }

  /** The leader does not learn that it has been replaced. */
  async failOver(): Promise<void> {
    [this.leader, this.other] = [this.other, this.leader];
    this.#demotedAt = this.now;
    await this.leader.start();
  }

  async wait(ms: number): Promise<void> {
    this.land();
    this.now += ms;
    for (const pod of [this.leader, this.other]) {
      // A request to the API server times out long before the grace period does.
      if (ms > 15_000) await pod.interrupt("call");
      if (this.limits.grace && this.now >= pod.run?.overtakenAt + GRACE_MS) await pod.abandon();
    }
    if (this.limits.grace && this.now >= this.#demotedAt + GRACE_MS) await this.other.kill();
  }

  /** It has no effect unless its id reaches the sidecar: a crash before that is a documented limit. */
  startOperation(run, complete: () => void): string {
    const id = this.newId("operation");
    run.operation = { state: "unreported", startedAt: run.plannedAt, complete };
    this.operations.set(id, run.operation);
    return id;
  }

  completeOperation(state = "done"): boolean {
    const operation = [...this.operations.values()].find(({ state }) => state === "running");
    if (!operation) return false;
    operation.state = state;
    this.steps++;
    if (state === "done") operation.complete();
    return true;
  }

  /** The API server gets to the writes whose callers have given up. */
  land(): boolean {
    const writes = this.inFlight.splice(0);
    for (const write of writes) write();
    return writes.length > 0;
  }

  notePlan({ plan, cloud, plannedAt, object }): void {
    this.plans.push(`${plan.action} ${plan.reasons}`);
    if (object.metadata.uid === this.cluster.live.object?.metadata.uid) cloud.checkPlan(plan, plannedAt);
  }

  async noteDeleting(pod: Pod): Promise<void> {
    if (!this.limits.delete) return;
    const rival = pod === this.leader ? this.other : this.leader;
    if (rival.run) await rival.abandon();
    this.land();
  }

  removeFinalizer(uid: string): void {
    if (this.cluster.live.object?.metadata.uid !== uid) return;
    assert.deepEqual([...this.cloudOf(uid).buckets.keys()], [], "leak: a bucket outlives its object");
    this.cluster.remove();
  }

  /** Runs after every step. */
  async check(): Promise<void> {
    const { live, stored, records } = this.cluster;
    for (const pod of [this.leader, this.other]) {
      const { run } = pod;
      const rivals = run
        ? records.slice(run.recordsSeen).filter(({ writer }) => writer !== pod.sidecar.id)
        : [];
      if (rivals.length === 0) continue;
      run.overtakenAt ??= this.now;
      if (this.limits.due && run.plan?.reasons.join() === "due") await pod.overtakeResync();
    }
    const uid = live.object?.metadata.uid;
    if (uid && !live.observed.deleting) {
      this.cloudOf(uid).checkRecord(stored.record?.subject.uid === uid ? stored.record : undefined);
    }
  }

  /** Lets everything that can move do so, in turn, until nothing can. */
  async rest(): Promise<void> {
    const moves = [this.leader, this.other].flatMap((pod) => [
      () => pod.sidecar.watchObjects(1),
      () => pod.sidecar.watchRecords(1),
      () => pod.sidecar.evaluate(),
      () => pod.sidecar.backgroundWrite(),
      () => pod.watch(1),
    ]);
    // Two live leaders may trade the object for as long as both live, so only one runs.
    moves.push(
      () => this.leader.step(),
      () => this.completeOperation(),
      () => this.land(),
    );
    for (let round = 0, moved = true; moved; round++) {
      assert(round < MAX_ROUNDS, "noise: the system never comes to rest");
      moved = false;
      for (const move of moves) {
        if (!(await move())) continue;
        moved = true;
        await this.check();
      }
    }
  }

  /** The faults are over. Everything must converge without the help of a periodic resync, and then stay quiet. */
  async settle(): Promise<void> {
    await this.other.kill();
    await this.rest();
    for (let period = 0; period < 2; period++) {
      await this.wait(GRACE_MS);
      await this.rest();
    }
    this.#checkConverged();
    if (!this.cluster.live.object) return;

    this.slowCloud = false;
    const [writes, plans] = [this.cluster.records.length, this.plans.length];
    this.cloudOf(this.cluster.live.object.metadata.uid).buckets.clear();
    for (let quarter = 0; quarter < 8; quarter++) {
      await this.wait(RULES.resyncAfterMs / 4);
      await this.rest();
    }
    this.#checkConverged();
    assert.equal(this.cluster.records.length, writes, "noise: an idle object's record was written");
    const idle = this.plans.slice(plans);
    assert(
      idle.length <= 2 && idle.every((plan) => plan === "resync due"),
      `noise: an idle object got ${idle}`,
    );
  }

  #checkConverged(): void {
    const { object, observed } = this.cluster.live;
    const { record } = this.cluster.stored;
    assert(object || !record, "leak: a record outlives its object");
    if (!object) return;
    assert(!observed.deleting, "diverged: the deletion never ends");
    const { buckets, access } = this.cloudOf(object.metadata.uid);
    assert.deepStrictEqual(
      { buckets: [...buckets], access },
      { buckets: [[object.spec.name, bucketFor(object, this.inputs)]], access: object.spec.users },
      "diverged: the cloud differs from the spec",
    );
    const { hash, generation } = record?.applied?.snapshot ?? {};
    assert.deepStrictEqual(
      [hash, generation, record?.attempts, observed.trigger && record?.trigger],
      [observed.snapshot.hash, observed.snapshot.generation, [], observed.trigger],
      "diverged: the record does not say that the object is applied",
    );
  }
}
