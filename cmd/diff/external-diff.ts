import { spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { objectName } from "../../lib/text/words.ts";
import type { Compared, TrackedObject } from "../render/diff.ts";
import { yamlSides } from "./unified.ts";

/** As kubectl does: the program gets two folders, with a file for each object, and then its own arguments. */
export function runExternalDiff(command: string, changed: Compared[]): void {
  if (changed.length === 0) return;
  const root = mkdtempSync(join(tmpdir(), "kubectl-reconcile-"));
  // Ctrl-C is for the program. Were we to end with it, the files would stay.
  const stay = (): void => {};
  process.on("SIGINT", stay);
  try {
    const folders = [join(root, "before"), join(root, "after")];
    for (const folder of folders) mkdirSync(folder);
    const names = new Set<string>();
    for (const { subject, difference } of changed) {
      const wanted = fileName(subject);
      const name = names.has(wanted) ? `${wanted}.${names.size}` : wanted;
      names.add(name);
      const sides = yamlSides(difference);
      for (const [side, folder] of folders.entries())
        writeFileSync(join(folder, `${name}.yaml`), sides[side] ?? "");
    }
    const [program = "", ...args] = command.split(/\s+/);
    const { error, status, signal } = spawnSync(program, [...folders, ...args], { stdio: "inherit" });
    if (error) throw new Error(`cannot run KUBECTL_EXTERNAL_DIFF "${program}": ${error.message}`);
    if (status !== 0 && status !== 1)
      throw new Error(`KUBECTL_EXTERNAL_DIFF "${program}" ended with ${status ?? signal}`);
  } finally {
    rmSync(root, { recursive: true, force: true });
    process.off("SIGINT", stay);
  }
}

function fileName({ object, tracker }: TrackedObject): string {
  const parts = [
    object.metadata.namespace,
    objectName(object, true),
    tracker?.shared && tracker.operator.name,
  ];
  // A file's name holds 255 bytes.
  return parts
    .filter(Boolean)
    .join(".")
    .replace(/[^\w.-]/g, ".")
    .slice(0, 220);
}
