import { getOrCreate } from "../../lib/json/get-or-create.ts";
import type { Rollout } from "../../lib/rollout/report.ts";
import { parseCell } from "./database.ts";

/** Names the work that a release causes for one step. */
export type RolloutName = Pick<Rollout, "step" | "version" | "cause">;
export type RolloutCount = Exclude<keyof Rollout, keyof RolloutName>;

/** How one step of one object is counted. */
export type CountedStep = RolloutName & {
  /** For the metrics. `why` goes with `held`. */
  state?: "done" | "owed" | "held" | "running" | "failed";
  why?: string;
  stalled?: boolean;
  /** Absent if the step is neither done nor part of a release's work, as when an edit calls for it. */
  count?: RolloutCount;
  /** For a new default that is done: the schema that had it. */
  schema?: string;
};

export function printSteps(steps: CountedStep[]): string {
  return steps.map((step) => JSON.stringify(step)).join("\n");
}

export function parseSteps(text: string): CountedStep[] {
  return linesOf(text).map((line) => parseCell(line));
}

function linesOf(text: string): string[] {
  return text ? text.split("\n") : [];
}

/** The steps of one kind's objects, summed up. Its size follows the number of steps, and not of objects. */
export class StepCounts {
  readonly #sums = new Map<string, CountedStep & { objects: number }>();

  /** `text` is from `printSteps`. A negative number takes objects away. */
  add(text: string, objects: number): void {
    for (const line of linesOf(text)) {
      const sum = getOrCreate(this.#sums, line, () => ({ ...parseCell<CountedStep>(line), objects: 0 }));
      sum.objects += objects;
      if (sum.objects === 0) this.#sums.delete(line);
    }
  }

  all(): (CountedStep & { objects: number })[] {
    return [...this.#sums.values()];
  }

  /** Those that are through included. */
  rollouts(): Rollout[] {
    const rollouts = new Map<string, Rollout>();
    for (const { step, version, cause, count, objects } of this.#sums.values()) {
      if (!count) continue;
      const rollout = getOrCreate(rollouts, JSON.stringify([step, version, cause]), () => ({
        ...{ step, version, cause },
        ...{ done: 0, running: 0, failed: 0, waiting: 0, held: 0, paused: 0 },
      }));
      rollout[count] += objects;
    }
    return [...rollouts].sort(([a], [b]) => (a < b ? -1 : 1)).map(([, rollout]) => rollout);
  }

  through({ step, version, cause }: RolloutName): number {
    let through = 0;
    for (const sum of this.#sums.values()) {
      const matches = sum.step === step && sum.version === version && sum.cause === cause;
      if (matches && sum.count === "done") through += sum.objects;
    }
    return through;
  }
}
