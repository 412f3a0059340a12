import type { Announcement } from "../../api/protocol.ts";
import type { Readiness } from "../../api/readiness.ts";
import type { Stamp } from "../../api/stamp.ts";
import { splitApiVersion } from "../../json/object.ts";
import { KubeError, messageOf } from "../../kube/errors.ts";
import type { ChangesOptions } from "../changes.ts";
import { connect } from "../client.ts";
import type { KubeConfigLike } from "../kubeconfig.ts";
import { type ObjectLike, toResource } from "../objects.ts";
import { POLL_SECONDS, SOON_SECONDS } from "../reconcile.ts";
import { type Kind, type Resource, Scheme } from "../scheme.ts";
import type { Fake } from "./fake.ts";
import { NoSidecar } from "./no-sidecar.ts";
import { type Declaration, Pass, type PassResult } from "./pass.ts";
import { type Planner, sidecarPlanner } from "./planner.ts";
import { type CleanUp, Step, type StepFunction } from "./step.ts";
import { StoredObject, type Writer } from "./stored-object.ts";

export type StepsOptions = {
  /** For the finalizer and the status: a file, or client-node's `KubeConfig`. By default, as kubectl finds it. */
  kubeconfig?: string | KubeConfigLike;
  /** The sidecar's `HOST:PORT` or `unix:PATH`. By default RECONCILE_SIDECAR_ADDRESS, else `127.0.0.1:9876`. */
  address?: string;
  /** Runs with no sidecar where neither `address` nor RECONCILE_SIDECAR_ADDRESS names one. */
  allowNoSidecar?: boolean;
  /** False leaves the conditions and the stamp to you. What steps set in status is still stored. */
  writeStatus?: boolean;
  /** Converts and types the earlier specs. */
  scheme?: Scheme;
  /** Replaces the sidecar and the cluster, in a unit test. */
  fake?: Fake;
};

export type StepsResult = {
  /**
   * `held`: the spec is not applied, because a step may not run yet. `stale` and `superseded`: the object has moved on.
   * `stalled`: a `TerminalError` has stopped the work.
   */
  outcome: "done" | "held" | "pending" | "stale" | "superseded" | "stalled" | "paused";
  /** When to run again if nothing is announced sooner. 0 means no need. */
  requeueAfterSeconds: number;
  /** After a success. */
  stamp?: Stamp;
};

const REASONS = {
  done: "Applied",
  held: "Held",
  pending: "Progressing",
  failed: "Failed",
  stalled: "Stalled",
} as const;
const REQUEUE_SECONDS = {
  pending: POLL_SECONDS,
  stale: SOON_SECONDS,
  superseded: SOON_SECONDS,
  stalled: 0,
  paused: 0,
};
// No cache lags this far behind.
const REMEMBER_WRITE_MS = 600_000;

/** The steps of one kind. Each runs when what it depends on has changed, in the order of declaration. */
export class Steps<T extends ObjectLike> {
  readonly #kind: Kind;
  readonly #options: StepsOptions;
  readonly #declaration: Declaration<T>;
  /** Undefined with no sidecar. */
  readonly #planner?: Planner;
  /** By uid: the resourceVersion that a copy needs, to have what steps have set in status. */
  readonly #written = new Map<string | undefined, number>();
  #finalizer?: string;
  #connecting?: Promise<Writer>;

  constructor({ apiVersion, kind }: Kind, options: StepsOptions = {}) {
    const { address, allowNoSidecar, fake, scheme = new Scheme() } = options;
    const alone = allowNoSidecar && !address && !process.env.RECONCILE_SIDECAR_ADDRESS;
    this.#kind = { apiVersion, kind };
    this.#options = options;
    this.#declaration = { steps: [], ignore: [], scheme };
    this.#planner = fake ?? (alone ? undefined : sidecarPlanner(address));
  }

  step(name: string, run: StepFunction<T>): Step<T> {
    const { steps } = this.#declaration;
    if (steps.some((step) => step.name === name))
      throw new Error(`two steps are called "${name}": rename one`);
    const declared = { name, run, readers: new Map() };
    steps.push(declared);
    return new Step(declared);
  }

  /** Edits at these paths need no work. An edit at a path that is named nowhere runs every step that allows a resync. */
  ignore(...paths: string[]): void {
    this.#declaration.ignore.push(...paths);
  }

