import type { Agent, AgentOptions } from "node:http";
import { HttpsProxyAgent } from "https-proxy-agent";
import { SocksProxyAgent } from "socks-proxy-agent";
import { systemRoots } from "./system-roots.ts";

/** `authority` is the kubeconfig's, which kubectl also trusts for an https proxy. */
export function createProxyAgent(proxy: URL, pool: AgentOptions, authority?: string): Agent {
  if (proxy.protocol.startsWith("socks")) {
    // Go lets the proxy resolve the name, whichever of the two schemes is given.
    // This agent's timeout would also end a connection that is in use, such as a quiet watch's.
    return new SocksProxyAgent(proxy.href.replace(/^socks5:/, "socks5h:"), { ...pool, timeout: undefined });
  }
  const ca = proxy.protocol === "https:" ? [...systemRoots(), ...(authority ? [authority] : [])] : undefined;
  return new HttpsProxyAgent(proxy, { ...pool, ca, allowPartialTrustChain: true });
}
