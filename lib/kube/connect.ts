import { parseDuration } from "../json/duration.ts";
import type { JsonObject } from "../json/json.ts";
import { KubeClient } from "./client.ts";
import { IN_MEMORY, loadKubeconfig, mergeKubeconfigs } from "./config/kubeconfig.ts";
import { type ConnectionFlags, chooseNamespace, chooseSettings } from "./config/settings.ts";
import { configError, messageOf } from "./errors.ts";
import { createAgent } from "./http/agent.ts";
import { chooseProxy } from "./http/proxy.ts";
import { Transport, type TransportOptions } from "./transport.ts";

type ConnectOptions = Pick<TransportOptions, "userAgent" | "onRequest" | "onWarning" | "scrubByDefault"> & {
  /** Whether `~/.kube/config` is read when neither `--kubeconfig` nor KUBECONFIG is set. Default true. */
  homeKubeconfig?: boolean;
  /** A parsed kubeconfig, in place of any file. Its relative paths are from the current folder. */
  config?: JsonObject;
};

// The API server gives up on a request after 60 s, so nothing slower can succeed.
const DEFAULT_TIMEOUT_MS = 60_000;

/** Reads the configuration as kubectl does. No request is sent, and no credential plugin run, until one is needed. */
export async function connect(flags: ConnectionFlags, options: ConnectOptions): Promise<KubeClient> {
  const timeoutMs = parseTimeout(flags.requestTimeout);
  const config = options.config
    ? mergeKubeconfigs([[IN_MEMORY, options.config]])
    : await loadKubeconfig(flags.kubeconfig, options.homeKubeconfig);
  const settings = chooseSettings(config, flags);
  const url = parseServer(String(settings.cluster.server));
  const proxy = chooseProxy(url, settings.cluster["proxy-url"], process.env);
  const agent = await createAgent(url, settings.cluster, proxy);
  const transport = new Transport(url, settings, agent, { ...options, timeoutMs, proxy });
  return new KubeClient(transport, chooseNamespace(config, flags));
}

/** The namespace that `connect` would choose. It needs no cluster, and no kubeconfig. */
export async function defaultNamespace(flags: ConnectionFlags): Promise<string> {
  return flags.namespace || chooseNamespace(await loadKubeconfig(flags.kubeconfig), flags);
}

function parseServer(server: string): URL {
  const url = server.includes("://") ? server : `https://${server}`;
  if (URL.canParse(url) && /^https?:/.test(url)) return new URL(url);
  throw configError(`the server "${server}" is not a URL such as https://host:6443`);
}

function parseTimeout(text: string | undefined): number {
  if (text === undefined) return DEFAULT_TIMEOUT_MS;
  try {
    return /^\d+$/.test(text) ? Number(text) * 1000 : parseDuration(text);
  } catch (error) {
    throw configError(`--request-timeout: ${messageOf(error)}`, error);
  }
}
