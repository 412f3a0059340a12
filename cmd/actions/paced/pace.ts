// Goes through objects by the rule of the sidecar's rollouts.
import { placesAfter } from "../../../lib/rollout/pace.ts";

/** An object that is `failed` keeps its place. One that is `aside` gives it up, and does not count as through. */
export type Turn = "through" | "failed" | "aside";

export type Tally<T> = { through: number; running: number; failed: T[]; aside: T[]; waiting: number };

type Work<T> = {
  waiting: T[];
  /** Those that an earlier run has begun. They take their places at once, however many they are. */
  begun?: T[];
  /** How many an earlier run has got through. */
  through?: number;
  run(object: T): Promise<Turn>;
  onProgress(tally: Tally<T>): void;
};

/** Ends when no object waits, or failures hold every place. It rejects at once if a `run` does. */
export function pace<T>({ waiting, begun = [], through = 0, run, onProgress }: Work<T>): Promise<Tally<T>> {
  const tally: Tally<T> = { through, running: 0, failed: [], aside: [], waiting: waiting.length };
  return new Promise((resolve, reject) => {
    let isBroken = false;
    const start = (object: T): void => {
      tally.running++;
      run(object).then(
        (turn) => {
          tally.running--;
          if (turn === "through") tally.through++;
          else tally[turn].push(object);
          fill();
        },
        (error) => {
          isBroken = true;
          reject(error);
        },
      );
    };
    const fill = (): void => {
      if (isBroken) return;
      while (tally.waiting > 0 && tally.running + tally.failed.length < placesAfter(tally.through))
        start(waiting[waiting.length - tally.waiting--] as T);
      if (tally.running > 0) onProgress(tally);
      else resolve(tally);
    };
    begun.forEach(start);
    fill();
  });
}
