import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { stringify } from "yaml";
import manifest from "../package.json" with { type: "json" };

export const EXECUTABLE = "kubectl-reconcile";

/** In Go's names, as krew has them. */
type Platform = { os: string; arch: string };

const PLATFORMS = ["darwin", "linux"].flatMap((os) => ["amd64", "arm64"].map((arch) => ({ os, arch })));

export function thisPlatform(): Platform {
  const here = process.arch === "x64" ? "amd64" : process.arch;
  const platform = PLATFORMS.find(({ os, arch }) => os === process.platform && arch === here);
  if (!platform) throw new Error(`there is no archive for ${process.platform} on ${here}: install with npm`);
  return platform;
}

export function archiveName({ os, arch }: Platform): string {
  return `${EXECUTABLE}-v${manifest.version}-${os}-${arch}.tar.gz`;
}

export async function writeManifest(file: string, folder: string, baseUrl: string): Promise<void> {
  const built = PLATFORMS.filter((platform) => existsSync(join(folder, archiveName(platform))));
  const platforms = await Promise.all(
    built.map(async (platform) => ({
      selector: { matchLabels: platform },
      uri: `${baseUrl.replace(/\/$/, "")}/${archiveName(platform)}`,
      sha256: createHash("sha256")
        .update(await readFile(join(folder, archiveName(platform))))
        .digest("hex"),
      bin: EXECUTABLE,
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
