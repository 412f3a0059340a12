// The one part of kubectl's preferences file that binds a plugin: which credential plugins may run.
import { join } from "node:path";
import { field, type Json } from "../../json/json.ts";
import { codeOf, configError, messageOf } from "../errors.ts";
import { findProgram, kubeFolder } from "./paths.ts";
import { readYaml } from "./read-yaml.ts";

/**
 * Throws unless the kuberc lets `command` run. A kuberc that cannot be understood allows nothing.
 * `flag` is `--kuberc`.
 */
export async function checkPluginPolicy(command: string, flag: string | undefined): Promise<void> {
  const { KUBERC, KUBECTL_KUBERC } = process.env;
  const named = flag || KUBERC;
  if (!flag && (KUBERC === "off" || KUBECTL_KUBERC?.toLowerCase() === "false")) return;
  const file = named || join(kubeFolder(), "kuberc");
  const problem = refusal(await readPreference(file, Boolean(named)), command);
  if (problem) throw configError(`the credential plugin "${command}" may not run: in ${file}, ${problem}`);
}

async function readPreference(file: string, required: boolean): Promise<Json | undefined> {
  try {
    const documents = await readYaml(file);
    const preference = documents.find((document) => field(document, "kind") === "Preference");
    if (!preference && documents.length > 0) throw new Error("it has no object of kind Preference");
    return preference;
  } catch (error) {
    if (!required && codeOf(error) === "ENOENT") return undefined;
    throw configError(
      `cannot read the kuberc ${file} (${messageOf(error)}): fix it, or set KUBERC=off`,
      error,
    );
  }
}

function refusal(preference: Json | undefined, command: string): string | undefined {
  const policy = field(preference, "credentialPluginPolicy") || "AllowAll";
  const allowlist = field(preference, "credentialPluginAllowlist");
  if (policy === "DenyAll") return "credentialPluginPolicy is DenyAll";
  if (policy === "AllowAll")
    return allowlist ? "credentialPluginAllowlist needs credentialPluginPolicy: Allowlist" : undefined;
  if (policy !== "Allowlist") return "credentialPluginPolicy should be AllowAll, DenyAll or Allowlist";
  const program = findProgram(command);
  const allowed = (Array.isArray(allowlist) ? allowlist : [])
    // Kubernetes 1.35 calls the field `name`.
    .map((entry) => field(entry, "command") || field(entry, "name"))
    .some(
      (entry) =>
        entry === command || (program && typeof entry === "string" && findProgram(entry) === program),
    );
  return allowed ? undefined : "credentialPluginAllowlist does not list it";
}
