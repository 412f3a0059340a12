import assert from "node:assert";
import { TRIGGER_ANNOTATION } from "../../lib/api/annotations.ts";
import { CloudError, Unavailable } from "./call.ts";
import { accessFor, bucketFor, keyOf, viewsIn } from "./cloud.ts";
import { Sidecar } from "./sidecar.ts";
import { reconcileSteps } from "./steps.ts";

async function complete(call): Promise<void> {
  try {
    while (call && !(await call.next()).done);
  } catch (error) {
    if (!(error instanceof Unavailable)) throw error;
  }
}

/**
 * A pod: a sidecar, and an operator written as the guides say. It is woken only by a new generation in its
 * own lagging cache, by new inputs, by the change stream, and by its own requeue after an error.
 */
export class Pod {
  #world;
  sidecar: Sidecar;
  alive = false;
  queued = false;
  /** Its deletion waits for the end of a grace period, so nothing comes to rest until time has passed. */
  waitsForRival = false;
  cacheAt = 0;
  /** The reconcile in flight. */
  run;
  #lastFinish;

  constructor(world) {
    this.#world = world;
    this.sidecar = new Sidecar(world, () => {
      this.queued = true;
    });
  }

  async start(): Promise<void> {
    await this.kill();
    this.alive = true;
    this.cacheAt = this.#world.cluster.objects.length - 1;
    this.queued = true;
    this.sidecar.connect();
  }

  async kill(): Promise<void> {
    await this.abandon();
    this.alive = false;
  }

  async abandon(): Promise<void> {
    // The sidecar goes on with a call whose caller has gone.
    await complete(this.run?.call);
    if (this.run?.plan?.reasons.join() === "due") this.#world.hasCutResync = true;
    this.run = undefined;
    this.queued = true;
  }

  /** Keeps to the limit on a `due` resync, which only this sidecar's disk knows of. */
  async overtakeResync(): Promise<void> {
    const { run } = this;
    run.mustReport = true;
    if (!run.lostLocalState) return;
    if (run.operation?.state === "unreported") run.operation.state = "cancelled";
    await this.abandon();
  }

  /** A try that the client gave up on is served after all. The sidecar serves one call at a time. */
  async repeatFinish(): Promise<void> {
    if (!this.run?.call) await complete(this.#lastFinish?.());
  }

  async restartSidecar(lost: string): Promise<void> {
    if (this.run?.mustReport) await this.abandon();
    if (this.run?.plan && lost !== "nothing") this.run.lostLocalState = true;
    this.#lastFinish = undefined;
    await this.interrupt("call");
    if (lost === "all") this.#world.noteKilled(this);
    if (lost !== "nothing") {
      this.#world.hasLostDisk = true;
      this.#world.cloud.reasons.forgetResyncs();
    }
    this.sidecar.restart(lost);
    if (this.alive) this.sidecar.connect();
  }

  watch(events: number): boolean {
    const { objects } = this.#world.cluster;
    const key = ({ object }) => `${object?.metadata.uid} ${object?.metadata.generation}`;
    const from = this.cacheAt;
    this.cacheAt = Math.min(from + events, objects.length - 1);
    if (key(objects[from]) !== key(objects[this.cacheAt])) this.queued = true;
    return this.cacheAt > from;
  }

  /** False when there is nothing to do. */
  async step(): Promise<boolean> {
    if (!this.alive || !(this.run || this.queued)) return false;
    if (!this.run) {
      this.queued = false;
      this.run = {};
      this.run.steps = this.#reconcile(this.run);
    }
    await this.#resume((steps) => steps.next());
    return true;
  }

  /** Fails what the reconcile is waiting for: a "call" to the sidecar, or one to the "cloud". */
  async interrupt(what: string, details = {}): Promise<void> {
    if (!this.run || this.run.waitsFor !== what) return;
    const error = what === "call" ? new Unavailable() : Object.assign(new CloudError(), details);
    await this.#resume((steps) => steps.throw(error));
  }

  async #resume(move): Promise<void> {
    this.#world.steps++;
    try {
      let result = await move(this.run.steps);
      while (this.run.mustReport && !result.done) result = await this.run.steps.next();
      if (!result.done) return;
      this.queued ||= result.value === true;
    } catch (error) {
      if (!(error instanceof Unavailable || error instanceof CloudError)) throw error;
      this.queued = true;
    }
    this.run = undefined;
  }

  /** Returns whether to requeue. */
  async *#reconcile(run) {
    const world = this.#world;
    const { object } = world.cluster.objects[this.cacheAt];
    if (!object) return false;
    const { uid, deletionTimestamp } = object.metadata;
    if (deletionTimestamp) await world.noteDeleting(this);
    Object.assign(run, { object, inputs: world.inputs, cloud: world.cloudOf(uid), plannedAt: world.steps });
    run.recordsSeen = world.cluster.records.length;
    const calls = {
      begin: (request) => this.#begin(run, request),
      finish: (report) => this.#finish(run, report),
    };
    if (world.withSteps) return yield* reconcileSteps(world, run, calls);

