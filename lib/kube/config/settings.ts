import { existsSync, readFileSync } from "node:fs";
import { isIPv6 } from "node:net";
import { configError, KubeError } from "../errors.ts";
import type { Cluster, ConfigSource, Context, Kubeconfig, User } from "./kubeconfig.ts";

/** kubectl's standard flags, as commander names them. */
export type ConnectionFlags = {
  kubeconfig?: string;
  kuberc?: string;
  context?: string;
  cluster?: string;
  user?: string;
  namespace?: string;
  server?: string;
  token?: string;
  as?: string;
  asGroup?: string[];
  asUid?: string;
  certificateAuthority?: string;
  clientCertificate?: string;
  clientKey?: string;
  insecureSkipTlsVerify?: boolean;
  tlsServerName?: string;
  disableCompression?: boolean;
  /** Whole seconds, or a duration such as `1m30s`. `0` is no limit. */
  requestTimeout?: string;
  cacheDir?: string;
};

export type Settings = {
  cluster: Cluster & { server: string };
  user: User & { origin?: ConfigSource };
  kuberc?: string;
};

const SERVICE_ACCOUNT = "/var/run/secrets/kubernetes.io/serviceaccount";

/** Flags over the kubeconfig over the pod's service account. There is no default server. */
export function chooseSettings(config: Kubeconfig, flags: ConnectionFlags): Settings {
  const context = chooseContext(config, flags);
  const cluster =
    named(config.clusters, "cluster", flags.cluster) ?? config.clusters.get(context.cluster ?? "");
  const user = named(config.users, "user", flags.user) ?? config.users.get(context.user ?? "");
  const base = flags.server || cluster?.server ? { cluster, user } : inCluster();
  const server = flags.server || base?.cluster?.server;
  if (!server && context.cluster) {
    throw configError(
      `the kubeconfig has no server for the cluster "${flags.cluster || context.cluster}": fix it, or pick another --context`,
    );
  }
  if (!server) {
    throw new KubeError("no cluster is configured: set KUBECONFIG, or pass --kubeconfig or --context", {
      reason: "NoCluster",
    });
  }
  return {
    cluster: { ...overrideCluster(base?.cluster ?? {}, flags), server },
    user: overrideUser(base?.user ?? {}, flags),
    kuberc: flags.kuberc,
  };
}

export function chooseNamespace(config: Kubeconfig, flags: ConnectionFlags): string {
  return flags.namespace || String(chooseContext(config, flags).namespace || podNamespace() || "default");
}

function chooseContext(config: Kubeconfig, flags: ConnectionFlags): Context {
  return named(config.contexts, "context", flags.context || config.currentContext) ?? {};
}

function named<T>(entries: Map<string, T>, kind: string, name: string | undefined): T | undefined {
  if (!name) return undefined;
  if (entries.has(name)) return entries.get(name);
  throw configError(`the kubeconfig has no ${kind} "${name}": see \`kubectl config get-${kind}s\``);
}

function inCluster(): Settings | undefined {
  const { KUBERNETES_SERVICE_HOST: host, KUBERNETES_SERVICE_PORT: port } = process.env;
  if (!host || !port || !existsSync(`${SERVICE_ACCOUNT}/token`)) return undefined;
  return {
    cluster: {
      server: `https://${isIPv6(host) ? `[${host}]` : host}:${port}`,
      "certificate-authority": `${SERVICE_ACCOUNT}/ca.crt`,
    },
    user: { tokenFile: `${SERVICE_ACCOUNT}/token` },
  };
}

function podNamespace(): string | undefined {
  if (!inCluster()) return undefined;
  const file = `${SERVICE_ACCOUNT}/namespace`;
  return process.env.POD_NAMESPACE || (existsSync(file) ? readFileSync(file, "utf8").trim() : undefined);
}

function overrideCluster(base: Cluster, flags: ConnectionFlags): Cluster {
  const cluster = { ...base };
  // Either flag replaces the whole of the kubeconfig's choice of whom to trust.
  if (flags.certificateAuthority || flags.insecureSkipTlsVerify) {
    cluster["certificate-authority"] = flags.certificateAuthority;
    cluster["certificate-authority-data"] = undefined;
    cluster["insecure-skip-tls-verify"] = flags.insecureSkipTlsVerify;
  }
  // The kubeconfig's server name belongs to the kubeconfig's server.
  if (flags.tlsServerName || flags.server) cluster["tls-server-name"] = flags.tlsServerName;
  if (flags.disableCompression) cluster["disable-compression"] = true;
  const hasAuthority = cluster["certificate-authority"] || cluster["certificate-authority-data"];
  if (hasAuthority && cluster["insecure-skip-tls-verify"]) {
    throw configError("a certificate authority and insecure-skip-tls-verify are both set: keep only one");
  }
  return cluster;
}

function overrideUser(base: Settings["user"], flags: ConnectionFlags): Settings["user"] {
  const user = { ...base };
  if (flags.token) Object.assign(user, { token: flags.token, tokenFile: undefined });
  if (flags.clientCertificate) {
    user["client-certificate"] = flags.clientCertificate;
    user["client-certificate-data"] = undefined;
  }
  if (flags.clientKey) {
    user["client-key"] = flags.clientKey;
    user["client-key-data"] = undefined;
  }
  if (flags.as) user.as = flags.as;
  if (flags.asUid) user["as-uid"] = flags.asUid;
  if (flags.asGroup?.length) user["as-groups"] = flags.asGroup;
  if (!user.as && (user["as-uid"] || user["as-groups"]?.length)) {
    throw configError("impersonating a group or a uid needs a user too: add --as");
  }
  return user;
}
