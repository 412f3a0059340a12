import { readFile, writeFile } from "node:fs/promises";
import { OpenIDConnectAuth } from "@kubernetes/client-node/dist/oidc_auth.js";
import { isMap, isSeq, parseDocument } from "yaml";
import { configError, KubeError, messageOf } from "../errors.ts";
import type { ConfigSource } from "./kubeconfig.ts";
import type { Settings } from "./settings.ts";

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
  if (token !== before && user.origin) await saveTokens(user.origin, config);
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
  const provider = await fetchJson(`${issuer.replace(/\/$/, "")}/.well-known/openid-configuration`);
  const basic = btoa(`${encodeURIComponent(id)}:${encodeURIComponent(secret ?? "")}`);
  const { id_token, refresh_token = old } = await fetchJson(provider.token_endpoint ?? "", {
    method: "POST",
    headers: secret ? { authorization: `Basic ${basic}` } : {},
    body: new URLSearchParams({ grant_type: "refresh_token", refresh_token: old, client_id: id }),
  });
  if (!id_token) throw new Error("the issuer sent no ID token");
  return { id_token, refresh_token, expires_at: OpenIDConnectAuth.expirationFromToken(id_token) };
}

async function fetchJson(url: string, request?: RequestInit): Promise<Record<string, string | undefined>> {
  const response = await fetch(url, { ...request, signal: AbortSignal.timeout(30_000) });
  if (!response.ok) throw new Error(`${url} answered ${response.status}`);
  return (await response.json()) as Record<string, string>;
}

/** An issuer may honour a refresh token only once, so not saving the next one would log kubectl out. */
async function saveTokens({ file, name }: ConfigSource, config: Record<string, string>): Promise<void> {
  const document = parseDocument(await readFile(file, "utf8"));
  const users = document.get("users");
  const entry = isSeq(users)
    ? users.items.find((item) => isMap(item) && item.get("name") === name)
    : undefined;
  if (!isMap(entry)) return;
  for (const key of ["id-token", "refresh-token"]) {
    if (config[key]) entry.setIn(["user", "auth-provider", "config", key], config[key]);
  }
  await writeFile(file, document.toString({ lineWidth: 0 }));
}
