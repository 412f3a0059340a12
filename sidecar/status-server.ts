import { createServer, type Server } from "node:http";
import type { Context } from "./context.ts";
import type { Gauges } from "./metrics.ts";
import type { Supervisor } from "./supervisor.ts";

const QUEUE_HORIZON_MS = 60_000;

/** `/healthz` says only that the process serves, as a restart would cure none of the cluster's faults. */
export function createStatusServer(context: Context, supervisor: Supervisor): Server {
  const { metrics, clock } = context;
  const server = createServer(
    { requestTimeout: 10_000, headersTimeout: 10_000 },
    async ({ url }, response) => {
      const path = url?.split("?")[0];
      if (path === "/healthz") return void response.end("ok\n");
      if (path !== "/metrics") return void response.writeHead(404).end("there are /healthz and /metrics\n");
      const text = await metrics.text(gaugesOf(context, supervisor), clock.now());
      response.writeHead(200, { "content-type": metrics.contentType }).end(text);
    },
  );
  server.maxConnections = 128;
  return server;
}

function gaugesOf({ clock, problems, lease }: Context, supervisor: Supervisor): Gauges {
  const now = clock.now();
  const kinds = supervisor.ask((engine) =>
    engine.kinds().map((kind) => ({
      resource: kind.resource,
      tally: engine.store.queue.tally(kind.id),
      depth: engine.store.queue.depth(kind.id, now, now + QUEUE_HORIZON_MS),
      refused: engine.store.refusals.summary(kind.id, now),
      steps: engine.store.standings.of(kind.id).steps.all(),
      rollout: engine.store.turns.report(kind),
    })),
  );
  return { kinds, problems: problems.list().length, leaseHeld: lease.held };
}
