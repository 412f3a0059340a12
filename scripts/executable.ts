// The plugin as one executable: Bun's runtime, with the plugin's bytecode inside.
import { mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { build } from "esbuild";
import { execa } from "execa";
import { bunNotices } from "./bun-notices.ts";
import { bunRuntime } from "./bun-runtime.ts";
import { inkWithoutDevMode, SPLIT_BUNDLE } from "./bundle.ts";
import { signatureFault, withoutSignature } from "./mach-o-signature.ts";
import { licenceNotices, NOTICES_FILE } from "./notices.ts";
import { type Platform, programFile, thisPlatform } from "./platforms.ts";

export const EXECUTABLE = "kubectl-reconcile";

const COMPILE = [
  "--compile",
  "--bytecode",
  "--format=esm",
  "--splitting",
  "--minify",
  // Compiling to machine code costs a short run a fifth of its CPU, and gains it nothing. The entry undoes this for a long one.
  "--compile-jit-policy=50",
  // People run kubectl in checkouts of others' code. A .env there could set KUBECONFIG, and a bunfig.toml run a script.
  ...["dotenv", "bunfig", "tsconfig", "package-json"].map((file) => `--no-compile-autoload-${file}`),
];

/** Writes the executable, and the licences of what is in it, into `folder`. Any platform builds for any other. */
export async function buildExecutable(platform: Platform, folder: string): Promise<void> {
  const scratch = await mkdtemp(join(tmpdir(), "executable-"));
  try {
    // Bundled by esbuild first, so that the executable has the same code as the npm package.
    const { metafile } = await build({
      ...SPLIT_BUNDLE,
      entryPoints: { [EXECUTABLE]: "cmd/launch/executable.ts" },
      outdir: scratch,
      metafile: true,
      define: { "process.env.NODE_ENV": '"production"' },
      plugins: [inkWithoutDevMode],
    });
    await writeFile(join(folder, NOTICES_FILE), await licenceNotices([metafile], await bunNotices()));
    const outfile = resolve(folder, programFile(EXECUTABLE, platform));
    const target = [
      `--target=${platform.target.replace("aarch64", "arm64")}`,
      `--compile-executable-path=${await bunRuntime(platform)}`,
      `--outfile=${outfile}`,
    ];
    await execa(await bunRuntime(thisPlatform()), ["build", `${EXECUTABLE}.js`, ...COMPILE, ...target], {
      cwd: scratch,
    });
    if (platform.os === "darwin") await settleSignature(outfile, platform);
  } finally {
    await rm(scratch, { recursive: true, force: true });
  }
}

/**
 * macOS kills an executable whose signature does not match. Bun signs again only for Apple silicon, which demands a
 * signature. For Intel it leaves the runtime's own, which no longer matches, and Intel Macs need none.
 */
async function settleSignature(file: string, { arch }: Platform): Promise<void> {
  const executable = await readFile(file);
  const fault = signatureFault(executable);
  if (!fault) return;
  if (arch !== "amd64") throw new Error(`macOS would kill ${file}, as ${fault}; use another release of Bun`);
  await writeFile(file, withoutSignature(executable));
}
