#!/usr/bin/env node
// What npm links to, built once for each program. It is CommonJS, as Node's ES loader is slow to start.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { CACHE_FILE, launch, type Program, SCRIPT_FILE } from "./script.ts";

declare const PROGRAM: Program;

launch(PROGRAM, readFileSync(join(__dirname, SCRIPT_FILE)), readFileSync(join(__dirname, CACHE_FILE)));
