// The plugin ships as one script with a V8 code cache, which takes a third off its start-up.
// scripts/plugin-script.ts builds both.
import { Script } from "node:vm";

export const SCRIPT_FILE = "plugin.js";
export const CACHE_FILE = "plugin.cache";

export type Program = "plugin" | "complete";

/** V8 ignores a cache that another version of it made, and compiles the source instead. */
export function launch(program: Program, source: Buffer, cachedData: Buffer): void {
  const script = new Script(source.toString(), { filename: SCRIPT_FILE, cachedData });
  script.runInThisContext()(require, program);
}
