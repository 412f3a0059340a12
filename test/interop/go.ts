import { join } from "node:path";
import { execa, type ResultPromise } from "execa";
import { inRepo } from "../examples/rig.ts";

/** One setting of cgo for every command, so that they all share the build cache. */
export function go(module: string, ...args: string[]): ResultPromise {
  return execa("go", args, { cwd: inRepo(module), env: { CGO_ENABLED: "0" } });
}

/** Builds a package of examples/go into the folder, and returns the program. */
export async function buildExample(name: string, folder: string): Promise<string> {
  const program = join(folder, "go-operator");
  await go("examples/go", "build", "-ldflags=-s -w", "-o", program, name);
  return program;
}
