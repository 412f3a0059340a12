import { setTimeout as sleep } from "node:timers/promises";
import { TRIGGER_ANNOTATION } from "../../lib/api/annotations.ts";
import type { Plan } from "../../lib/api/protocol.ts";
import type { KubeObject } from "../../lib/json/object.ts";
import { Sidecar as Library } from "../../lib/operator/index.ts";
import type { Sidecar } from "../harness/sidecar.ts";
import type { Dice } from "./dice.ts";
import { toldBy } from "./outside.ts";

const FINALIZER = "example.com/buckets";
const RETRY_MS = 300;

export const tokenOf = ({ metadata }: KubeObject): number =>
  Number(metadata.annotations?.[TRIGGER_ANNOTATION] ?? 0);

/** Only the change stream and its own retries wake it, so a lost announcement shows as a failure to converge. */
export class Operator {
  /** The message of each 503. A fault may empty it. */
  readonly refusals: string[] = [];
  calls = 0;
  successes = 0;
  readonly #world;
  readonly #dice: Dice;
  readonly #wanted = new Set<string>();
  readonly #workers = new Map<string, Promise<void>>();
  #sidecar: Sidecar;
  #following = new AbortController();

  constructor(world, dice: Dice) {
    this.#world = world;
    this.#dice = dice;
  }

  get idle(): boolean {
    return this.#workers.size === 0;
  }

  async use(sidecar: Sidecar): Promise<void> {
    this.#following.abort();
    this.#following = new AbortController();
    this.#sidecar = sidecar;
    const { signal } = this.#following;
    for await (const { name } of new Library({ address: sidecar.address }).changes({ signal })) {
      this.#wanted.add(name);
      if (!this.#workers.has(name)) this.#workers.set(name, this.#work(name));
    }
  }

  async stop(): Promise<void> {
    this.#following.abort();
    await Promise.all(this.#workers.values());
  }

  async #work(name: string): Promise<void> {
    do {
      this.#wanted.delete(name);
      if (await this.#reconcile(name).catch((error) => this.#note(error))) continue;
      this.#wanted.add(name);
      await sleep(RETRY_MS);
    } while (this.#wanted.has(name) && !this.#following.signal.aborted);
    this.#workers.delete(name);
  }

  #note(error): false {
    const expected = error.name === "KubeError" || /^(unavailable|superseded|ECONN|EPIPE)/.test(error.code);
    if (!expected) this.#world.violations.push(`the operator met ${error.stack}`);
    if (error.code === "unavailable") this.refusals.push(error.message);
    return false;
  }

  /** False asks for another pass. */
  async #reconcile(name: string): Promise<boolean> {
    const { rig, violations } = this.#world;
    const sidecar = this.#sidecar;
    const object = await rig.get(name);
    if (!object) return true;
    const { uid, resourceVersion, finalizers, deletionTimestamp } = object.metadata;
    const setFinalizers = (to) => rig.patch({ metadata: { resourceVersion, finalizers: to } }, name);
    if (!finalizers && !deletionTimestamp) await setFinalizers([FINALIZER]);

    this.calls++;
    const plan = await sidecar.begin(object);
    if (plan.action === "stale") return false;
    const hidden = this.#world.outside(uid).hiddenBy(plan, object.spec);
    if (hidden.length > 0)
      violations.push(`${name}: ${hidden} had side effects, but is not in ${JSON.stringify(plan)}`);

    if (plan.attempt) {
      const report = await this.#act(plan, object);
      if (!report) return false;
      await sidecar.finish(plan, report.outcome, report).catch((error) => {
        if (this.#dice.oneIn(2)) throw error;
        return sidecar.finish(plan, report.outcome, report);
      });
      if (report.outcome !== "succeeded") return false;
      this.successes++;
    }
    if (plan.action === "delete") await setFinalizers(null);
    return true;
  }

  /** Nothing stands for an operator that crashes before it reports. */
  async #act(plan: Plan, object: KubeObject) {
    const outside = this.#world.outside(object.metadata.uid);
    const spec = plan.action === "delete" ? undefined : object.spec;
    if (spec) outside.create(spec);
    await sleep(this.#dice.below(80));
    // An operation that goes on is as old as the token that it started under, which its id holds.
    const token = Number(plan.progress ?? tokenOf(object));
    if (this.#dice.oneIn(12)) return undefined;
    if (this.#dice.oneIn(8)) return { outcome: "failed", message: "the cloud is down" };
    if (!plan.progress && this.#dice.oneIn(6)) return { outcome: "pending", progress: String(token) };

    for (const { bucket } of toldBy(plan)) if (bucket !== spec?.bucket) outside.buckets.delete(bucket);
    outside.succeed(spec, spec ? token : 0);
    return { outcome: "succeeded" };
  }
}
