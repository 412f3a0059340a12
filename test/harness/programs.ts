import { chmod, mkdir, rm, symlink, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

const built = (name: string): string => fileURLToPath(new URL(`../../dist/${name}`, import.meta.url));

/** What `npm run build` makes, each for Node to run. Tests start the plugin with `pluginCommand`. */
export const programs = {
  plugin: built("kubectl-reconcile.cjs"),
  complete: built("kubectl_complete-reconcile.cjs"),
  sidecar: built("reconcile-sidecar.js"),
};

/** Set by `npm run test:executable`, to test that in place of the npm package's plugin. */
export const executable = process.env.PLUGIN_EXECUTABLE;

/** Run it as `execa(...pluginCommand(args), options)`. */
export function pluginCommand(args: string[]): [file: string, args: string[]] {
  return executable ? [executable, args] : [process.execPath, [programs.plugin, ...args]];
}

/** Fills a folder for PATH, under the names by which kubectl finds the plugin. */
export async function linkPrograms(folder: string): Promise<void> {
  await mkdir(folder, { recursive: true });
  const names = {
    "kubectl-reconcile": programs.plugin,
    "kubectl_complete-reconcile": programs.complete,
    "reconcile-sidecar": programs.sidecar,
  };
  for (const [name, program] of Object.entries(names)) {
    const file = join(folder, name);
    await rm(file, { force: true });
    if (executable && program !== programs.sidecar) {
      await symlink(executable, file);
    } else {
      await writeFile(file, `#!/bin/sh\nexec ${quote(process.execPath)} ${quote(program)} "$@"\n`);
      await chmod(file, 0o755);
    }
  }
}

function quote(text: string): string {
  return `'${text.replaceAll("'", "'\\''")}'`;
}
