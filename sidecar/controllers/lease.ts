import {
  LEASE_FORMAT,
  LEASE_TYPE,
  type LeaseReport,
  leaseName,
  type OperatorInfo,
  REPORT_ANNOTATION,
  readLease,
  type TrackedKind,
} from "../../lib/api/lease.ts";
import { kindLabel, OPERATOR_LABEL } from "../../lib/api/names.ts";
import { SIDECAR_MANAGER } from "../../lib/api/stamp.ts";
import { field, type JsonObject } from "../../lib/diff/json.ts";
import { joinApiVersion, type KubeObject } from "../../lib/diff/object.ts";
import { KubeError } from "../../lib/kube/errors.ts";
import { VERSION } from "../config.ts";
import type { Context } from "../context.ts";
import { causeOf } from "../problems.ts";

const RENEW_MS = 5_000;
const DURATION_MS = 20_000;
/** How soon news, such as a loop or a problem, is published ahead of the next renewal. */
const TICK_MS = 500;

const MAX_PROBLEMS = 20;

export type KindReport = Omit<TrackedKind, "since">;

/** Holds the operator's Lease when this replica should, and publishes the sidecar's report on it. */
export class LeaseKeeper {
  readonly #context: Omit<Context, "lease">;
  readonly #since = new Map<string, number>();
  #lease?: KubeObject;
  #published?: OperatorInfo;
  #heldUntil = 0;
  #lastCallAt?: number;

  constructor(context: Omit<Context, "lease">) {
    this.#context = context;
  }

  /** Two replicas may both believe this for a moment. That is harmless, as every write is a compare-and-swap. */
  get held(): boolean {
    return this.#context.clock.now() < this.#heldUntil;
  }

