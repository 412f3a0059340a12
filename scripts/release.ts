// Builds the krew archives, and writes the manifest for all of this version's archives in the folder.
//   npm run release -- [--platform linux-amd64]... [--out release] [--manifest krew-manifest.yaml] [--base-url URL]
import { chmod, copyFile, mkdir, mkdtemp, readdir, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { create } from "tar";
import { buildExecutable, EXECUTABLE } from "./executable.ts";
import { PLATFORMS, type Platform, platformNamed } from "./platforms.ts";
import { archiveName, writeManifest } from "./release-manifest.ts";

const { values: flags } = parseArgs({
  options: {
    platform: { type: "string", multiple: true },
    out: { type: "string", default: "release" },
    manifest: { type: "string", default: "krew-manifest.yaml" },
    // krew demands an address even when it is given the archive. This one can never resolve.
    "base-url": { type: "string", default: "https://unpublished.invalid" },
  },
});

await mkdir(flags.out, { recursive: true });
for (const platform of flags.platform?.map(platformNamed) ?? PLATFORMS)
  console.log(await buildArchive(platform));
await writeManifest(flags.manifest, flags.out, flags["base-url"]);
console.log(`To install one: kubectl krew install --manifest=${flags.manifest} --archive=ARCHIVE`);

async function buildArchive(platform: Platform): Promise<string> {
  const file = join(flags.out, archiveName(platform));
  const cwd = await mkdtemp(join(tmpdir(), "release-"));
  try {
    await buildExecutable(platform, cwd);
    await copyFile("LICENSE", join(cwd, "LICENSE"));
    const names = (await readdir(cwd)).sort();
    for (const name of names) await chmod(join(cwd, name), name.startsWith(EXECUTABLE) ? 0o755 : 0o644);
    await create({ file, cwd, gzip: true, portable: true, mtime: new Date(0) }, names);
    return file;
  } finally {
    await rm(cwd, { recursive: true, force: true });
  }
}
