// The plugin as a Node single executable application: a copy of the running Node with the script and its code cache inside.
import { existsSync } from "node:fs";
import { chmod, copyFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { execa } from "execa";
import { CACHE_FILE, SCRIPT_FILE } from "../cmd/launch/script.ts";
import { licenceNotices, NOTICES_FILE } from "./notices.ts";
import { buildLauncher, buildPluginScript } from "./plugin-script.ts";
import { EXECUTABLE } from "./release-manifest.ts";

const FUSE = "NODE_SEA_FUSE_fce680ab2cc467b6e072b8b5df1996b2";

/** Writes the executable, and the licences of all that is in it, into `folder`. */
export async function buildExecutable(folder: string, scratch: string): Promise<void> {
  await copyFile(nodeLicence(), join(folder, "LICENSE-node.txt"));
  await writeFile(join(folder, NOTICES_FILE), await licenceNotices([await buildPluginScript(scratch)]));
  await buildLauncher("cmd/launch/executable.ts", join(scratch, "main.js"));

  const config = {
    main: "main.js",
    output: "main.blob",
    assets: { [SCRIPT_FILE]: SCRIPT_FILE, [CACHE_FILE]: CACHE_FILE },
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
