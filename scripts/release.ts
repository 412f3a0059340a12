// Builds this platform's krew archive, and writes the manifest for all of this version's archives in the folder.
//   npm run release -- [--out release] [--manifest krew-manifest.yaml] [--base-url URL]
import { chmod, copyFile, mkdir, mkdtemp, readdir, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { create } from "tar";
import { buildExecutable } from "./release-executable.ts";
import { archiveName, EXECUTABLE, thisPlatform, writeManifest } from "./release-manifest.ts";

const { values: flags } = parseArgs({
  options: {
    out: { type: "string", default: "release" },
    manifest: { type: "string", default: "krew-manifest.yaml" },
    // krew demands an address even when it is given the archive. This one can never resolve.
    "base-url": { type: "string", default: "https://unpublished.invalid" },
  },
});

const archive = join(flags.out, archiveName(thisPlatform()));
const scratch = await mkdtemp(join(tmpdir(), "release-"));
try {
  const content = join(scratch, "content");
  await Promise.all([mkdir(content), mkdir(flags.out, { recursive: true })]);
  await buildExecutable(content, scratch);
  await copyFile("LICENSE", join(content, "LICENSE"));
  const files = (await readdir(content)).sort();
  for (const file of files) await chmod(join(content, file), file === EXECUTABLE ? 0o755 : 0o644);
  await create({ file: archive, cwd: content, gzip: true, portable: true, mtime: new Date(0) }, files);
  await writeManifest(flags.manifest, flags.out, flags["base-url"]);
  console.log(`kubectl krew install --manifest=${flags.manifest} --archive=${archive}`);
} finally {
  await rm(scratch, { recursive: true, force: true });
}
