import type { Agent } from "node:http";
import type { Agent as SecureAgent } from "node:https";
import { createRequire } from "node:module";
import { isIP } from "node:net";
import type { ConnectionOptions } from "node:tls";
import { authorityOf, type Cluster, type Credential } from "../config/kubeconfig.ts";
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

export async function createAgent(server: URL, cluster: Cluster, proxy: URL | undefined): Promise<Agent> {
  const agent = proxy
    ? (await import("./proxy-agent.ts")).createProxyAgent(proxy, POOL, authorityOf(cluster))
    : new (server.protocol === "https:" ? https : http).Agent(POOL);
  // Given with a request, this would keep Bun and newer Node from ever using a connection again. Given to a proxy
  // agent's constructor, it would check the proxy.
  (agent as SecureAgent).options.checkServerIdentity = (_host, certificate) =>
    tls.checkServerIdentity(serverName(server, cluster), certificate);
  return agent;
}

function serverName(server: URL, cluster: Cluster): string {
  return cluster["tls-server-name"] || bareHost(server);
}

/** The context is built once per credential: parsing certificates for each connection is costly. */
export function tlsOptions(server: URL, cluster: Cluster, { cert, key }: Credential): ConnectionOptions {
  if (server.protocol !== "https:") return {};
  const verify = cluster["insecure-skip-tls-verify"] !== true;
  const ca = authorityOf(cluster) ?? (verify ? systemRoots() : undefined);
  const name = serverName(server, cluster);
  try {
    return {
      // Like Go, trust an intermediate authority without asking for its root.
      secureContext: tls.createSecureContext({ ca, cert, key, allowPartialTrustChain: true }),
      // The agent pools connections by certificate, so a rotated one gets new connections.
      cert,
      rejectUnauthorized: verify,
      servername: isIP(name) ? "" : name,
    };
  } catch (error) {
    throw configError(`cannot use the client certificate and key (${messageOf(error)}): check them`, error);
  }
}
