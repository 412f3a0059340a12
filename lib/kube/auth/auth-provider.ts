import { readFile, writeFile } from "node:fs/promises";
import { OpenIDConnectAuth } from "@kubernetes/client-node/dist/oidc_auth.js";
import { isMap, isSeq, parseAllDocuments } from "yaml";
import { type Cluster, type ConfigSource, IN_MEMORY } from "../config/kubeconfig.ts";
import type { Settings } from "../config/settings.ts";
import { configError, KubeError, messageOf } from "../errors.ts";
import { createAgent, tlsOptions } from "../http/agent.ts";
import { chooseProxy } from "../http/proxy.ts";
import { parseAnswer, readBody } from "../http/response.ts";
import { send } from "../http/send.ts";
import { decodeText } from "../text.ts";

/** The token of a legacy `auth-provider` entry. `oidc` is the only provider that kubectl still has. */
export async function authProviderToken(user: Settings["user"]): Promise<string> {
  const { name, config = {} } = user["auth-provider"] ?? {};
  if (name !== "oidc") {
    throw configError(
      `the "${name}" auth provider was removed from Kubernetes: use its exec credential plugin`,
    );
  }
  const before = config["id-token"];
  const request: { headers: { Authorization?: string } } = { headers: {} };
  try {
    // It refreshes an expired token, in place.
    const entry = { name, authProvider: { name, config } };
    await new OpenIDConnectAuth().applyAuthentication(entry, request, { refresh: () => refresh(config) });
  } catch (cause) {
    throw new KubeError(`cannot refresh the OIDC login (${messageOf(cause)}): log in again`, {
      reason: "Credentials",
      cause,
    });
  }
  const token = config["id-token"];
  if (!token || !request.headers.Authorization) {
    throw new KubeError("the OIDC login has expired: log in again", { reason: "Credentials" });
  }
  if (token !== before && user.origin && user.origin.file !== IN_MEMORY)
    await saveTokens(user.origin, config);
  return token;
}

/** client-node's own exchange cannot start, as it gives its library a string for a URL, and omits the secret. */
async function refresh(
  config: Record<string, string>,
): Promise<{ id_token: string; refresh_token: string; expires_at: number }> {
  const {
    "idp-issuer-url": issuer = "",
    "client-id": id = "",
    "client-secret": secret,
    "refresh-token": old = "",
  } = config;
  const trust = {
    "certificate-authority": config["idp-certificate-authority"],
    "certificate-authority-data": config["idp-certificate-authority-data"],
  };
  const provider = await askIssuer(`${issuer.replace(/\/$/, "")}/.well-known/openid-configuration`, trust);
  const basic = btoa(`${encodeURIComponent(id)}:${encodeURIComponent(secret ?? "")}`);
  const { id_token, refresh_token = old } = await askIssuer(provider.token_endpoint ?? "", trust, {
    headers: secret ? { authorization: `Basic ${basic}` } : {},
    fields: new URLSearchParams({ grant_type: "refresh_token", refresh_token: old, client_id: id }),
  });
  if (!id_token) throw new Error("the issuer sent no ID token");
  return { id_token, refresh_token, expires_at: OpenIDConnectAuth.expirationFromToken(id_token) };
}

type Form = { headers: Record<string, string>; fields: URLSearchParams };

/** A GET, or the POST of a form. Unlike `fetch`, it uses the proxy and the authorities that kubectl would. */
async function askIssuer(
  address: string,
  trust: Cluster,
  form?: Form,
): Promise<Record<string, string | undefined>> {
  const url = new URL(address);
  const agent = await createAgent(url, trust, chooseProxy(url, undefined, process.env));
  const post = form && {
    method: "POST",
    headers: { ...form.headers, "content-type": "application/x-www-form-urlencoded" },
  };
  try {
    const options = { ...tlsOptions(url, trust, {}), agent, ...post };
    const response = await send(
      url,
      options,
      form && Buffer.from(String(form.fields)),
      AbortSignal.timeout(30_000),
    );
    if (response.statusCode !== 200) throw new Error(`${address} answered ${response.statusCode}`);
    return parseAnswer(String(await readBody(response)), address) as Record<string, string>;
  } finally {
    agent.destroy();
  }
}

/** An issuer may honour a refresh token only once, so not saving the next one would log kubectl out. */
async function saveTokens({ file, name }: ConfigSource, config: Record<string, string>): Promise<void> {
  const documents = parseAllDocuments(decodeText(await readFile(file)));
  const users = documents.find(({ contents }) => isMap(contents))?.get("users");
  const entry = isSeq(users)
    ? users.items.find((item) => isMap(item) && item.get("name") === name)
    : undefined;
  if (!isMap(entry)) return;
  for (const key of ["id-token", "refresh-token"]) {
    if (config[key]) entry.setIn(["user", "auth-provider", "config", key], config[key]);
  }
  await writeFile(file, documents.map((document) => document.toString({ lineWidth: 0 })).join(""));
}
