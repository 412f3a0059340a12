import { type Credential, readNamedFile, readPem, type User } from "../config/kubeconfig.ts";
import type { Settings } from "../config/settings.ts";
import { configError } from "../errors.ts";

// client-go's period. The kubelet replaces a projected token minutes before it expires.
const REREAD_MS = 60_000;

/** Holds the current credential. Concurrent requests share one load, so a login prompts once. */
export class Credentials {
  readonly #settings: Settings;
  #current?: Credential;
  #loading?: Promise<Credential>;

  constructor(settings: Settings) {
    this.#settings = settings;
  }

  async get(): Promise<Credential> {
    if (this.#current && Date.now() < (this.#current.expiresAt ?? Infinity)) return this.#current;
    this.#loading ??= load(this.#settings).finally(() => {
      this.#loading = undefined;
    });
    this.#current = await this.#loading;
    return this.#current;
  }

  /** After a 401: loads again, and says whether that gave something else to try. */
  async renew(refused: Credential): Promise<boolean> {
    if (this.#current === refused) this.#current = undefined;
    const fresh = await this.get();
    return fresh.authorization !== refused.authorization || fresh.cert !== refused.cert;
  }
}

async function load({ cluster, user, kuberc }: Settings): Promise<Credential> {
  // Like kubectl, send no secret in the clear.
  if (cluster.server.startsWith("http://")) return {};
  const cert = readPem(user["client-certificate-data"], user["client-certificate"]);
  const key = readPem(user["client-key-data"], user["client-key"]);
  if (cert && !key) throw configError("the client certificate has no key: set client-key or --client-key");
  const authorization = await staticAuthorization(user);
  if (user.exec && !authorization && !cert) {
    const { runExecPlugin } = await import("./exec-plugin.ts");
    return runExecPlugin(user.exec, cluster, kuberc);
  }
  return { authorization, cert, key, expiresAt: Date.now() + REREAD_MS };
}

async function staticAuthorization(user: Settings["user"]): Promise<string | undefined> {
  const token = user.tokenFile ? readNamedFile(user.tokenFile) : user.token;
  // A token file is empty while it is being rewritten. Accepting that would send anonymous requests for a minute.
  if (user.tokenFile && !token?.trim()) throw configError(`the token file ${user.tokenFile} is empty`);
  if (token) return bearer(String(token).trim());
  if (user.username)
    return `Basic ${Buffer.from(`${user.username}:${user.password ?? ""}`).toString("base64")}`;
  if (!user["auth-provider"]) return undefined;
  const { authProviderToken } = await import("./auth-provider.ts");
  return `Bearer ${await authProviderToken(user)}`;
}

function bearer(token: string): string {
  if (/[^ -~]/.test(token))
    throw configError("the token has a line break or another stray character: copy it again");
  return `Bearer ${token}`;
}

export function impersonationHeaders(user: User): Record<string, string | string[]> {
  if (!user.as) return {};
  const headers: Record<string, string | string[]> = { "impersonate-user": headerText(user.as) };
  if (user["as-uid"]) headers["impersonate-uid"] = headerText(user["as-uid"]);
  if (user["as-groups"]?.length) headers["impersonate-group"] = user["as-groups"].map(headerText);
  for (const [key, values] of Object.entries(user["as-user-extra"] ?? {})) {
    headers[`impersonate-extra-${encodeURIComponent(key)}`] = values.map(headerText);
  }
  return headers;
}

/** Node writes headers as Latin-1, and the server reads them as UTF-8. */
function headerText(text: string): string {
  return Buffer.from(String(text)).toString("latin1");
}
