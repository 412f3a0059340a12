// The npm package has the plugin as one script with a V8 code cache, which takes a third off its start-up.
// scripts/plugin-script.ts builds both.
import { statSync } from "node:fs";

export const SCRIPT_FILE = "plugin.js";

export type Program = "plugin" | "complete";

/**
 * A cache is named for the very binary that made it, and no other reads it. V8's own check is not enough:
 * it accepts a cache from Node 20.19.5 on 20.20.2, and then crashes.
 */
export function cacheFile(): string {
  const { size, mtimeMs } = statSync(process.execPath);
  return `plugin-${process.version}-${process.arch}-${size}-${Math.floor(mtimeMs)}.cache`;
}
