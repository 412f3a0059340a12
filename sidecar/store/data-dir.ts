import { randomBytes } from "node:crypto";
import { mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";

/**
 * This replica's name, which lasts as long as its data folder: through a container's restart, but not a pod's.
 * A pod's name would not do, as a StatefulSet's old pod may still run when its namesake starts.
 */
export function replicaName(dataDir: string, pod: string): string {
  const file = join(dataDir, "replica");
  const fresh = `${pod}_${randomBytes(4).toString("hex")}`;
  try {
    mkdirSync(dataDir, { recursive: true, mode: 0o700 });
    writeFileSync(file, fresh, { flag: "wx" });
    return fresh;
  } catch {
    return storedName(file, pod) ?? fresh;
  }
}

/** Makes the next start a new replica. False if the disk refuses. */
export function forgetReplicaName(dataDir: string): boolean {
  try {
    rmSync(join(dataDir, "replica"), { force: true });
    return true;
  } catch {
    return false;
  }
}

/** A new name is always safe, so a disk that fails here is left for the cache to report. */
function storedName(file: string, pod: string): string | undefined {
  try {
    const name = readFileSync(file, "utf8");
    return name.startsWith(`${pod}_`) && /_[0-9a-f]{8}$/.test(name) ? name : undefined;
  } catch {
    return undefined;
  }
}
