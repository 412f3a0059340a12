import { Agent, type IncomingMessage, type RequestOptions, request } from "node:http";
import { text } from "node:stream/consumers";
import { field, type Json, parseJson, stringifyJson } from "../json/json.ts";
import { Deadline, pause } from "../kube/deadline.ts";
import { messageOf } from "../kube/errors.ts";

const DEFAULT_ADDRESS = "127.0.0.1:9876";
// About 3 s in all, which covers a restart of the sidecar. Past that, the controller's backoff takes over.
const RETRY_DELAYS_MS = [100, 200, 400, 800, 1600];
// A call may wait for several requests to a busy API server.
const CALL_TIMEOUT_MS = 60_000;

/** A refusal by the sidecar, or no answer from it. */
export class SidecarError extends Error {
  override readonly name = "SidecarError";
  /** The HTTP status, or 0 when there was no answer. */
  readonly status: number;
  /** The API's error code, such as `superseded`, or `unreachable`. */
  readonly code: string;

  constructor(message: string, { status, code, cause }: { status: number; code: string; cause?: unknown }) {
    super(message, cause === undefined ? undefined : { cause });
    this.status = status;
    this.code = code;
  }

  /** Whether later work has replaced the attempt that was reported. */
  get superseded(): boolean {
    return this.status === 409;
  }

  /** Whether the same request may succeed later. */
  get transient(): boolean {
    return this.status === 0 || this.status >= 500;
  }
}

/** HTTP to one sidecar. It has its own agent, because the global one may be set to use a proxy. */
export class Endpoint {
  readonly #address: string;
  readonly #target: RequestOptions;
  readonly #sendsSteps: boolean;

  constructor(address?: string, { sendsSteps = false } = {}) {
    this.#sendsSteps = sendsSteps;
    this.#address = address || process.env.RECONCILE_SIDECAR_ADDRESS || DEFAULT_ADDRESS;
    this.#target = { ...parseAddress(this.#address), agent: new Agent({ keepAlive: true }) };
  }

  /** Both of the API's calls are safe to repeat, so a lost reply is retried too. */
  async post(path: string, body: object, signal?: AbortSignal): Promise<Json> {
    const deadline = new Deadline(signal);
    deadline.start(CALL_TIMEOUT_MS, () => this.unreachable(`silent for ${CALL_TIMEOUT_MS / 1000}s`));
    try {
      for (let tries = 0; ; tries++) {
        try {
          return parseJson(await text(await this.open(path, deadline.signal, stringifyJson(body))));
        } catch (cause) {
          deadline.signal.throwIfAborted();
          const error = this.translate(cause);
          const delay = RETRY_DELAYS_MS[tries];
          if (!error.transient || delay === undefined) throw error;
          await pause(delay, deadline.signal);
        }
      }
    } finally {
      deadline.release();
    }
  }

  /** The body of a 200. With `body` it is a POST. */
  async open(path: string, signal: AbortSignal, body?: string): Promise<IncomingMessage> {
    const post =
      body === undefined ? {} : { method: "POST", headers: { "content-type": "application/json" } };
    const response = await new Promise<IncomingMessage>((resolve, reject) => {
      request({ ...this.#target, ...post, path, signal }, resolve)
        .on("error", reject)
        .end(body);
    });
    const status = response.statusCode ?? 0;
    // A sidecar with no holds would run a step that must not be repeated, or one that its window forbids.
    const hasHolds = /\bholds\b/.test(String(response.headers["reconcile-features"]));
    if (this.#sendsSteps && body !== undefined && status <= 400 && !hasHolds) {
      response.resume();
      const message = `the sidecar at ${this.#address} is too old for this library: upgrade its image`;
      throw new SidecarError(message, { status, code: "too-old" });
    }
    if (status === 200) return response;
    const error = field(parseJson(await text(response)), "error");
    throw new SidecarError(`the sidecar answered ${status}: ${field(error, "message")}`, {
      status,
      code: String(field(error, "code")),
    });
  }

  translate(cause: unknown): SidecarError {
    if (cause instanceof SidecarError) return cause;
    // The parser's message quotes the body, which may hold spec values.
    return cause instanceof SyntaxError
      ? this.unreachable("the reply is not JSON")
      : this.unreachable(messageOf(cause), cause);
  }

  unreachable(what: string, cause?: unknown): SidecarError {
    return new SidecarError(
      `no answer from the sidecar at ${this.#address} (${what}): check that it runs, and its --listen`,
      { status: 0, code: "unreachable", cause },
    );
  }
}

function parseAddress(address: string): RequestOptions {
  const socketPath = /^unix:(.+)$/.exec(address)?.[1];
  if (socketPath) return { socketPath };
  const [, ipv6, host, port] = /^(?:\[([\da-f:]+)\]|([\w.-]+)):(\d+)$/i.exec(address) ?? [];
  if (Number(port) > 0 && Number(port) < 65_536) return { host: ipv6 ?? host, port: Number(port) };
  throw new Error(
    `${JSON.stringify(address)} is not a sidecar address: use HOST:PORT, such as ${DEFAULT_ADDRESS}, or unix:PATH`,
  );
}
