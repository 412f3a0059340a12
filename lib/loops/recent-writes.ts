/** A longer pause ends a loop. It is above the 5 s at which Argo CD's self-heal starts. */
export const GAP_MS = 8000;
/** A longer pause ends a fight. It spans two of the HorizontalPodAutoscaler's 15 s periods. */
export const FIGHT_GAP_MS = 40_000;

// Twice this many entries take about 4 MB. A loop with passes of 2 s is found while the fleet makes 6,000 writes a second.
const MAX_OBJECTS = 12_000;

type Writes = { firstAt: number; lastAt: number; editedAt: number; generation?: number };

/** When each of the most recently written objects was written. */
export class RecentWrites {
  // When the newer map is full the older one is dropped whole, which is cheaper than tracking the oldest entry.
  #newer = new Map<string, Writes>();
  #older = new Map<string, Writes>();

  /** If this write follows another closely enough to be part of a loop or a fight, gives the time of the first. */
  note(key: string, generation: number | undefined, now: number): number | undefined {
    const last = this.#newer.get(key) ?? this.#older.get(key);
    const steady = last !== undefined && now - last.lastAt <= GAP_MS;
    const edited = !last || last.generation !== generation;
    if (this.#newer.size >= MAX_OBJECTS) [this.#older, this.#newer] = [this.#newer, new Map()];
    const firstAt = steady ? last.firstAt : now;
    this.#newer.set(key, { firstAt, lastAt: now, editedAt: edited ? now : last.editedAt, generation });
    return steady || (last && edited && now - last.editedAt <= FIGHT_GAP_MS) ? firstAt : undefined;
  }

  forget(key: string): void {
    this.#newer.delete(key);
    this.#older.delete(key);
  }
}
