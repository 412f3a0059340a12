import { createServer, type IncomingMessage, type Server, type ServerResponse } from "node:http";
import { FEATURES } from "../../lib/api/protocol.ts";
import { stringifyJson } from "../../lib/json/json.ts";
import { isLoopback } from "../config.ts";
import type { Context } from "../context.ts";
import type { Engine } from "../engine.ts";
import { logUnexpected } from "../problems.ts";
import { streamChanges } from "./changes.ts";
import { Refusal, refusalFor } from "./refusal.ts";
import { readBegin, readFinish, release } from "./requests.ts";
import { postBegin, postFinish } from "./routes.ts";

/** Each is one reconcile worker or one stream. Operators run a few, and seldom more than a hundred. */
const MAX_REQUESTS = 256;
/** Past this a connection is closed unanswered. */
const MAX_CONNECTIONS = 1024;

/** `currentEngine` throws a refusal while there is none. `closing` ends the change streams. */
export function createApiServer(context: Context, currentEngine: () => Engine, closing: AbortSignal): Server {
  let active = 0;
  const options = {
    requestTimeout: 30_000,
    headersTimeout: 10_000,
    connectionsCheckingInterval: 5_000,
    // Longer than Go's 90 s, so that it is the client that closes an idle connection, and never mid-request.
    keepAliveTimeout: 120_000,
  };
  const server = createServer(options, async (request, response) => {
    let engine: Engine | undefined;
    active++;
    // By this a client tells a 400 for a mistake in its steps from that of a sidecar which has no steps.
    response.setHeader("Reconcile-Features", FEATURES);
    try {
      if (active > MAX_REQUESTS)
        throw new Refusal("unavailable", `more than ${MAX_REQUESTS} requests are open at once; retry`);
      refuseBrowsers(request);
      engine = currentEngine();
      await route(engine, request, response, closing);
    } catch (error) {
      engine?.noteError(error);
      // A call in flight when its engine stopped meets a closed database, which is no surprise.
      const overtaken = engine?.broken.aborted && !refusalFor(error);
      refuse(
        context,
        overtaken ? new Refusal("unavailable", "the sidecar is restarting") : error,
        request,
        response,
      );
    } finally {
      active--;
      release(request);
    }
  });
  server.maxConnections = MAX_CONNECTIONS;
  return server;
}

async function route(
  engine: Engine,
  request: IncomingMessage,
  response: ServerResponse,
  closing: AbortSignal,
): Promise<void> {
  const [path, query] = (request.url ?? "").split("?", 2);
  switch (`${request.method} ${path}`) {
    case "POST /v1/begin":
      return send(response, 200, await postBegin(engine, await readBegin(request)));
    case "POST /v1/finish":
      return send(response, 200, await postFinish(engine, await readFinish(request)));
    case "GET /v1/changes":
      return streamChanges(engine, new URLSearchParams(query).get("resource"), response, closing);
    default:
      throw new Refusal(
        "not-found",
        "no such route; there are POST /v1/begin, POST /v1/finish and GET /v1/changes",
      );
  }
}

/** A port-forward or a sidecar run on a laptop puts this port within a browser's reach, by DNS rebinding too. */
function refuseBrowsers({ headers, socket }: IncomingMessage): void {
  if (headers.origin !== undefined || headers["sec-fetch-site"] !== undefined) {
    throw new Refusal("forbidden", "requests from web pages are refused; send no Origin header");
  }
  const overTcp = socket.localPort !== undefined;
  if (overTcp && !isLoopback((headers.host ?? "").replace(/:\d+$/, ""))) {
    throw new Refusal("forbidden", "the Host header must be 127.0.0.1, [::1] or localhost");
  }
}

function refuse({ log }: Context, error: unknown, request: IncomingMessage, response: ServerResponse): void {
  if (response.headersSent || response.destroyed) return void response.destroy();
  const known = refusalFor(error);
  const { status, code, message } =
    known ?? new Refusal("unavailable", "the sidecar failed unexpectedly; its log says where");
  if (!known) logUnexpected(log, error);
  else log.debug({ code }, "refused a request");
  // The rest of the body is read and dropped. Closing instead could reset the connection before the answer is read.
  request.resume();
  send(response, status, { error: { code, message } });
}

function send(response: ServerResponse, status: number, body: object): void {
  const text = `${stringifyJson(body)}\n`;
  response.writeHead(status, {
    "content-type": "application/json",
    "content-length": Buffer.byteLength(text),
  });
  response.end(text);
}
