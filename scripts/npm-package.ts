import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import { mkdir, mkdtemp, readFile, rename, rm } from "node:fs/promises";
import { homedir } from "node:os";
import { join } from "node:path";
import { execa } from "execa";
import { extract } from "tar";

const CACHE = join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "kubectl-reconcile", "npm");

/**
 * The folder of a package that only a release needs. It is fetched at first use, since as dependencies these would add
 * hundreds of megabytes to `npm ci`. `integrity` is what `npm view NAME@VERSION dist.integrity` prints.
 */
export async function npmPackage(nameAndVersion: string, integrity: string): Promise<string> {
  const folder = join(CACHE, nameAndVersion.replace("/", "-"));
  if (existsSync(folder)) return folder;
  await mkdir(CACHE, { recursive: true });
  const cwd = await mkdtemp(join(CACHE, "fetch-"));
  try {
    const { stdout } = await execa("npm", ["pack", "--ignore-scripts", "--silent", nameAndVersion], { cwd });
    const file = join(cwd, stdout);
    const digest = createHash("sha512").update(await readFile(file));
    const found = `sha512-${digest.digest("base64")}`;
    if (found !== integrity) throw new Error(`${nameAndVersion} has the checksum ${found}, not ${integrity}`);
    await extract({ file, cwd });
    await rename(join(cwd, "package"), folder);
    return folder;
  } finally {
    await rm(cwd, { recursive: true, force: true });
  }
}
