import type { Agent, AgentOptions } from "node:http";
import { HttpProxyAgent, HttpsProxyAgent } from "hpagent";
import { SocksProxyAgent } from "socks-proxy-agent";

export function createProxyAgent(proxy: URL, secure: boolean, pool: AgentOptions): Agent {
  if (!proxy.protocol.startsWith("socks"))
    return new (secure ? HttpsProxyAgent : HttpProxyAgent)({ ...pool, proxy });
  // Go lets the proxy resolve the name, whichever of the two schemes is given.
  // This agent's timeout would also end a connection that is in use, such as a quiet watch's.
  return new SocksProxyAgent(proxy.href.replace(/^socks5:/, "socks5h:"), { ...pool, timeout: undefined });
}
