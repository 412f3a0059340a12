import type { Agent, IncomingMessage, OutgoingHttpHeaders } from "node:http";
import type { ConnectionOptions } from "node:tls";
import { getOrCreate } from "../json/get-or-create.ts";
import type { Scrub } from "../masker/server.ts";
import { Credentials, impersonationHeaders } from "./auth/credentials.ts";
import type { Credential } from "./config/kubeconfig.ts";
import type { Settings } from "./config/settings.ts";
import { abortable, Deadline } from "./deadline.ts";
import { codeOf, KubeError, networkError, responseError, timeoutError } from "./errors.ts";
import { tlsOptions } from "./http/agent.ts";
import { isRedirect, readBody, redirectTarget, warningsOf } from "./http/response.ts";
import { send } from "./http/send.ts";
import { ServerClock } from "./http/server-clock.ts";

export type Query = Record<string, string | number | boolean | undefined>;

type HttpRequest = {
  method: string;
  path: string;
  query?: Query;
  headers?: OutgoingHttpHeaders;
  body?: string;
  /** A longer answer is dropped, and throws with the reason `TooLarge`. */
  maxBytes?: number;
  compressed?: boolean;
  /** Masks the server's refusal and warnings, in place of `scrubByDefault`. */
  scrub?: Scrub;
  signal?: AbortSignal;
};

export type TransportOptions = {
  userAgent: string;
  /** Zero is no limit. */
  timeoutMs: number;
  /** The one that the agent uses, to be named in errors. */
  proxy?: URL;
  /** Called for every request sent. The status is 0 when there was no answer. */
  onRequest?: (info: { method: string; status: number }) => void;
  /** Called for each of the server's warnings. */
  onWarning?: (text: string) => void;
  /** Masks the server's refusals and warnings, which may quote the object that was written. */
  scrubByDefault?: (method: string) => Scrub;
};

// Go's limit.
const MAX_REDIRECTS = 10;

/** Authenticated HTTP to one API server. It throws a `KubeError`, or the reason of the caller's signal. */
export class Transport {
  readonly server: string;
  /** The limit for one request. Zero is none. */
  readonly timeoutMs: number;
  readonly clock = new ServerClock();
  readonly #url: URL;
  readonly #settings: Settings;
  readonly #agent: Agent;
  readonly #options: TransportOptions;
  readonly #credentials: Credentials;
  readonly #headers: OutgoingHttpHeaders;
  readonly #tls = new WeakMap<Credential, ConnectionOptions>();
  #closed = false;

  constructor(url: URL, settings: Settings, agent: Agent, options: TransportOptions) {
    this.server = `${url.origin}${url.pathname.replace(/\/+$/, "")}`;
    this.timeoutMs = options.timeoutMs;
    this.#url = url;
    this.#settings = settings;
    this.#agent = agent;
    this.#options = options;
    this.#credentials = new Credentials(settings);
    this.#headers = { "user-agent": options.userAgent, ...impersonationHeaders(settings.user) };
  }

  /** The whole body of a successful answer. */
  async bytes(request: HttpRequest): Promise<Buffer> {
    const gzip = this.#settings.cluster["disable-compression"] ? {} : { "accept-encoding": "gzip" };
    const deadline = new Deadline(request.signal);
    try {
      const headers = { ...gzip, ...request.headers };
      const response = await this.#open({ ...request, headers }, deadline, this.timeoutMs);
      return await readBody(response, request);
    } catch (error) {
      throw this.#translate(error, deadline);
    } finally {
      deadline.release();
    }
  }

  /**
   * The body as it arrives, after one empty chunk that says the server accepted the request.
   * Only time spent waiting for the server counts as silence, not time that the consumer takes.
   */
  async *stream(request: HttpRequest, silenceMs: number): AsyncGenerator<string> {
    const deadline = new Deadline(request.signal);
    let response: IncomingMessage | undefined;
    try {
      response = await this.#open(request, deadline, silenceMs);
      deadline.pause();
      yield "";
      this.#limit(deadline, silenceMs);
      for await (const chunk of response.setEncoding("utf8")) {
        deadline.pause();
        yield chunk;
        this.#limit(deadline, silenceMs);
      }
    } catch (error) {
      throw this.#translate(error, deadline);
    } finally {
      deadline.release();
      response?.destroy();
    }
  }

