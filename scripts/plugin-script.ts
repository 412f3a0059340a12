// Builds the plugin for the npm package: one script, its code cache, and small programs that load them.
import { execFileSync } from "node:child_process";
import { isBuiltin } from "node:module";
import { join } from "node:path";
import { build, type Metafile, type Plugin } from "esbuild";
import { cacheFile, type Program, SCRIPT_FILE } from "../cmd/launch/script.ts";
import { BUNDLE, inkWithoutDevMode } from "./bundle.ts";

/**
 * A script cannot be an ES module, but esbuild refuses CommonJS for ink, which awaits at its top level.
 * In an ES bundle, whatever sits behind `import()` becomes an async function; so one without imports is also a valid script.
 */
export async function buildPluginScript(folder: string): Promise<Metafile> {
  const { metafile } = await build({
    ...BUNDLE,
    entryPoints: ["cmd/launch/entry.ts"],
    outfile: join(folder, SCRIPT_FILE),
    metafile: true,
    banner: { js: '(function (require, program) { "use strict";' },
    footer: { js: "})" },
    define: { "process.env.NODE_ENV": '"production"', "import.meta.url": `"file:///${SCRIPT_FILE}"` },
    plugins: [inkWithoutDevMode, requireBuiltins],
  });
  writeCodeCache(folder);
  return metafile;
}

export async function buildLauncher(outfile: string, program: Program): Promise<void> {
  const define = { PROGRAM: JSON.stringify(program) };
  await build({ ...BUNDLE, format: "cjs", entryPoints: ["cmd/launch/installed.ts"], outfile, define });
}

/** A cache holds the functions that have been compiled so far, so it is taken at the end of a typical run. */
function writeCodeCache(folder: string): void {
  const warmUp = `
    const script = new vm.Script(fs.readFileSync("${SCRIPT_FILE}", "utf8"));
    process.on("exit", () => fs.writeFileSync("${cacheFile()}", script.createCachedData()));
    script.runInThisContext()(require, "plugin");`;
  execFileSync(process.execPath, ["--eval", warmUp, "plugin", "status", "--local", "-f", "-"], {
    cwd: folder,
    input: "apiVersion: example.com/v1\nkind: Example\nmetadata:\n  name: a\nspec:\n  items:\n  - name: b\n",
  });
}

/** Turns each import of one of Node's modules into a `require`, which also waits until the importer runs. */
const requireBuiltins: Plugin = {
  name: "require-builtins",
  setup(build) {
    build.onResolve({ filter: /^[a-z]/ }, ({ path, namespace }) => {
      if (!isBuiltin(path)) return undefined;
      return namespace === "builtin" ? { path, external: true } : { path, namespace: "builtin" };
    });
    build.onLoad({ filter: /./, namespace: "builtin" }, ({ path }) => ({
      contents: `module.exports = require(${JSON.stringify(path)});`,
    }));
  },
};
