import { mkdirSync, readFileSync, renameSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Catalog } from "./catalog.ts";

const FORMAT = 1;
// kubectl's period.
const MAX_AGE_MS = 6 * 60 * 60 * 1000;

/** In kubectl's folder for the server, so that whoever clears its cache clears ours. */
export function catalogFile(cacheDir: string, server: string): string {
  const folder = server.replace(/^https?:\/\//, "").replace(/[^\w/.]/g, "_");
  return join(cacheDir, "discovery", folder, "kubectl-reconcile.json");
}

/** Ignores a file that is missing, old, damaged or in another format. */
export function readCatalog(file: string, server: string): Catalog | undefined {
  try {
    if (Math.abs(Date.now() - statSync(file).mtimeMs) > MAX_AGE_MS) return undefined;
    const { entries, broken, ...saved } = JSON.parse(readFileSync(file, "utf8"));
    const usable = saved.format === FORMAT && saved.server === server && Array.isArray(entries);
    return usable ? { entries, broken } : undefined;
  } catch {
    return undefined;
  }
}

export function writeCatalog(file: string, server: string, catalog: Catalog): void {
  const draft = `${file}.${process.pid}`;
  try {
    mkdirSync(dirname(file), { recursive: true, mode: 0o750 });
    writeFileSync(draft, JSON.stringify({ format: FORMAT, server, ...catalog }));
    renameSync(draft, file);
  } catch {
    // A read-only home costs two requests a run, and is no reason to fail.
  }
}
