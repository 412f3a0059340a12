import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import { mkdir, mkdtemp, readFile, rename, rm } from "node:fs/promises";
import { homedir } from "node:os";
import { join } from "node:path";
import { execa } from "execa";
import { extract } from "tar";
import { BUN_VERSION, type Platform, programFile } from "./platforms.ts";

const CACHE = join(
  process.env.XDG_CACHE_HOME || join(homedir(), ".cache"),
  "kubectl-reconcile",
  `bun-${BUN_VERSION}`,
);

/** The path of a platform's Bun. It is fetched at first use, since as a dependency each would add 150 MB to `npm ci`. */
export async function bunRuntime(platform: Platform): Promise<string> {
  const runtime = join(CACHE, programFile(platform.target, platform));
  if (existsSync(runtime)) return runtime;
  await mkdir(CACHE, { recursive: true });
  const cwd = await mkdtemp(join(CACHE, "fetch-"));
  try {
    const name = `@oven/${platform.target}@${BUN_VERSION}`;
    await execa("npm", ["pack", "--ignore-scripts", name], { cwd });
    const file = join(cwd, `oven-${platform.target}-${BUN_VERSION}.tgz`);
    const integrity = `sha512-${createHash("sha512")
      .update(await readFile(file))
      .digest("base64")}`;
    if (integrity !== platform.integrity)
      throw new Error(`${name} has the checksum ${integrity}, not the one in scripts/platforms.ts`);
    await extract({ file, cwd });
    await rename(join(cwd, "package", "bin", programFile("bun", platform)), runtime);
    return runtime;
  } finally {
    await rm(cwd, { recursive: true, force: true });
  }
}
