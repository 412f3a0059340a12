import { existsSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { UsageError } from "./exit.ts";

const MAX_BYTES = 256 * 1024;

/** Puts the user's own profiles in force. Only a file that was named has to exist. */
export async function loadProfiles(flag: string | undefined): Promise<void> {
  const named = flag ?? process.env.KUBECTL_RECONCILE_PROFILES;
  const path = named ?? join(homedir(), ".kube", "reconcile-profiles.yaml");
  if (named === "" || (!named && !existsSync(path))) return;
  const [{ decodeText }, { parseYamlDocuments }, { useProfiles }, { readProfiles }] = await Promise.all([
    import("../../lib/kube/text.ts"),
    import("../../lib/kube/yaml.ts"),
    import("../../lib/status/profiles/catalogue.ts"),
    import("../../lib/status/profiles/profiles-file.ts"),
  ]);
  try {
    const bytes = readFileSync(path);
    if (bytes.length > MAX_BYTES) throw new Error("it is larger than the limit of 256 KiB");
    useProfiles(readProfiles(parseYamlDocuments(decodeText(bytes))));
  } catch (cause) {
    const [problem] = (cause as Error).message.split("\n");
    throw new UsageError(`cannot use the profiles in ${path}: ${problem?.replace(/:$/, "")}`);
  }
}
