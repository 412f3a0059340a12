import { LEASE_TYPE, leaseName, type OperatorInfo, readLease } from "../../lib/api/lease.ts";
import { SIDECAR_MANAGER } from "../../lib/api/stamp.ts";
import { isStatus, KubeError } from "../../lib/kube/errors.ts";
import type { Context, LeaseState } from "../context.ts";
import { causeOf, logUnexpected } from "../problems.ts";
import { safeMessage } from "../refused-write.ts";
import { type KindReport, kindIdOf, newsOf, reportText } from "./lease-report.ts";
import {
  DURATION_MS,
  isHeldByAnother,
  type Lease,
  released,
  renewed,
  type StoppedReplica,
  stoppedReplicas,
} from "./lease-resource.ts";

const RENEW_MS = 5_000;
/** How soon news, such as a loop or a problem, is published ahead of the next renewal. */
const TICK_MS = 500;
/** A longer list would crowd the Lease. The replica then counts as killed. */
const MAX_BUSY = 50;
const RELEASE_TIMEOUT_MS = 2_000;

/** Holds the operator's Lease when this replica should, and publishes the sidecar's report on it. */
export class LeaseKeeper implements LeaseState {
  /** Called when another replica is found to have shut down cleanly. */
  onStopped = (): void => {};
  readonly #context: Omit<Context, "lease">;
  readonly #since = new Map<string, number>();
  #lease?: Lease;
  #published?: OperatorInfo;
  #stopped: StoppedReplica[] = [];
  /** Both are in `clock.elapsed()` time. */
  #heldUntil = 0;
  #calledAt?: number;
  #call?: { elapsed: number; at: number };

  constructor(context: Omit<Context, "lease">) {
    this.#context = context;
  }

  /** Two replicas may both believe this for a moment. That is harmless, as every write is a compare-and-swap. */
  get held(): boolean {
    return this.#context.clock.elapsed() < this.#heldUntil;
  }

  get called(): boolean {
    return (this.#calledAt ?? this.#published?.lastCallAt) !== undefined;
  }

  noteCall(): void {
    this.#calledAt = this.#context.clock.elapsed();
  }

  noteTracked(kind: string, since = this.#context.clock.now()): void {
    this.#since.set(kind, Math.min(since, this.trackedSince(kind)));
  }

  /** When any replica first tracked the kind, as far as is known. */
  trackedSince(kind: string): number {
    return this.#since.get(kind) ?? Infinity;
  }

  hasStopped(replica: string, uid: string): boolean {
    return this.#stopped.some((each) => each.replica === replica && !each.busy.includes(uid));
  }

  async run(kinds: () => KindReport[], signal: AbortSignal): Promise<void> {
    const { problems, clock, log } = this.#context;
    let [renewAt, triedNews] = [0, ""];
    while (!signal.aborted) {
      try {
        const news = newsOf(this.#context, kinds(), clock.now()) + (this.#calledAt === undefined);
        if (clock.elapsed() >= renewAt || news !== triedNews) {
          [renewAt, triedNews] = [clock.elapsed() + RENEW_MS, news];
          if (!(await this.#renew(kinds, signal))) renewAt = 0;
          problems.clear("lease");
        }
      } catch (error) {
        if (signal.aborted) break;
        this.#lease = undefined;
        if (error instanceof KubeError) problems.set("lease", safeMessage(error), causeOf(error));
        else logUnexpected(log, error);
      }
      await clock.sleep(TICK_MS, signal);
    }
  }

  /**
   * Lets another replica take over at once. With `busy`, it also tells that replica that no work of this one
   * can still be running, but on those uids. If this fails, the Lease and the grace period run out by themselves.
   */
  async release(busy?: string[]): Promise<void> {
    const { client, config, replica } = this.#context;
    const stopped = busy && busy.length <= MAX_BUSY ? { replica, busy } : undefined;
    if (!this.held && !stopped) return;
    this.#heldUntil = 0;
    const options = { fieldManager: SIDECAR_MANAGER, signal: AbortSignal.timeout(RELEASE_TIMEOUT_MS) };
    while (!options.signal.aborted) {
      try {
        const lease = await client.get<Lease>(LEASE_TYPE, { name: leaseName(config.operator) }, options);
        if (lease) await client.replace(LEASE_TYPE, released(lease, replica, stopped), options);
        return;
      } catch (error) {
        if (!isStatus(error, 409)) return;
      }
    }
  }

  /** False if another replica wrote first. */
  async #renew(kinds: () => KindReport[], signal: AbortSignal): Promise<boolean> {
    const { client, config, clock, replica, log } = this.#context;
    const { operator } = config;
    if (!this.held || !this.#lease)
      this.#adopt(await client.get<Lease>(LEASE_TYPE, { name: leaseName(operator) }, { signal }));
    const [old, published, now, startedAt] = [this.#lease, this.#published, clock.now(), clock.elapsed()];
    const ownCall = this.#ownCallAt(now);
    // A call that is dated in the future was timed by a wrong clock, and must not outrank every real one.
    const publishedCall = Math.min(published?.lastCallAt ?? 0, ownCall && isFuture(published, now) ? 0 : now);
    // The replica that the operator calls takes the Lease, because it is the one that knows when it last did.
    if (old && isHeldByAnother(old, replica, now) && !(published && ownCall > publishedCall)) {
      this.#heldUntil = 0;
      return true;
    }
    const lastCallAt = Math.max(ownCall, publishedCall) || undefined;
    const trackedSince = (kind: string): number => this.trackedSince(kind);
    const report = reportText(this.#context, { kinds: kinds(), published, trackedSince, lastCallAt, now });
    const next = renewed(old, { operator, replica, report, now });
    const options = { fieldManager: SIDECAR_MANAGER, signal };
    try {
      this.#adopt(
        await (old ? client.replace(LEASE_TYPE, next, options) : client.create(LEASE_TYPE, next, options)),
      );
      if (!this.held) log.info("holding the Lease");
      this.#heldUntil = startedAt + DURATION_MS;
      return true;
    } catch (error) {
      if (!isStatus(error, 409) && !(old && isStatus(error, 404))) throw error;
      this.#lease = undefined;
      return false;
    }
  }

  /** When the operator last called this replica, or 0. A call may come before the API server's time is known. */
  #ownCallAt(now: number): number {
    const elapsed = this.#calledAt;
    if (elapsed === undefined) return 0;
    if (this.#call?.elapsed !== elapsed || this.#call.at > now)
      this.#call = { elapsed, at: Math.round(now - (this.#context.clock.elapsed() - elapsed)) };
    return this.#call.at;
  }

  #adopt(lease: Lease | undefined): void {
    this.#lease = lease;
    try {
      this.#published = lease && readLease(lease);
    } catch {
      // A later release's report is replaced once its holder has gone.
      this.#published = undefined;
    }
    for (const kind of this.#published?.kinds ?? []) this.noteTracked(kindIdOf(kind), kind.since);
    const newest = this.#stopped.at(-1)?.replica;
    this.#stopped = lease ? stoppedReplicas(lease) : [];
    if (this.#stopped.at(-1)?.replica !== newest) this.onStopped();
  }
}

function isFuture(published: OperatorInfo | undefined, now: number): boolean {
  return (published?.lastCallAt ?? 0) > now + RENEW_MS;
}