  /** Runs after the steps when there are earlier specs, and on deletion, which the finalizer holds up until then. */
  cleanUp(finalizer: string, cleanUp: CleanUp<T>): void {
    this.#finalizer = finalizer;
    this.#declaration.cleanUp = cleanUp;
  }

  /** Says whether an operation that was left `pending` still runs. While one does, nothing else starts. */
  poll(isRunning: (object: T, operation: string) => boolean | Promise<boolean>): void {
    this.#declaration.poll = isRunning;
  }

  /** One reconcile. A failure is reported and then thrown, to be retried with backoff. It never changes `given`. */
  async run(given: T): Promise<StepsResult> {
    let object = toResource({ ...given, ...this.#kind }) as T & Resource;
    const finalizer = this.#finalizer;
    const { deletionTimestamp, finalizers = [], uid, resourceVersion } = object.metadata;
    if (Number(resourceVersion) < (this.#written.get(uid) ?? 0))
      return { outcome: "stale", requeueAfterSeconds: SOON_SECONDS };
    if (finalizer === undefined || !finalizers.includes(finalizer)) {
      if (deletionTimestamp) return { outcome: "done", requeueAfterSeconds: 0 };
      const held = finalizer === undefined ? object : await this.#addFinalizer(object, finalizer);
      if (!held) return { outcome: "stale", requeueAfterSeconds: SOON_SECONDS };
      object = held;
    }

    const stored = new StoredObject(object, () => this.#writer());
    const pass = new Pass(this.#declaration, this.#planner ?? new NoSidecar(stored), stored);
    const result = await pass.run().finally(() => this.#rememberWrite(uid, Number(stored.resultsVersion)));
    if (result.outcome === "failed") {
      if (result.message !== undefined)
        await this.#writeStatus(stored, result).catch((error) => process.emitWarning(messageOf(error)));
      throw result.error;
    }
    if (result.outcome === "done" && deletionTimestamp && finalizer) {
      await stored.removeFinalizer(finalizer);
    } else {
      await this.#writeStatus(stored, result);
    }
    if (!("recheckAfterSeconds" in result))
      return { outcome: result.outcome, requeueAfterSeconds: REQUEUE_SECONDS[result.outcome] };
    const { outcome, stamp, recheckAfterSeconds } = result;
    return { outcome, requeueAfterSeconds: recheckAfterSeconds, ...(stamp && { stamp }) };
  }

  /** The objects of this kind that need a run, all of them first. With no sidecar it ends at once. */
  async *changes(options: Omit<ChangesOptions, "resource"> = {}): AsyncIterable<Announcement> {
    const { group } = splitApiVersion(this.#kind.apiVersion);
    for await (const change of this.#planner?.changes?.(options) ?? []) {
      if (change.kind === this.#kind.kind && splitApiVersion(change.apiVersion).group === group) yield change;
    }
  }

  /** Undefined if the copy is stale. */
  async #addFinalizer(object: T & Resource, finalizer: string): Promise<(T & Resource) | undefined> {
    const finalizers = [...(object.metadata.finalizers ?? []), finalizer];
    const patch = { metadata: { resourceVersion: object.metadata.resourceVersion, finalizers } };
    try {
      const { resourceVersion } = (await (await this.#writer()).patch(object, patch)).metadata;
      return { ...object, metadata: { ...object.metadata, resourceVersion, finalizers } };
    } catch (error) {
      if (error instanceof KubeError && (error.status === 409 || error.status === 404)) return undefined;
      throw error;
    }
  }

  #rememberWrite(uid: string | undefined, version: number): void {
    if (!this.#options.fake && version > 0) {
      this.#written.set(uid, version);
      setTimeout(
        () => this.#written.get(uid) === version && this.#written.delete(uid),
        REMEMBER_WRITE_MS,
      ).unref();
    }
  }

  async #writeStatus(stored: StoredObject, { outcome, ...details }: PassResult): Promise<void> {
    const reason = (REASONS as Record<string, Readiness["reason"]>)[outcome];
    if (reason && this.#options.writeStatus !== false) await stored.writeReadiness({ reason, ...details });
  }

  async #writer(): Promise<Writer> {
    const { fake, kubeconfig } = this.#options;
    if (fake) return fake;
    const name = `${this.#kind.kind.toLowerCase()}-operator`;
    this.#connecting ??= connect({ kubeconfig, name }).catch((error) => {
      // The next run tries again, as the kubeconfig may be there by then.
      this.#connecting = undefined;
      throw error;
    });
    return this.#connecting;
  }
}
