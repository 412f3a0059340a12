import { once } from "node:events";
import { readFileSync } from "node:fs";
import type { IncomingMessage, ServerResponse } from "node:http";
import { Agent, createServer, request as httpsRequest } from "node:https";
import type { AddressInfo } from "node:net";
import type { ControlPlane } from "./control-plane.ts";

export type SeenRequest = {
  method: string;
  path: string;
  query: URLSearchParams;
  headers: IncomingMessage["headers"];
  watch: boolean;
  /** Set once the API server, or a fault, has answered. */
  status?: number;
};

export type FaultAction =
  /** Drops the connection. The API server never sees the request. */
  | "reset"
  /** Never answers. The API server never sees the request. */
  | "stall"
  /** The API server does the work, and the connection drops instead of the answer. */
  | "lose-reply"
  /** Answers in the API server's place: with `body`, or else a Status. */
  | { status: number; retryAfter?: number; body?: string }
  /** Holds the request, which it may edit, until the function resolves. Then it goes through. */
  | ((request: SeenRequest) => unknown);

export type Fault = {
  action: FaultAction;
  when?: (request: SeenRequest) => boolean;
  times?: number;
  /** Runs when the API server has answered, before the client can know. */
  onAnswer?: () => unknown;
};

export type FaultProxy = {
  /** Pass it as `server` to `serviceAccountKubeconfig`. It presents the API server's own certificate. */
  url: string;
  /** The administrator's, through the proxy. */
  kubeconfig: string;
  /** Every request so far, in order. A test may empty it. */
  requests: SeenRequest[];
  /** Applies to the next `times` requests that match, by default all. The result lifts the fault. */
  fault(fault: Fault): () => void;
  clearFaults(): void;
  /** These act on the watches that are open now. A stalled one stays open, and gets nothing more. */
  resetWatches(when?: Fault["when"]): void;
  stallWatches(when?: Fault["when"]): void;
  endWatches(when?: Fault["when"]): void;
  stop(): Promise<void>;
};

type OpenWatch = { seen: SeenRequest; answer: IncomingMessage; response: ServerResponse };

/** Stands between a client and the API server, on loopback, and misbehaves on request. */
export async function startProxy(cluster: ControlPlane): Promise<FaultProxy> {
  const cert = readFileSync(cluster.certFile);
  const agent = new Agent({ keepAlive: true, ca: cert, timeout: 30_000 });
  const requests: SeenRequest[] = [];
  const faults = new Set<Fault>();
  const watches = new Set<OpenWatch>();

  function takeFault(seen: SeenRequest): Fault | undefined {
    const fault = [...faults].find(({ when }) => when?.(seen) ?? true);
    if (fault?.times !== undefined && --fault.times <= 0) faults.delete(fault);
    return fault;
  }

  function forward(
    seen: SeenRequest,
    request: IncomingMessage,
    response: ServerResponse,
    fault: Fault | undefined,
  ): void {
    const path = `${seen.path}?${seen.query}`;
    const upstream = httpsRequest(
      cluster.url,
      { agent, method: seen.method, path, headers: seen.headers },
      (answer) => {
        seen.status = answer.statusCode;
        answer.on("error", () => response.destroy());
        fault?.onAnswer?.();
        if (fault?.action === "lose-reply") return response.destroy();
        response.writeHead(answer.statusCode ?? 502, answer.headers).flushHeaders();
        answer.pipe(response);
        if (!seen.watch) return;
        const watch = { seen, answer, response };
        watches.add(watch);
        response.on("close", () => watches.delete(watch));
      },
    );
    upstream.on("error", () => response.destroy());
    response.on("close", () => upstream.destroy());
    request.pipe(upstream);
  }

  const server = createServer({ cert, key: readFileSync(cluster.keyFile) }, async (request, response) => {
    const { pathname: path, searchParams: query } = new URL(request.url ?? "/", cluster.url);
    const watch = ["true", "1"].includes(query.get("watch") ?? "");
    // Node joins repeated headers with commas, which would make one group of several.
    const groups = request.headersDistinct["impersonate-group"];
    const headers = { ...request.headers, ...(groups && { "impersonate-group": groups }) };
    const seen: SeenRequest = {
      method: request.method ?? "GET",
      path,
      query,
      headers,
      watch,
    };
    requests.push(seen);
    const fault = takeFault(seen);
    const action = fault?.action;
    if (action === "stall") return;
    if (action === "reset") return response.destroy();
    if (typeof action === "object") return refuse(seen, response, action);
    if (typeof action === "function") await action(seen);
    if (!response.destroyed) forward(seen, request, response, fault);
  });
  // As long as the API server's. Node's 5 s would add resets that no test asked for.
  server.keepAliveTimeout = 90_000;
  await once(server.listen(0, "127.0.0.1"), "listening");
  const url = `https://127.0.0.1:${(server.address() as AddressInfo).port}`;

  const onWatches = (act: (response: ServerResponse) => void) => (when?: Fault["when"]) => {
    for (const { seen, answer, response } of watches) {
      if (when && !when(seen)) continue;
      answer.unpipe(response);
      act(response);
    }
  };
  return {
    url,
    kubeconfig: cluster.writeKubeconfig({ token: cluster.token }, { server: url }),
    requests,
    fault(given) {
      const fault = { ...given };
      faults.add(fault);
      return () => void faults.delete(fault);
    },
    clearFaults: () => faults.clear(),
    resetWatches: onWatches((response) => response.destroy()),
    stallWatches: onWatches(() => {}),
    endWatches: onWatches((response) => response.end()),
    async stop() {
      const closed = new Promise((resolve) => server.close(resolve));
      server.closeAllConnections();
      agent.destroy();
      await closed;
    },
  };
}

function refuse(
  seen: SeenRequest,
  response: ServerResponse,
  { status, retryAfter, body }: Extract<FaultAction, { status: number }>,
): void {
  seen.status = status;
  response.writeHead(status, {
    "content-type": "application/json",
    ...(retryAfter !== undefined && { "retry-after": retryAfter }),
  });
  const message = "injected by the fault proxy";
  response.end(
    body ?? JSON.stringify({ kind: "Status", apiVersion: "v1", status: "Failure", code: status, message }),
  );
}
