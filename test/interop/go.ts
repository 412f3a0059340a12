import { join } from "node:path";
import { execa, type ResultPromise } from "execa";
import { inRepo } from "../examples/rig.ts";

/** One setting of cgo for every command, so that they all share the build cache. */
export const GO_ENV = { CGO_ENABLED: "0" };

export function go(module: string, ...args: string[]): ResultPromise {
  return execa("go", args, { cwd: inRepo(module), env: GO_ENV });
}

/** Builds a package of the module into the folder, and returns the program. */
export async function build(module: string, name: string, folder: string): Promise<string> {
  const program = join(folder, "go-operator");
  await go(module, "build", "-ldflags=-s -w", "-o", program, name);
  return program;
}
