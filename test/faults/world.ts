// A real sidecar behind the faulty proxy, an operator, its users, and the invariants that must hold among them.
import assert from "node:assert/strict";
import { renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { RECORD_TYPE } from "../../lib/api/names.ts";
import { readStamp } from "../../lib/api/stamp.ts";
import { fieldHashes } from "../../lib/api/stamp-fields.ts";
import { hashOf } from "../../lib/diff/hash.ts";
import { DEFAULT_VIEW_RULES } from "../../lib/diff/view-rules.ts";
import { listWatch } from "../../lib/kube/list-watch.ts";
import { decodeState, orUnreadable } from "../../lib/record/codec.ts";
import { eventually } from "../harness/eventually.ts";
import type { Sidecar, SidecarOptions } from "../harness/sidecar.ts";
import { Dice } from "./dice.ts";
import { Operator, tokenOf } from "./operator.ts";
import { Outside } from "./outside.ts";
import { Users } from "./users.ts";

/** A stalled watch is trusted for 90 s, and the machine may be busy. */
export const PATIENCE = { timeoutMs: 180_000 };
/** Longer than the sidecar waits before a stamp, or between tries of a write that failed. */
const QUIET_MS = 5_500;

export class World {
  /** One of test/sidecar/rig.ts, with no sidecar yet. */
  readonly rig;
  readonly dice: Dice;
  readonly users: Users;
  readonly operator: Operator;
  readonly violations: string[] = [];
  /** Whether the API server has one. It keeps history that etcd has dropped. */
  readonly watchCache: boolean;
  readonly #sidecars: Sidecar[] = [];
  readonly #outsides = new Map<string, Outside>();
  readonly #stopping = new AbortController();
  readonly #tokenFile: string;

  constructor(rig, seed: string, { watchCache = true } = {}) {
    this.rig = rig;
    this.watchCache = watchCache;
    this.dice = new Dice(`${seed} faults`);
    this.users = new Users(rig, new Dice(`${seed} users`));
    this.operator = new Operator(this, new Dice(`${seed} operator`));
    this.#tokenFile = join(rig.cluster.dir, `${rig.operator}.token`);
  }

  get sidecar(): Sidecar {
    return this.rig.sidecar;
  }

  outside(uid: string): Outside {
    if (!this.#outsides.has(uid)) this.#outsides.set(uid, new Outside());
    return this.#outsides.get(uid);
  }

  async start(): Promise<void> {
    await this.renewToken();
    await this.startSidecar({ install: true });
    void this.#watchTriggers();
  }

  /** The operator moves to it. Without a `dataDir` it is a new replica. */
  async startSidecar(options: Partial<SidecarOptions> = {}): Promise<void> {
    const { cluster, operator, proxy } = this.rig;
    const where = { namespace: operator, server: proxy.url };
    const env = { KUBECONFIG: cluster.writeKubeconfig({ tokenFile: this.#tokenFile }, where) };
    const sidecar = await this.rig.start({ install: false, env, args: ["--grace-period", "3s"], ...options });
    this.#sidecars.push(sidecar);
    void this.operator.use(sidecar);
  }

  /** As the kubelet does. */
  async renewToken(): Promise<void> {
    const { cluster, operator } = this.rig;
    writeFileSync(`${this.#tokenFile}.new`, await cluster.serviceAccountToken(operator, operator));
    renameSync(`${this.#tokenFile}.new`, this.#tokenFile);
  }

  /** Stops the users, and throws unless everything converges and goes quiet, with no invariant broken so far. */
  async settle(): Promise<void> {
    await this.users.stop();
    await eventually(async () => this.#broken().length > 0 || (await this.#converged()), PATIENCE);
    assert.deepEqual(this.#broken(), []);
    await eventually(() => this.#staysQuiet(), { timeoutMs: 30_000 });
    await this.#converged();
    assert.deepEqual(this.#broken(), []);
  }

  async stop(): Promise<void> {
    this.#stopping.abort();
    await this.users.stop();
    await this.operator.stop();
  }

  #broken(): string[] {
    const ofProcesses = this.#sidecars.flatMap(({ crash, logs }) => [
      ...(crash() ? [`a sidecar ended by itself with ${crash()}`] : []),
      ...logs.filter(({ msg }) => /^unexpected/.test(String(msg))).map((line) => JSON.stringify(line)),
    ]);
    return [...this.violations, ...ofProcesses];
  }

  /** Sees every version of every record, but for those that a relist skips. */
  async #watchTriggers(): Promise<void> {
    const options = { namespace: this.rig.operator, signal: this.#stopping.signal };
    for await (const step of listWatch(this.rig.cluster.client, RECORD_TYPE, options)) {
      for (const resource of step.items ?? (step.object ? [step.object] : [])) {
        const state = orUnreadable(() => decodeState(resource));
        if (state && Number(state.trigger) > this.outside(state.subject.uid).honoured) {
          this.violations.push(
            `${state.subject.name}: trigger ${state.trigger} was acknowledged by earlier work`,
          );
        }
      }
    }
  }

  async #converged(): Promise<true> {
    const { cluster, type, namespace, operator } = this.rig;
    const objects = await cluster.client.list(type, { namespace });
    const records = (await cluster.client.list(RECORD_TYPE, { namespace: operator })).map(decodeState);
    const uids = objects.map(({ metadata }) => metadata.uid);
    for (const object of objects) {
      const { name, uid, generation, deletionTimestamp } = object.metadata;
      const { applied, attempts, trigger = 0 } = records.find(({ subject }) => subject.uid === uid) ?? {};
      const hash = hashOf({ spec: object.spec });
      assert.deepEqual(
        {
          name,
          deletionTimestamp,
          buckets: [...this.outside(uid).buckets],
          applied: applied?.snapshot.hash,
          attempts: attempts?.length,
          trigger: Number(trigger),
          stamp: readStamp(object),
        },
        {
          name,
          deletionTimestamp: undefined,
          buckets: [[object.spec.bucket, object.spec.tier]],
          applied: hash,
          attempts: 0,
          trigger: tokenOf(object),
          stamp: {
            hash,
            generation,
            evidence: "reported",
            fields: fieldHashes({ spec: object.spec }, DEFAULT_VIEW_RULES),
            ...(tokenOf(object) > 0 && { trigger: String(tokenOf(object)) }),
          },
        },
      );
    }
    const leaked = [...this.#outsides].filter(
      ([uid, { buckets }]) => buckets.size > 0 && !uids.includes(uid),
    );
    assert.deepEqual(leaked, [], "a deleted object left buckets");
    assert.equal(records.length, objects.length, "a deleted object left its record");
    assert.equal(await this.sidecar.metric("objects", { state: "Applied" }), objects.length, "metrics lag");
    assert.equal(await this.sidecar.metric("problems"), 0, "the sidecar still reports a problem");
    assert.ok(this.operator.idle, "the operator is still at work");
    return true;
  }

  async #staysQuiet(): Promise<true> {
    const { calls } = this.operator;
    this.rig.forgetRequests();
    await sleep(QUIET_MS);
    const asked = this.rig.proxy.requests.filter(
      ({ path, watch }) => !watch && /\/(widgets|reconcilerecords)/.test(path),
    );
    assert.deepEqual(
      asked.map(({ method, path }) => `${method} ${path}`),
      [],
    );
    assert.equal(this.operator.calls, calls, "the operator was woken");
    return true;
  }
}