    const plan = yield* calls.begin({ inputs: run.inputs });
    if (plan.action === "stale") return true;
    if (plan.attempt) {
      const report = yield* this.#work(run);
      if (!(yield* calls.finish(report)) || report.outcome !== "succeeded") return true;
    }
    if (plan.action !== "delete") return false;
    yield;
    world.removeFinalizer(uid);
    return false;
  }

  async *#begin(run, request) {
    if (request.redo) run.plannedAt = this.#world.steps + 1;
    const plan = yield* this.#call(run, () => this.sidecar.begin(run.object.metadata, request));
    if (plan.attempt) {
      run.plan = plan;
      this.waitsForRival = plan.unfinished.some(({ mayRunForSeconds }) => mayRunForSeconds);
      run.todo = plan.steps?.map(({ name }) => name);
      this.#world.notePlan(run);
    }
    return plan;
  }

  async *#finish(run, report) {
    const request = { attempt: run.plan.attempt, ...report };
    if (report.redo) run.todo = [...new Set([...run.todo, ...report.redo])];
    const send = () => this.sidecar.finish(request, (answer) => this.#accepted(run, report, answer));
    this.#lastFinish = send;
    return yield* this.#call(run, send);
  }

  /** Clients try a call again, whether or not the first one took effect. */
  async *#call(run, start) {
    for (let tries = 1; ; tries++) {
      try {
        run.waitsFor = "call";
        run.call = start();
        const answer = yield* run.call;
        run.call = undefined;
        // The answer is on its way, and may be lost.
        yield;
        run.waitsFor = "cloud";
        return answer;
      } catch (error) {
        if (!(error instanceof Unavailable) || tries === this.#world.tries) throw error;
      }
      Object.assign(run, { call: undefined, waitsFor: "a retry" });
      yield;
    }
  }

  async *#work(run) {
    const { plan, cloud, object, inputs } = run;
    const world = this.#world;
    const { name } = object.spec;
    const deleting = plan.action === "delete";
    const operations = [plan, ...plan.unfinished, ...plan.unfinished.flatMap(({ steps }) => steps ?? [])].map(
      ({ progress }) => world.operations.get(progress),
    );
    if (operations.some((operation) => operation?.state === "running")) return { outcome: "pending" };
    if (operations[0]?.state === "failed") return { outcome: "failed", progress: "" };
    const makeBucket = (): void => {
      cloud.noteEffect(keyOf(object), world.steps);
      cloud.buckets.set(name, bucketFor(object, inputs));
    };

    run.cleanUpAt = world.steps;
    let cleaned = false;
    try {
      for (const { spec } of viewsIn(plan)) {
        yield;
        if (deleting || spec.name !== name) cloud.buckets.delete(spec.name);
      }
      if (deleting) return { outcome: "succeeded" };
      // The baseline is still `previous`, and what is unfinished under this very name has not been removed.
      cleaned = true;
      yield;
      if (operations[0]?.state === "done") run.storageAt = operations[0].startedAt;
      else if (plan.groups.includes("storage")) {
        if (world.slowCloud) return { outcome: "pending", progress: world.startOperation(run, makeBucket) };
        makeBucket();
        run.storageAt = run.plannedAt;
      }
      yield;
      if (plan.groups.includes("access")) {
        cloud.noteEffect(keyOf(object), world.steps);
        cloud.access = accessFor(object);
        run.accessAt = run.plannedAt;
      }
      yield;
      return { outcome: "succeeded" };
    } catch (error) {
      if (!(error instanceof CloudError)) throw error;
      return { outcome: "failed", message: "the cloud said no", cleaned: cleaned && error.cleaned };
    }
  }

  #accepted(run, report, reply): void {
    const world = this.#world;
    const operation = world.operations.get(report.progress);
    if (operation?.state === "unreported") operation.state = "running";
    if (reply && (report.outcome === "succeeded" || report.cleaned)) run.cloud.discharge(run, run.cleanUpAt);
    run.cloud.unreportedLateRuns.delete(run);

    if (world.withSteps) run.cloud.reasons.noteReport(run, report, reply);

    const { record } = world.cluster.stored;
    const token = record?.trigger;
    if (token === undefined || world.acknowledged.has(token)) return;
    world.acknowledged.add(token);
    // A step that is held or dropped answers the token later.
    if (run.plan.held || world.hasDroppedAccess) return;
    const { storage, access } = run.cloud.plannedAt;
    const since = world.withSteps
      ? token.endsWith("steps=access")
        ? access
        : storage
      : Math.min(run.storageAt ?? -1, run.accessAt ?? -1);
    assert(
      report.outcome === "succeeded" && since > world.requestedAt.get(token),
      `trigger: ${TRIGGER_ANNOTATION} was acknowledged by work that began before it`,
    );
  }
}
