import { join } from "node:path";
import { npmPackage } from "./npm-package.ts";
import { BUN_VERSION, type Platform, programFile } from "./platforms.ts";

/** The path of a platform's Bun. */
export async function bunRuntime(platform: Platform): Promise<string> {
  const folder = await npmPackage(`@oven/${platform.target}@${BUN_VERSION}`, platform.integrity);
  return join(folder, "bin", programFile("bun", platform));
}
