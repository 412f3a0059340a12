// Builds dist/: the three programs, the library with its declarations, and the licences of what they bundle.
import { execFile } from "node:child_process";
import { rm, writeFile } from "node:fs/promises";
import { promisify } from "node:util";
import { type BuildOptions, build, type Metafile } from "esbuild";
import { SPLIT_BUNDLE } from "./bundle.ts";
import { licenceNotices, NOTICES_FILE } from "./notices.ts";
import { buildLauncher, buildPluginScript } from "./plugin-script.ts";

const LIBRARY = "lib/operator/index.ts";

const bundles: [name: string, entry: string, options: BuildOptions][] = [
  ["reconcile-sidecar", "sidecar/main.ts", { ...SPLIT_BUNDLE, external: ["better-sqlite3"] }],
  // Its users step through it in their own debugger.
  ["index", LIBRARY, { ...SPLIT_BUNDLE, minifySyntax: false, minifyWhitespace: false }],
];

await rm("dist", { recursive: true, force: true });
const [metafiles] = await Promise.all([
  Promise.all([buildPluginScript("dist"), ...bundles.map((spec) => bundle(...spec))]),
  buildLauncher("dist/kubectl-reconcile.cjs", "plugin"),
  buildLauncher("dist/kubectl_complete-reconcile.cjs", "complete"),
  writeDeclarations(),
]);
await writeFile(`dist/${NOTICES_FILE}`, await licenceNotices(metafiles));

async function bundle(name: string, entry: string, options: BuildOptions): Promise<Metafile> {
  const { metafile } = await build({
    ...options,
    entryPoints: { [name]: entry },
    outdir: "dist",
    chunkNames: `${name}/[name]-[hash]`,
    metafile: true,
  });
  return metafile;
}

async function writeDeclarations(): Promise<void> {
  const tsc = ["node_modules/typescript/bin/tsc", "--project", "scripts/tsconfig.library.json"];
  await promisify(execFile)(process.execPath, tsc);
}
