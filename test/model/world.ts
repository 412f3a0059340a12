import assert from "node:assert";
import {
  APPROVAL_ANNOTATION,
  PAUSED_ANNOTATION,
  TRIGGER_ANNOTATION,
  triggerToken,
  WINDOW_ANNOTATION,
} from "../../lib/api/annotations.ts";
import { approvalValue } from "../../lib/api/approval.ts";
import type { Planner } from "../../lib/plan/planner.ts";
import { observedFor } from "../../lib/record/observe.ts";
import { accessFor, bucketFor, Cloud } from "./cloud.ts";
import { Cluster, GRACE_MS, RULES, STEP_RULES } from "./cluster.ts";
import { Pod } from "./operator.ts";

/** No honest run needs a tenth of this to come to rest. */
const MAX_ROUNDS = 2_000;

/** The documented limits, each of which the world keeps to unless a test lifts it. */
export const LIMITS = {
  /** Work that another replica has overtaken ends within the grace period. */
  grace: true,
  /** A `due` resync that another replica has overtaken acts no more, or reports to a sidecar that remembers it. */
  due: true,
  /** No other replica is at work during a `delete`, unless the operator has steps and so waits for it. */
  delete: true,
  /** A replica that works on a step that never resyncs, after another has taken over, reports that. */
  lateRun: true,
  /** A replica that stops cleanly can write the Lease. */
  lease: true,
};

/** One object, two pods, a cloud and a clock. */
export class World {
  now = 1_800_000_000_000;
  /** Orders events, as many happen at one `now`. */
  steps = 0;
  cluster: Cluster;
  /** Whether the operator declares steps, or leaves it to the groups in the rules. */
  withSteps: boolean;
  /** Of the step `access`. */
  version?: string;
  /** How the operator's present release declares `access`: `dropsAccess`, `addsPath` and `hasCheck`. */
  release = {};
  hasDroppedAccess = false;
  /** The next read of the input of `access` fails. */
  failsToRead = false;
  /** What the Lease says: each replica that stopped cleanly, with its open runs. */
  stopped = new Map<string, string[]>();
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
  /** A periodic resync that dies with its pod, or its disk, waits for the next slot. */
  hasCutResync = false;
  hasLostDisk = false;
  operations = new Map();
  inFlight: (() => void)[] = [];
  requestedAt = new Map<string, number>();
  acknowledged = new Set<string>();
  /** The action and reasons of every plan with work. */
  plans: string[] = [];
  holds = new Set<string>();
  #clouds = new Map<string, Cloud>();
  #ids = 0;
  #demotedAt = 0;

