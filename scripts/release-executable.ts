// The plugin as a Node single executable application: a copy of the running Node with one script inside.
import { existsSync } from "node:fs";
import { chmod, copyFile, writeFile } from "node:fs/promises";
import { isBuiltin } from "node:module";
import { join } from "node:path";
import { build, type Metafile, type Plugin } from "esbuild";
import { execa } from "execa";
import { PLUGIN_BUNDLE } from "./bundle.ts";
import { licenceNotices, NOTICES_FILE } from "./notices.ts";
import { EXECUTABLE } from "./release-manifest.ts";

const FUSE = "NODE_SEA_FUSE_fce680ab2cc467b6e072b8b5df1996b2";

/** Writes the executable, and the licences of all that is in it, into `folder`. */
export async function buildExecutable(folder: string, scratch: string): Promise<void> {
  await copyFile(nodeLicence(), join(folder, "LICENSE-node.txt"));
  await writeFile(
    join(folder, NOTICES_FILE),
    await licenceNotices([await bundleScript(join(scratch, "main.js"))]),
  );

  const config = {
    main: "main.js",
    output: "main.blob",
    useCodeCache: true,
    disableExperimentalSEAWarning: true,
  };
  await writeFile(join(scratch, "config.json"), JSON.stringify(config));
  await execa(process.execPath, ["--experimental-sea-config", "config.json"], { cwd: scratch });

  const executable = join(folder, EXECUTABLE);
  const macOS = process.platform === "darwin";
  await copyFile(process.execPath, executable);
  await chmod(executable, 0o755);
  if (macOS) await execa("codesign", ["--remove-signature", executable]);
  const where = ["--sentinel-fuse", FUSE, ...(macOS ? ["--macho-segment-name", "NODE_SEA"] : [])];
  await execa("postject", [executable, "NODE_SEA_BLOB", join(scratch, config.output), ...where], {
    preferLocal: true,
  });
  if (macOS) await execa("codesign", ["--sign", "-", executable]);
  await execa(executable, ["--version"]);
}

/** Also refuses a Node whose copy would not run by itself. */
function nodeLicence(): string {
  const shared = Object.entries(process.config.variables).some(
    ([name, value]) => name.startsWith("node_shared") && String(value) === "true",
  );
  const places = ["LICENSE", "share/doc/nodejs/LICENSE", "share/doc/node/LICENSE"];
  const licence = places.map((place) => join(process.execPath, "../..", place)).find(existsSync);
  if (licence && !shared) return licence;
  const problem = shared ? "needs shared libraries that users lack" : "came without its LICENSE file";
  throw new Error(
    `${process.execPath} ${problem}: run the release with one of the Node project's own builds`,
  );
}

/**
 * Node wants a CommonJS script here, but esbuild refuses that format for ink, which awaits at its top level.
 * In an ES bundle, whatever sits behind `import()` becomes an async function; so one without imports is also a valid script.
 */
async function bundleScript(outfile: string): Promise<Metafile> {
  const { metafile } = await build({
    ...PLUGIN_BUNDLE,
    entryPoints: ["scripts/release-main.ts"],
    outfile,
    metafile: true,
    banner: { js: '"use strict";' },
    define: { ...PLUGIN_BUNDLE.define, "import.meta.url": `"file:///${EXECUTABLE}"` },
    plugins: [...(PLUGIN_BUNDLE.plugins ?? []), requireBuiltins],
  });
  return metafile;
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
