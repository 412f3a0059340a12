// The plugin as one executable: Bun's runtime, with the plugin's bytecode inside.
import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { build } from "esbuild";
import { execa } from "execa";
import { bunRuntime } from "./bun-runtime.ts";
import { inkWithoutDevMode, SPLIT_BUNDLE } from "./bundle.ts";
import { licenceNotices, NOTICES_FILE } from "./notices.ts";
import { BUN_VERSION, type Platform, programFile, thisPlatform } from "./platforms.ts";

export const EXECUTABLE = "kubectl-reconcile";

const COMPILE = [
  "--compile",
  "--bytecode",
  "--format=esm",
  "--splitting",
  "--minify",
  // People run kubectl in checkouts of others' code. A .env there could set KUBECONFIG, and a bunfig.toml run a script.
  ...["dotenv", "bunfig", "tsconfig", "package-json"].map((file) => `--no-compile-autoload-${file}`),
];

const BUN_NOTICE = `Bun ${BUN_VERSION} (MIT), the runtime in this executable

It links JavaScriptCore and WebKit (LGPL-2) and other libraries. Their licences, their source, and how to link
Bun with a changed JavaScriptCore are at https://github.com/oven-sh/bun/blob/bun-v${BUN_VERSION}/LICENSE.md
`;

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
    await writeFile(join(folder, NOTICES_FILE), await licenceNotices([metafile], [BUN_NOTICE]));
    const target = [
      `--target=${platform.target.replace("aarch64", "arm64")}`,
      `--compile-executable-path=${await bunRuntime(platform)}`,
      `--outfile=${resolve(folder, programFile(EXECUTABLE, platform))}`,
    ];
    await execa(await bunRuntime(thisPlatform()), ["build", `${EXECUTABLE}.js`, ...COMPILE, ...target], {
      cwd: scratch,
    });
  } finally {
    await rm(scratch, { recursive: true, force: true });
  }
}
