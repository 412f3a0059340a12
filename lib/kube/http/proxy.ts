import { BlockList, isIP } from "node:net";
import { configError } from "../errors.ts";

/** The proxy for a server, by Go's rules and kubectl's addition of CIDR ranges to NO_PROXY. */
export function chooseProxy(
  server: URL,
  proxyUrl: string | undefined,
  env: NodeJS.ProcessEnv,
): URL | undefined {
  if (proxyUrl) return parseProxy(proxyUrl);
  const proxy =
    server.protocol === "https:" ? env.HTTPS_PROXY || env.https_proxy : env.HTTP_PROXY || env.http_proxy;
  if (!proxy) return undefined;
  const exceptions = (env.NO_PROXY || env.no_proxy || "").toLowerCase().split(",");
  const direct =
    server.hostname === "localhost" ||
    ["127.0.0.0/8", "::1", ...exceptions].some((entry) => matches(entry.trim(), server));
  return direct ? undefined : parseProxy(proxy);
}

function parseProxy(text: string): URL {
  const url = text.includes("://") ? text : `http://${text}`;
  if (URL.canParse(url) && /^(https?|socks5h?):/i.test(url)) return new URL(url);
  // The value is left out because it may hold a password.
  throw configError("the proxy is not an http, https or socks5 URL: check proxy-url and HTTPS_PROXY");
}

export function bareHost(url: URL): string {
  return url.hostname.replace(/^\[|\]$/g, "");
}

function matches(entry: string, server: URL): boolean {
  if (entry === "*") return true;
  const host = bareHost(server);
  const [address = "", bits] = entry.split("/");
  if (isIP(address)) return inRange(host, address, bits);
  const [, name = "", port] = /^\[?(.*?)\]?(?::(\d+))?$/.exec(entry) ?? [];
  if (!name || (port && port !== (server.port || (server.protocol === "https:" ? "443" : "80"))))
    return false;
  if (isIP(name)) return inRange(host, name);
  // `example.com` covers itself and its subdomains; `.example.com` and `*.example.com` only the latter.
  const domain = name.replace(/^\*\./, ".");
  return (
    !isIP(host) && (domain.startsWith(".") ? host : `.${host}`).endsWith(`.${domain.replace(/^\./, "")}`)
  );
}

function inRange(host: string, address: string, bits?: string): boolean {
  const [family, width] = isIP(address) === 4 ? (["ipv4", 32] as const) : (["ipv6", 128] as const);
  if (
    isIP(host) !== isIP(address) ||
    (bits !== undefined && !(/^\d+$/.test(bits) && Number(bits) <= width))
  ) {
    return false;
  }
  const range = new BlockList();
  range.addSubnet(address, Number(bits ?? width), family);
  return range.check(host, family);
}