  constructor(planner, limits = LIMITS, withSteps = false) {
    this.withSteps = withSteps;
    this.cluster = new Cluster(withSteps ? STEP_RULES : RULES);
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

  /** The live object's. */
  get cloud(): Cloud {
    return this.cloudOf(this.cluster.live.object?.metadata.uid);
  }

  /** A release of the operator. Its pods look at the object again. */
  deploy(change): void {
    this.release = { ...this.release, ...change };
    this.hasDroppedAccess ||= this.release.dropsAccess === true;
    // Without its step, an edit of the users is one that no step names. So is one of the region.
    if (change.dropsAccess) this.cloud.reasons.give("storage", this.steps);
    this.leader.queued = this.other.queued = true;
  }

  /** A person lets whatever is held run. */
  approve(): void {
    const { object } = this.cluster.live;
    if (!object) return;
    this.cloud.reasons.give("access", this.steps, this.cluster.objects.length);
    this.cluster.annotate(APPROVAL_ANNOTATION, approvalValue(object, { by: "ann", at: this.newId("time") }));
  }

  /** As a revert of the object's manifest does. Only a step that allows a resync may run for it. */
  putBackToken(n: number): void {
    const tokens = [...this.acknowledged];
    if (tokens.length === 0) return;
    this.cloud.reasons.give("storage", this.steps, this.cluster.objects.length);
    this.cluster.annotate(TRIGGER_ANNOTATION, tokens[n % tokens.length]);
  }

  trigger(steps: string[] = []): void {
    const token = triggerToken(this.newId("token"), steps);
    this.requestedAt.set(token, this.steps);
    // A name that is no step's asks for all that allow a resync.
    for (const name of [steps[0] ?? "storage", ...(this.hasDroppedAccess ? ["storage"] : [])])
      this.cloud.reasons.give(name, this.steps, this.cluster.objects.length);
    this.cluster.annotate(TRIGGER_ANNOTATION, token);
  }

  /** The operator exits, and then its sidecar, which says so. */
  async replaceCleanly(pod: Pod): Promise<void> {
    if (!pod.alive) return;
    await pod.kill();
    if (!pod.sidecar.forgetful) this.stopped.set(pod.sidecar.id, pod.sidecar.openRuns());
    await pod.restartSidecar("all");
    for (const { sidecar } of [this.leader, this.other]) sidecar.evaluateAttempts();
    await pod.start();
  }

  noteKilled({ sidecar }: Pod): void {
    const isClean = this.stopped.get(sidecar.id)?.length === 0;
    if (!isClean) this.cloud.reasons.allowOneMore();
  }

  /** The leader does not learn that it has been replaced. */
  async failOver(): Promise<void> {
    [this.leader, this.other] = [this.other, this.leader];
    this.#demotedAt = this.now;
    this.cloud.reasons.rivals = true;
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

  notePlan(run): void {
    const { plan, cloud, plannedAt, object } = run;
    if (this.other.alive) cloud.reasons.rivals = true;
    cloud.reasons.checkPlan(run);
    this.plans.push(`${plan.action} ${plan.reasons}`);
    for (const { why } of plan.held ?? []) this.holds.add(why);
    if (plan.steps?.some(({ check }) => check)) this.holds.add("check");
    if (object.metadata.uid === this.cluster.live.object?.metadata.uid) cloud.checkPlan(run, plannedAt);
  }

  async noteDeleting(pod: Pod): Promise<void> {
    if (!this.limits.delete) return;
    const rival = pod === this.leader ? this.other : this.leader;
    // No record has an attempt that is not written ahead, or whose write is still on its way.
    const isRecorded = this.withSteps && rival.run?.plan && rival.run.plan.reasons.join() !== "due";
    if (rival.run && !isRecorded) await rival.abandon();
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
    if (uid) this.cloud.reasons.observe(live.object, this);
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
      if (this.leader.waitsForRival) {
        await this.wait(GRACE_MS);
        this.leader.waitsForRival = false;
      }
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
    if (this.cluster.live.observed?.paused) this.cluster.annotate(PAUSED_ANNOTATION, "false");
    this.cluster.annotate(WINDOW_ANNOTATION);
    if (this.release.dropsAccess) this.deploy({ dropsAccess: false });
    await this.rest();
    if (this.cluster.stored.record?.attempts.at(-1)?.terminal) this.trigger();
    if (this.limits.lateRun && this.cloud.unreportedLateRuns.size > 0) this.trigger(["access"]);
    for (let period = 0; period < 3; period++) {
      await this.rest();
      if (this.cluster.stored.record?.editHeld) {
        this.holds.add("doubt");
        if (this.release.hasCheck || this.steps % 2 === 0) this.approve();
        else this.deploy({ hasCheck: true });
        await this.rest();
      }
      await this.wait(GRACE_MS);
    }
    await this.rest();
    if (this.withSteps && this.hasCutResync && (this.hasLostDisk || this.#demotedAt > 0)) {
      await this.wait(RULES.resyncAfterMs * 1.5);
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
      {
        buckets: [[object.spec.name, bucketFor(object, this.inputs)]],
        access: accessFor(object, this.version),
      },
      "diverged: the cloud differs from the spec",
    );
    const { hash, generation } = record?.applied?.snapshot ?? {};
    assert.deepStrictEqual(
      [hash, generation, record?.attempts, observed.trigger && record?.trigger],
      [observedFor(record ?? {}, observed).snapshot.hash, observed.snapshot.generation, [], observed.trigger],
      "diverged: the record does not say that the object is applied",
    );
  }
}
