import { once } from "node:events";
import type { Readable } from "node:stream";
import { text } from "node:stream/consumers";
import spawn from "cross-spawn";
import { field, type Json, parseJson } from "../../json/json.ts";
import { authorityOf, type Cluster, type Credential, type ExecConfig } from "../config/kubeconfig.ts";
import { checkPluginPolicy } from "../config/kuberc.ts";
import { findProgram } from "../config/paths.ts";
import { KubeError, messageOf } from "../errors.ts";

/**
 * Runs a credential plugin. It gets our stderr and, on a terminal, our stdin, because a login may
 * print a URL or ask for a code. client-node's runner allows neither.
 */
export async function runExecPlugin(
  exec: ExecConfig,
  cluster: Cluster,
  kuberc?: string,
): Promise<Credential> {
  if (!exec.command) throw failure(exec, "has no command: fix the kubeconfig");
  await checkPluginPolicy(String(exec.command), kuberc);
  const interactive = exec.interactiveMode !== "Never" && Boolean(process.stdin.isTTY);
  if (exec.interactiveMode === "Always" && !interactive)
    throw failure(exec, "needs a terminal on standard input");
  const info = {
    kind: "ExecCredential",
    apiVersion: exec.apiVersion,
    spec: { interactive, cluster: exec.provideClusterInfo ? clusterInfo(cluster) : undefined },
  };
  return readCredential(exec, await run(exec, JSON.stringify(info), interactive));
}

async function run(exec: ExecConfig, info: string, interactive: boolean): Promise<string> {
  // Found on our own PATH, not on one that the kubeconfig sets, so that it is the program that the kuberc allowed.
  const program = findProgram(String(exec.command));
  if (!program) {
    throw failure(
      exec,
      `is not executable, or was not found: ${exec.installHint ?? "install it, or fix the kubeconfig"}`,
    );
  }
  const env = Object.fromEntries((exec.env ?? []).map(({ name, value }) => [name, value]));
  // cross-spawn also runs the .cmd files that Windows installs of gcloud and az consist of.
  const child = spawn(program, (exec.args ?? []).map(String), {
    env: { ...process.env, ...env, KUBERNETES_EXEC_INFO: info },
    stdio: [interactive ? "inherit" : "ignore", "pipe", "inherit"],
  });
  const [output, [code, signal]] = await Promise.all([
    text(child.stdout as Readable),
    once(child, "close"),
  ]).catch((error) => {
    throw failure(exec, `could not be run: ${messageOf(error)}`, error);
  });
  if (code !== 0) throw failure(exec, `failed (${signal ?? `exit code ${code}`}): log in again`);
  return output;
}

function clusterInfo(cluster: Cluster): object {
  const authority = authorityOf(cluster);
  return {
    server: cluster.server,
    "tls-server-name": cluster["tls-server-name"],
    "insecure-skip-tls-verify": cluster["insecure-skip-tls-verify"],
    "certificate-authority-data": authority && Buffer.from(authority).toString("base64"),
    "proxy-url": cluster["proxy-url"],
    "disable-compression": cluster["disable-compression"],
    config: cluster.extensions?.find(({ name }) => name === "client.authentication.k8s.io/exec")?.extension,
  };
}

function readCredential(exec: ExecConfig, output: string): Credential {
  let answer: Json;
  try {
    answer = parseJson(output);
  } catch {
    // The parser's message quotes the output, which may be a token.
    throw failure(exec, "did not print an ExecCredential as JSON");
  }
  if (field(answer, "apiVersion") !== exec.apiVersion) {
    throw failure(exec, `did not answer in ${exec.apiVersion}: fix exec.apiVersion in the kubeconfig`);
  }
  const [token, cert, key, expiry] = [
    "token",
    "clientCertificateData",
    "clientKeyData",
    "expirationTimestamp",
  ].map((name) => String(field(answer, "status", name) ?? "") || undefined);
  if (!token && !(cert && key)) throw failure(exec, "gave neither a token nor a certificate with its key");
  return {
    authorization: token && `Bearer ${token}`,
    cert,
    key,
    expiresAt: expiry ? Date.parse(expiry) : undefined,
  };
}

function failure(exec: ExecConfig, what: string, cause?: unknown): KubeError {
  return new KubeError(`the credential plugin "${exec.command ?? ""}" ${what}`, {
    reason: "Credentials",
    cause,
  });
}
