#!/usr/bin/env node
// What npm links to, built once for each program. It is CommonJS, as Node's ES loader is slow to start.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { Script } from "node:vm";
import { cacheFile, type Program, SCRIPT_FILE } from "./script.ts";

declare const PROGRAM: Program;

const cache = join(__dirname, cacheFile());
const script = new Script(readFileSync(join(__dirname, SCRIPT_FILE), "utf8"), {
  filename: SCRIPT_FILE,
  cachedData: existsSync(cache) ? readFileSync(cache) : undefined,
});
script.runInThisContext()(require, PROGRAM);
