// Part of `npm run lint`. Biome refuses a cycle of files; this refuses one of folders that have the same parent.
import { readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path/posix";
import { getOrCreate } from "../lib/json/get-or-create.ts";

/** For each folder, the folders beside it that it imports, each with one such import. */
const imports = new Map<string, Map<string, string>>();

for (const root of ["lib", "cmd", "sidecar"]) {
  for (const name of readdirSync(root, { recursive: true, encoding: "utf8" })) {
    if (!/\.tsx?$/.test(name)) continue;
    const file = join(root, name);
    for (const [, path = ""] of readFileSync(file, "utf8").matchAll(/(?:from |import\()"(\.[^"]+)"/g))
      addImport(file, join(dirname(file), path));
  }
}

const visited = new Set<string>();
for (const folder of imports.keys()) reportCycles([folder]);

function addImport(file: string, imported: string): void {
  const [from, to] = [dirname(file).split("/"), dirname(imported).split("/")];
  const depth = from.findIndex((part, index) => part !== to[index]) + 1;
  if (depth === 0 || depth > to.length) return;
  const targets = getOrCreate(imports, from.slice(0, depth).join("/"), () => new Map<string, string>());
  targets.set(to.slice(0, depth).join("/"), `${file} imports ${imported}`);
}

function reportCycles(trail: string[]): void {
  const folder = trail.at(-1) ?? "";
  const cycle = trail.slice(trail.indexOf(folder));
  if (cycle.length > 1) {
    const steps = cycle.slice(1).map((next, index) => imports.get(cycle[index] ?? "")?.get(next));
    console.error(`Folders import each other: ${cycle.join(" -> ")}\n  ${steps.join("\n  ")}`);
    process.exitCode = 1;
  } else if (!visited.has(folder)) {
    visited.add(folder);
    for (const next of imports.get(folder)?.keys() ?? []) reportCycles([...trail, next]);
  }
}