  get called(): boolean {
    return (this.#lastCallAt ?? this.#published?.lastCallAt) !== undefined;
  }

  noteCall(): void {
    this.#lastCallAt = this.#context.clock.now();
  }

  noteTracked(kind: string, since = this.#context.clock.now()): void {
    this.#since.set(kind, Math.min(since, this.trackedSince(kind)));
  }

  /** When any replica first tracked the kind, as far as is known. */
  trackedSince(kind: string): number {
    return this.#since.get(kind) ?? Infinity;
  }

  async run(kinds: () => KindReport[], signal: AbortSignal): Promise<void> {
    const { problems } = this.#context;
    let [triedAt, triedNews] = [0, ""];
    while (!signal.aborted) {
      const news = this.#news(kinds());
      if (this.#context.clock.now() >= triedAt + RENEW_MS || news !== triedNews) {
        [triedAt, triedNews] = [this.#context.clock.now(), news];
        try {
          if (!(await this.#renew(kinds, signal))) triedAt = 0;
          problems.clear("lease");
        } catch (error) {
          if (signal.aborted) break;
          if (!(error instanceof KubeError)) throw error;
          this.#lease = undefined;
          problems.set("lease", error.message, causeOf(error));
        }
      }
      await this.#context.clock.sleep(TICK_MS, signal);
    }
    await this.#release();
  }

  /** What should not wait for the next renewal when it changes. */
  #news(kinds: KindReport[]): string {
    const { activity, problems } = this.#context;
    const busy = activity
      .busiest(this.#context.clock.now())
      .map(({ namespace, name }) => `${namespace}/${name}`);
    const stamps = kinds.map(({ type, stamp }) => [type, stamp.why, stamp.erased > 0]);
    return JSON.stringify([busy.sort(), stamps, problems.list().length, this.#lastCallAt === undefined]);
  }

  /** False if another replica wrote first. */
  async #renew(kinds: () => KindReport[], signal: AbortSignal): Promise<boolean> {
    const { client, config } = this.#context;
    const name = leaseName(config.operator);
    if (!this.held || !this.#lease) this.#adopt(await client.get(LEASE_TYPE, { name }, { signal }));
    const old = this.#lease;
    const now = this.#context.clock.now();
    if (old && !this.#shouldHold(old, now)) {
      this.#heldUntil = 0;
      return true;
    }
    const options = { fieldManager: SIDECAR_MANAGER, signal };
    const next = this.#next(name, this.#report(kinds(), now), now);
    try {
      this.#adopt(
        await (old ? client.replace(LEASE_TYPE, next, options) : client.create(LEASE_TYPE, next, options)),
      );
      if (!this.held) this.#context.log.info("holding the Lease");
      this.#heldUntil = now + DURATION_MS;
      return true;
    } catch (error) {
      if (!(error instanceof KubeError) || (error.status !== 409 && !(old && error.status === 404)))
        throw error;
      this.#lease = undefined;
      return false;
    }
  }

  /** The replica that the operator calls takes the Lease, because it is the one that knows when it last did. */
  #shouldHold({ spec }: KubeObject, now: number): boolean {
    const holder = field(spec, "holderIdentity");
    // A renewal far in the future is a wrong clock, and must not keep the Lease for that long.
    const fresh = Math.abs(now - Date.parse(String(field(spec, "renewTime")))) <= DURATION_MS;
    if (!holder || holder === this.#context.replica || !fresh) return true;
    return this.#published !== undefined && (this.#lastCallAt ?? 0) > (this.#published.lastCallAt ?? 0);
  }

  #adopt(lease: KubeObject | undefined): void {
    this.#lease = lease;
    try {
      this.#published = lease && readLease(lease);
    } catch {
      // A later release's report is replaced once its holder has gone.
      this.#published = undefined;
    }
    for (const kind of this.#published?.kinds ?? []) this.noteTracked(idOf(kind), kind.since);
  }

  #report(current: KindReport[], now: number): LeaseReport {
    const { config, problems, activity } = this.#context;
    // A kind that cannot be resolved just now is still tracked, and the plugin should still find its records.
    const kinds = config.kinds.flatMap(({ resource }) => {
      const kind = [...current, ...(this.#published?.kinds ?? [])].find(
        ({ rules }) => rules.resource === resource,
      );
      return kind ? [{ ...kind, since: this.trackedSince(idOf(kind)) }] : [];
    });
    return {
      format: LEASE_FORMAT,
      version: VERSION,
      pod: config.pod,
      lastCallAt: Math.max(this.#lastCallAt ?? 0, this.#published?.lastCallAt ?? 0) || undefined,
      watchNamespaces: config.watchNamespaces,
      selector: config.selector,
      kinds,
      problems: problems.list().slice(0, MAX_PROBLEMS),
      problemCauses: problems.causes().slice(0, MAX_PROBLEMS),
      busy: activity.busiest(now),
    };
  }

  #next(name: string, report: LeaseReport, now: number): KubeObject {
    const { config, replica } = this.#context;
    const { metadata, spec } = this.#lease ?? {};
    const time = new Date(now).toISOString().replace("Z", "000Z");
    const handedOver = field(spec, "holderIdentity") !== replica;
    return {
      apiVersion: joinApiVersion(LEASE_TYPE),
      kind: LEASE_TYPE.kind,
      metadata: {
        ...metadata,
        name,
        labels: { ...metadata?.labels, [OPERATOR_LABEL]: config.operator },
        annotations: { ...metadata?.annotations, [REPORT_ANNOTATION]: JSON.stringify(report) },
      },
      spec: {
        holderIdentity: replica,
        leaseDurationSeconds: DURATION_MS / 1000,
        acquireTime: handedOver ? time : (field(spec, "acquireTime") ?? time),
        renewTime: time,
      },
    };
  }

  /** Lets another replica take over at once. If this fails, the Lease runs out by itself. */
  async #release(): Promise<void> {
    if (!this.held || !this.#lease) return;
    this.#heldUntil = 0;
    const released = { ...this.#lease, spec: { ...(this.#lease.spec as JsonObject), holderIdentity: "" } };
    const options = { fieldManager: SIDECAR_MANAGER, signal: AbortSignal.timeout(2_000) };
    await this.#context.client.replace(LEASE_TYPE, released, options).catch(() => {});
  }
}

function idOf({ type }: KindReport): string {
  return kindLabel({ apiVersion: joinApiVersion(type), kind: type.kind });
}
