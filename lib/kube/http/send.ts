import type { IncomingMessage } from "node:http";
import type { RequestOptions } from "node:https";
import { PROXY_REFUSED } from "../errors.ts";
import { http, https } from "./agent.ts";
import { bareHost } from "./proxy.ts";

/** One request. It resolves when the answer's headers have come, and the signal also ends its body. */
export function send(
  url: URL,
  options: RequestOptions,
  body: Buffer | undefined,
  signal: AbortSignal,
): Promise<IncomingMessage> {
  // Without the protocol, a proxy agent guesses it, and then never finds the connections that it has kept.
  const target = {
    protocol: url.protocol,
    host: bareHost(url),
    port: url.port,
    path: url.pathname + url.search,
  };
  const headers = { ...options.headers, ...(body && { "content-length": body.length }) };
  return new Promise((resolve, reject) => {
    const outgoing = (url.protocol === "https:" ? https : http).request(
      { ...target, ...options, headers },
      resolve,
    );
    const fail = (error: unknown): void => {
      outgoing.destroy();
      reject(error);
    };
    // A request that waits for a proxy's tunnel has no socket yet, and so reports no error.
    signal.addEventListener("abort", () => fail(signal.reason));
    // The agent would pass a proxy's refusal on as if the server had sent it.
    outgoing.on("proxyConnect", ({ statusCode }: { statusCode: number }) => {
      // A 5xx says that the proxy could not reach the cluster.
      const code = statusCode < 500 ? PROXY_REFUSED : undefined;
      if (statusCode !== 200) fail(Object.assign(new Error(`the proxy answered ${statusCode}`), { code }));
    });
    outgoing.on("error", reject).end(body);
  });
}
