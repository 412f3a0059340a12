import { setTimeout as sleep } from "node:timers/promises";
import { TRIGGER_ANNOTATION } from "../../lib/api/annotations.ts";
import { eventually } from "../harness/eventually.ts";
import type { Dice } from "./dice.ts";
import type { Spec } from "./outside.ts";

export const NAMES = ["a", "b", "c", "d", "e"];

/** People who edit, revert, trigger, delete and recreate. They reach the API server without the proxy. */
export class Users {
  changes = 0;
  readonly #rig;
  readonly #dice: Dice;
  readonly #before = new Map<string, Spec>();
  #token = 0;
  #active = false;
  #running?: Promise<void>;

  constructor(rig, dice: Dice) {
    this.#rig = rig;
    this.#dice = dice;
  }

  start(): void {
    if (this.#active) return;
    this.#active = true;
    this.#running = this.#run();
  }

  async stop(): Promise<void> {
    this.#active = false;
    await this.#running;
  }

  /** Waits until they have made that many more. */
  async make(changes: number): Promise<void> {
    const goal = this.changes + changes;
    await eventually(() => this.changes >= goal);
  }

  async #run(): Promise<void> {
    while (this.#active) {
      try {
        await this.#change(this.#dice.pick(NAMES));
        this.changes++;
      } catch (error) {
        if (error.name !== "KubeError") throw error;
      }
      await sleep(this.#dice.below(200));
    }
  }

  async #change(name: string): Promise<unknown> {
    const roll = this.#dice.below(20);
    const fresh = { bucket: `bucket-${this.#dice.below(6)}`, tier: this.#dice.below(3) };
    const object = await this.#rig.get(name);
    if (!object) return this.#rig.create({ spec: fresh }, name);
    if (roll < 2) return this.#rig.delete(name);
    if (roll < 6) {
      return this.#rig.patch(
        { metadata: { annotations: { [TRIGGER_ANNOTATION]: String(++this.#token) } } },
        name,
      );
    }
    const spec = roll < 11 ? (this.#before.get(name) ?? fresh) : fresh;
    this.#before.set(name, object.spec);
    return this.#rig.patch({ spec }, name);
  }
}
