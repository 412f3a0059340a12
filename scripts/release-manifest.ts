import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { stringify } from "yaml";
import manifest from "../package.json" with { type: "json" };
import { EXECUTABLE } from "./executable.ts";
import { nameOf, PLATFORMS, type Platform, programFile } from "./platforms.ts";

export function archiveName(platform: Platform): string {
  return `${EXECUTABLE}-v${manifest.version}-${nameOf(platform)}.tar.gz`;
}

export async function writeManifest(file: string, folder: string, baseUrl: string): Promise<void> {
  const built = PLATFORMS.filter((platform) => existsSync(join(folder, archiveName(platform))));
  const platforms = await Promise.all(
    built.map(async (platform) => ({
      selector: { matchLabels: { os: platform.os, arch: platform.arch } },
      uri: `${baseUrl.replace(/\/$/, "")}/${archiveName(platform)}`,
      sha256: createHash("sha256")
        .update(await readFile(join(folder, archiveName(platform))))
        .digest("hex"),
      bin: programFile(EXECUTABLE, platform),
    })),
  );
  const plugin = {
    apiVersion: "krew.googlecontainertools.github.com/v1alpha2",
    kind: "Plugin",
    metadata: { name: "reconcile" },
    spec: {
      version: `v${manifest.version}`,
      shortDescription: "Show what an operator has yet to apply, and why",
      description:
        "Shows which edits an operator has applied and which still wait, explains why,\n" +
        "and triggers or awaits a reconcile. It reads any object's status; with\n" +
        "reconcile-sidecar in the operator's pod it also has old values and history.\n",
      platforms,
    },
  };
  const header =
    "# Written by `npm run release`, for the archives that it built. Run that again before installing.\n";
  await writeFile(file, header + stringify(plugin, { lineWidth: 0 }));
}
