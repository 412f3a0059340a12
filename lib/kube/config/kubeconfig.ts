import { readFileSync } from "node:fs";
import { delimiter, dirname, join, resolve, sep } from "node:path";
import { field, isObject, type Json, type JsonObject } from "../../json/json.ts";
import { codeOf, configError, messageOf } from "../errors.ts";
import { kubeFolder } from "./paths.ts";
import { readYaml } from "./read-yaml.ts";

export type Cluster = {
  server?: string;
  "certificate-authority"?: string;
  "certificate-authority-data"?: string;
  "insecure-skip-tls-verify"?: boolean;
  "tls-server-name"?: string;
  "proxy-url"?: string;
  "disable-compression"?: boolean;
  extensions?: { name: string; extension?: Json }[];
};

export type ExecConfig = {
  apiVersion?: string;
  command?: string;
  args?: string[];
  env?: { name: string; value: string }[];
  installHint?: string;
  provideClusterInfo?: boolean;
  interactiveMode?: "Never" | "IfAvailable" | "Always";
};

export type User = {
  token?: string;
  tokenFile?: string;
  username?: string;
  password?: string;
  "client-certificate"?: string;
  "client-certificate-data"?: string;
  "client-key"?: string;
  "client-key-data"?: string;
  as?: string;
  "as-uid"?: string;
  "as-groups"?: string[];
  "as-user-extra"?: Record<string, string[]>;
  exec?: ExecConfig;
  "auth-provider"?: { name?: string; config?: Record<string, string> };
};

export type Credential = { authorization?: string; cert?: string; key?: string; expiresAt?: number };

export type Context = { cluster?: string; user?: string; namespace?: string };

/** Where an entry was defined. */
export type ConfigSource = { name: string; file: string };

/** In place of a file's name, for a kubeconfig that a program handed over. */
export const IN_MEMORY = "KubeConfig";

export type Kubeconfig = {
  currentContext?: string;
  clusters: Map<string, Cluster>;
  users: Map<string, User & { origin: ConfigSource }>;
  contexts: Map<string, Context>;
};

/**
 * Merges as kubectl does: the first file to define a name, or `current-context`, wins.
 * client-node's loader is not used: it refuses duplicates, and drops `tokenFile` and `as-groups`.
 */
export async function loadKubeconfig(explicitFile: string | undefined, useHome = true): Promise<Kubeconfig> {
  const documents: [file: string, config: JsonObject][] = [];
  for (const file of kubeconfigFiles(explicitFile, useHome))
    documents.push([file, await readConfig(file, Boolean(explicitFile))]);
  return mergeKubeconfigs(documents);
}

/** Relative paths in a document are taken from the folder of its file. */
export function mergeKubeconfigs(documents: [file: string, config: JsonObject][]): Kubeconfig {
  const merged: Kubeconfig = { clusters: new Map(), users: new Map(), contexts: new Map() };
  for (const [file, config] of documents) {
    merged.currentContext ||= String(config["current-context"] ?? "");
    addEntries(merged.clusters, config, "cluster", file);
    addEntries(merged.users, config, "user", file);
    addEntries(merged.contexts, config, "context", file);
  }
  return merged;
}

function kubeconfigFiles(explicitFile: string | undefined, useHome: boolean): string[] {
  if (explicitFile) return [explicitFile];
  if (process.env.KUBECONFIG) return process.env.KUBECONFIG.split(delimiter).filter(Boolean);
  return useHome ? [join(kubeFolder(), "config")] : [];
}

async function readConfig(file: string, required: boolean): Promise<JsonObject> {
  let config: unknown;
  try {
    // kubectl reads only the first document.
    [config = {}] = await readYaml(file);
  } catch (error) {
    if (codeOf(error) !== "ENOENT") {
      throw configError(`cannot read the kubeconfig ${file}: ${messageOf(error)}`, error);
    }
    if (required) throw configError(`the kubeconfig ${file} does not exist: check --kubeconfig`, error);
    return {};
  }
  if (!isObject(config)) throw configError(`${file} is not a kubeconfig: it should hold a YAML mapping`);
  return config;
}

const LIST_FIELDS = ["as-groups", "exec.args", "exec.env", "extensions"];
const PATH_FIELDS = ["certificate-authority", "client-certificate", "client-key", "tokenFile"];

function addEntries(into: Map<string, unknown>, config: JsonObject, kind: string, file: string): void {
  const entries = config[`${kind}s`] ?? [];
  if (!Array.isArray(entries)) throw configError(`in the kubeconfig ${file}, "${kind}s" should be a list`);
  for (const entry of entries) {
    const name = String(field(entry, "name") ?? "");
    const value = field(entry, kind);
    if (into.has(name)) continue;
    const wrong = LIST_FIELDS.find((path) => !Array.isArray(field(value, ...path.split(".")) ?? []));
    if (wrong)
      throw configError(`in the kubeconfig ${file}, "${wrong}" of the ${kind} "${name}" should be a list`);
    into.set(name, { ...(isObject(value) ? withAbsolutePaths(value, file) : {}), origin: { name, file } });
  }
}

/** Paths are relative to the file that holds them. A bare command name is for PATH to find. */
function withAbsolutePaths(entry: JsonObject, file: string): JsonObject {
  const result = { ...entry };
  for (const key of PATH_FIELDS) {
    if (entry[key]) result[key] = resolve(dirname(file), String(entry[key]));
  }
  const command = field(entry, "exec", "command");
  if (isObject(entry.exec) && typeof command === "string" && command.includes(sep)) {
    result.exec = { ...entry.exec, command: resolve(dirname(file), command) };
  }
  return result;
}

/** A kubeconfig gives each certificate and key either inline, in base64, or as a file. */
export function readPem(data: string | undefined, file: string | undefined): string | undefined {
  if (data) return Buffer.from(data, "base64").toString();
  return file ? readNamedFile(file) : undefined;
}

export function authorityOf(cluster: Cluster): string | undefined {
  return readPem(cluster["certificate-authority-data"], cluster["certificate-authority"]);
}

export function readNamedFile(file: string): string {
  try {
    return readFileSync(file, "utf8");
  } catch (error) {
    throw configError(
      `cannot read ${file} (${codeOf(error)}): check the kubeconfig or flag that names it`,
      error,
    );
  }
}