  close(): void {
    this.#closed = true;
    this.#agent.destroy();
  }

  async #open(request: HttpRequest, deadline: Deadline, limitMs: number): Promise<IncomingMessage> {
    for (let renewed = false; ; renewed = true) {
      // The clock does not run during a login, which may wait for a person.
      const credential = await abortable(this.#credentials.get(), deadline.signal);
      this.#limit(deadline, limitMs);
      const response = await this.#follow(request, credential, deadline.signal);
      const status = response.statusCode ?? 0;
      if (status >= 200 && status < 300) return response;
      const body = (await readBody(response)).toString();
      deadline.pause();
      if (
        status === 401 &&
        !renewed &&
        (await abortable(this.#credentials.renew(credential), deadline.signal))
      )
        continue;
      throw responseError(
        status,
        body,
        request.path,
        response.headers["retry-after"],
        this.#scrubOf(request),
      );
    }
  }

  async #follow(request: HttpRequest, credential: Credential, signal: AbortSignal): Promise<IncomingMessage> {
    let url = new URL(this.server + request.path + queryString(request.query));
    for (let redirects = 0; ; redirects++) {
      const response = await this.#send(url, request, credential, signal);
      for (const text of warningsOf(response)) this.#options.onWarning?.(this.#scrubOf(request)(text));
      if (!isRedirect(response) || redirects === MAX_REDIRECTS) return response;
      await readBody(response);
      url = redirectTarget(response, request.method, url);
    }
  }

  async #send(
    url: URL,
    request: HttpRequest,
    credential: Credential,
    signal: AbortSignal,
  ): Promise<IncomingMessage> {
    signal.throwIfAborted();
    if (this.#closed)
      throw new KubeError(`the connection to ${this.server} was closed`, { reason: "Closed" });
    const { method } = request;
    // As bytes, because Node would encode the headers together with a string body, and so twice.
    const body = request.body === undefined ? undefined : Buffer.from(request.body);
    const { authorization } = credential;
    const headers = { ...this.#headers, ...request.headers, ...(authorization && { authorization }) };
    const tls = getOrCreate(this.#tls, credential, () =>
      tlsOptions(this.#url, this.#settings.cluster, credential),
    );
    const options = { ...tls, agent: this.#agent, method, headers };
    let status = 0;
    const sentAt = performance.now();
    try {
      const response = await send(url, options, body, signal);
      status = response.statusCode ?? 0;
      // A 5xx may come from a load balancer, which has its own clock.
      if (status < 500) this.clock.observe(response.headers.date, sentAt, performance.now());
      return response;
    } finally {
      this.#options.onRequest?.({ method, status });
    }
  }

  #scrubOf({ scrub, method }: HttpRequest): Scrub {
    return scrub ?? this.#options.scrubByDefault?.(method) ?? ((said) => said);
  }

  #limit(deadline: Deadline, ms: number): void {
    deadline.start(ms, () => timeoutError(this.server, ms));
  }

  #translate(error: unknown, { signal }: Deadline): unknown {
    if (signal.aborted) return signal.reason;
    if (error instanceof KubeError) return error;
    const { proxy } = this.#options;
    return networkError(proxy ? `${this.server} through the proxy ${proxy.host}` : this.server, error);
  }
}

export function wasReset(error: KubeError): boolean {
  return ["ECONNRESET", "EPIPE"].includes(codeOf(error.cause) ?? "");
}

function queryString(query: Query = {}): string {
  const given = Object.entries(query).filter(([, value]) => value !== undefined && value !== "");
  const text = new URLSearchParams(
    given.map(([key, value]): [string, string] => [key, String(value)]),
  ).toString();
  return text && `?${text}`;
}
