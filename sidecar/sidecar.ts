import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pino } from "pino";
import { connect } from "../lib/kube/connect.ts";
import { Activity } from "../lib/loops/activity.ts";
import { secretPathsOf } from "../lib/masker/schema.ts";
import { drain, listen } from "./api/listen.ts";
import { createApiServer } from "./api/server.ts";
import { clusterClock } from "./clock.ts";
import { type Config, VERSION } from "./config.ts";
import type { Context } from "./context.ts";
import { LeaseKeeper } from "./controllers/lease.ts";
import type { KindReport } from "./controllers/lease-report.ts";
import { stampReport } from "./controllers/stamp-erasures.ts";
import type { Engine } from "./engine.ts";
import { Metrics } from "./metrics.ts";
import { Problems } from "./problems.ts";
import { createStatusServer } from "./status-server.ts";
import { forgetReplicaName, replicaName } from "./store/data-dir.ts";
import { Supervisor } from "./supervisor.ts";
import { runTaskGroup } from "./task-group.ts";

/** Serves until `stopping` aborts. Start-up waits for nothing in the cluster. */
export async function runSidecar(config: Config, stopping: AbortSignal): Promise<void> {
  const dataDir = config.dataDir ?? mkdtempSync(join(tmpdir(), "reconcile-sidecar-"));
  if (!config.dataDir) process.once("exit", () => rmSync(dataDir, { recursive: true, force: true }));
  const context = await createContext(config, dataDir);
  const { client, log, lease } = context;
  const supervisor = new Supervisor(context, dataDir);

  const streams = new AbortController();
  const api = createApiServer(context, () => supervisor.engine(), streams.signal);
  const status = createStatusServer(context, supervisor);
  const addresses = {
    api: await listen(api, config.listen),
    metrics: config.metricsListen && (await listen(status, config.metricsListen)),
  };
  log.info(
    { ...addresses, version: VERSION, replica: context.replica, namespace: client.namespace },
    "listening",
  );

  lease.onStopped = () => supervisor.ask(({ store }) => [store.queue.evaluateAttempts()]);
  let openRuns: string[] | undefined;
  await runTaskGroup(new AbortController().signal, [
    (signal) => supervisor.run(signal),
    (signal) => lease.run(() => supervisor.ask(kindReports), signal),
    // The others stop only after this, as the calls in flight need them.
    async (signal) => {
      if (!stopping.aborted) await once(stopping, "abort", { signal });
      streams.abort();
      await Promise.all([drain(api), drain(status)]);
      [openRuns] = supervisor.ask(({ calls: { local } }) => (local.serving ? [local.openRuns()] : []));
    },
  ]);
  await lease.release(openRuns && forgetReplicaName(dataDir) ? openRuns : undefined);
  client.close();
  log.info("stopped");
}

async function createContext(config: Config, dataDir: string): Promise<Context & { lease: LeaseKeeper }> {
  const log = pino({
    level: config.logLevel,
    base: { operator: config.operator },
    timestamp: pino.stdTimeFunctions.isoTime,
    formatters: { level: (level) => ({ level }) },
  });
  const metrics = new Metrics(config.operator);
  const client = await connect(
    // A reconcile waits on these requests, so a stalled one is better failed and tried again.
    { kubeconfig: config.kubeconfig, namespace: config.namespace, requestTimeout: "15" },
    {
      userAgent: `reconcile-sidecar/${VERSION}`,
      homeKubeconfig: false,
      onRequest: ({ method, status }) => metrics.apiRequests.inc({ method, code: status }),
    },
  );
  const replica = replicaName(dataDir, config.pod);
  const shared = {
    config,
    client,
    clock: clusterClock(client),
    replica,
    log,
    metrics,
    problems: new Problems(log),
    activity: new Activity(),
  };
  return { ...shared, lease: new LeaseKeeper(shared) };
}

function kindReports(engine: Engine): KindReport[] {
  const { config, clock } = engine.context;
  return engine.kinds().map((kind) => ({
    type: kind.type,
    rules: kind.rules,
    listKeys: kind.listKeys,
    secretPaths: secretPathsOf(kind.schema),
    stamp: { ...stampReport(engine, kind), mode: config.status },
    refusedWrites: engine.store.refusals.summary(kind.id, clock.now()),
    rollout: engine.store.turns.report(kind),
  }));
}
