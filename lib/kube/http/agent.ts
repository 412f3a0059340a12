import type { Agent } from "node:http";
import { createRequire } from "node:module";
import { isIP } from "node:net";
import type { ConnectionOptions } from "node:tls";
import type { Credential } from "../config/kubeconfig.ts";
import { authorityOf, type Cluster } from "../config/kubeconfig.ts";
import { configError, messageOf } from "../errors.ts";
import { bareHost } from "./proxy.ts";
import { systemRoots } from "./system-roots.ts";

// Importing these as ES modules runs their lazy getters, which on newer Node loads all of undici.
const load = createRequire(process.execPath);
export const http = load("node:http") as typeof import("node:http");
export const https = load("node:https") as typeof import("node:https");
const tls = load("node:tls") as typeof import("node:tls");

// Idle connections close well before the API server's 90 s and a load balancer's usual 60 s,
// so that a write is not sent down a connection that the other end is closing.
const POOL = { keepAlive: true, keepAliveMsecs: 15_000, timeout: 30_000, maxFreeSockets: 16 };

export async function createAgent(server: URL, proxy: URL | undefined, authority?: string): Promise<Agent> {
  const secure = server.protocol === "https:";
  if (!proxy) return secure ? new https.Agent(POOL) : new http.Agent(POOL);
  const { createProxyAgent } = await import("./proxy-agent.ts");
  return createProxyAgent(proxy, POOL, authority);
}

/** The context is built once per credential: parsing certificates for each connection is costly. */
export function tlsOptions(server: URL, cluster: Cluster, { cert, key }: Credential): ConnectionOptions {
  if (server.protocol !== "https:") return {};
  const verify = cluster["insecure-skip-tls-verify"] !== true;
  const ca = authorityOf(cluster) ?? (verify ? systemRoots() : undefined);
  const name = cluster["tls-server-name"] || bareHost(server);
  try {
    return {
      // Like Go, trust an intermediate authority without asking for its root.
      secureContext: tls.createSecureContext({ ca, cert, key, allowPartialTrustChain: true }),
      // The agent pools connections by certificate, so a rotated one gets new connections.
      cert,
      rejectUnauthorized: verify,
      servername: isIP(name) ? "" : name,
      checkServerIdentity: (_host, certificate) => tls.checkServerIdentity(name, certificate),
    };
  } catch (error) {
    throw configError(`cannot use the client certificate and key (${messageOf(error)}): check them`, error);
  }
}
