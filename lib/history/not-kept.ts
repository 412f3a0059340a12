import { listed } from "../text/words.ts";

/** A clause, for a number that the user gave. */
export function notInHistory(word: "generation" | "revision", wanted: number, kept: number[]): string {
  const numbers = listed([...new Set(kept)].map(String), 30) || `no ${word}s`;
  return `${word} ${wanted} is not in its history, which has ${numbers}`;
}
