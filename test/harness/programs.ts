import { chmod, mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

const built = (name: string): string => fileURLToPath(new URL(`../../dist/${name}`, import.meta.url));

/** What `npm run build` makes. Run one as `execa(process.execPath, [programs.plugin, …])`. */
export const programs = {
  plugin: built("kubectl-reconcile.cjs"),
  complete: built("kubectl_complete-reconcile.cjs"),
  sidecar: built("reconcile-sidecar.js"),
};

/** Fills a folder for PATH, under the names by which kubectl finds the plugin. */
export async function linkPrograms(folder: string): Promise<void> {
  await mkdir(folder, { recursive: true });
  const names = {
    "kubectl-reconcile": programs.plugin,
    "kubectl_complete-reconcile": programs.complete,
    "reconcile-sidecar": programs.sidecar,
  };
  for (const [name, program] of Object.entries(names)) {
    await writeFile(
      join(folder, name),
      `#!/bin/sh\nexec ${quote(process.execPath)} ${quote(program)} "$@"\n`,
    );
    await chmod(join(folder, name), 0o755);
  }
}

function quote(text: string): string {
  return `'${text.replaceAll("'", "'\\''")}'`;
}
