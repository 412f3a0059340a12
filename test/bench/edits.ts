// How long a burst of edits takes to be applied, and what it costs in writes.
import { setTimeout as sleep } from "node:timers/promises";
import { field } from "../../lib/json/json.ts";
import type { KubeObject } from "../../lib/json/object.ts";
import { listWatch } from "../../lib/kube/list-watch.ts";
import type { ResourceType } from "../../lib/kube/resource.ts";
import { BUCKETS } from "../examples/rig.ts";
import type { ControlPlane } from "../harness/control-plane.ts";
import { createBuckets, editBuckets, withCluster, withSidecar } from "./fleet.ts";
import {
  apiServerCpuMs,
  clusterReads,
  clusterWrites,
  cpuMs,
  type Figure,
  median,
  ratio,
  statusWrites,
} from "./measure.ts";
import { type Operator, startGoOperator, startKopf } from "./operators.ts";
import { rounds, runCases, size } from "./sizes.ts";

export const EDITS = size(2_000);
const ROUNDS = rounds(2);

/** Where an operator writes down that it has applied a generation. The edits set `retentionDays` to it. */
type Evidence = { type: ResourceType; shows(object: KubeObject, generation: number): boolean };

export const STAMPED: Evidence = {
  type: BUCKETS,
  shows: ({ status }, generation) => field(status, "lastApplied", "generation") === generation,
};
const OBSERVED: Evidence = {
  type: BUCKETS,
  shows: ({ status }, generation) => field(status, "observedGeneration") === generation,
};
const HANDLED: Evidence = {
  type: BUCKETS,
  shows({ metadata }, generation) {
    const handled = metadata.annotations?.["kopf.zalando.org/last-handled-configuration"];
    return (
      handled !== undefined && (generation === 1 || JSON.parse(handled).spec.retentionDays === generation)
    );
  },
};

export async function benchEdits(): Promise<Figure[]> {
  const ours = (steps: number): Promise<Result> =>
    withCluster((cluster) =>
      withSidecar(cluster, async ({ address, pid }) =>
        bursts(cluster, await startGoOperator(cluster, address, steps), STAMPED, pid),
      ),
    );
  const kopf = (handlers: number): Promise<Result> =>
    withCluster(async (cluster) => bursts(cluster, await startKopf(cluster, handlers), HANDLED));
  const results = await runCases({
    "three steps": () => ours(3),
    "kopf, three handlers": () => kopf(3),
    "one step": () => ours(1),
    "kopf, one handler": () => kopf(1),
    "begin and finish": () => ours(0),
    "no sidecar": () =>
      withCluster(async (cluster) => bursts(cluster, await startGoOperator(cluster), OBSERVED)),
  });
  type Name = keyof typeof results;
  const compared = (name: Name, base: Name): Figure[] => {
    const [own, rival] = [results[name], results[base]];
    if (!own || !rival) return [];
    const { ms, podMs } = own;
    return [
      ratio(`Edits applied and stamped: ${name}, over ${base}`, ms, rival.ms),
      ratio("  the pod's CPU for an edit", podMs, rival.podMs),
    ];
  };
  return [
    ...compared("three steps", "kopf, three handlers"),
    ...compared("one step", "kopf, one handler"),
    ...compared("begin and finish", "kopf, one handler"),
    ...compared("one step", "no sidecar"),
    ...Object.entries(results).map(([name, { writes, ofStatus, reads, serverMs, podMs, sidecarMs }]) => ({
      name: `Writes for an edit: ${name}`,
      value: writes,
      from:
        `${ofStatus.toFixed(2)} of them to status; ${reads.toFixed(2)} reads; CPU in ms: API server ` +
        `${serverMs.toFixed(2)}, pod ${podMs.toFixed(2)}, of which the sidecar ${sidecarMs.toFixed(2)}`,
    })),
  ];
}

type Costs = Record<"writes" | "ofStatus" | "reads" | "serverMs" | "podMs" | "sidecarMs", number>;
type Result = Costs & { ms: number };

/** The median time from a burst's first edit until the evidence covers all of it, and the costs per edit. */
async function bursts(
  cluster: ControlPlane,
  operator: Operator,
  evidence: Evidence,
  sidecarPid?: number,
): Promise<Result> {
  const totals = async (): Promise<Costs> => ({
    writes: await clusterWrites(cluster),
    ofStatus: await statusWrites(cluster),
    reads: await clusterReads(cluster),
    sidecarMs: sidecarPid ? cpuMs(sidecarPid) : 0,
    serverMs: await apiServerCpuMs(cluster),
    podMs: cpuMs(operator.pid) + (sidecarPid ? cpuMs(sidecarPid) : 0),
  });
  try {
    await burst(cluster, evidence, 1, () => createBuckets(cluster, EDITS));
    const before = await totals();
    const times: number[] = [];
    for (let generation = 2; generation < 2 + ROUNDS; generation++) {
      times.push(await burst(cluster, evidence, generation, () => editBuckets(cluster, EDITS, generation)));
    }
    const after = await totals();
    const perEdit = (key: keyof Costs): number => (after[key] - before[key]) / (ROUNDS * EDITS);
    return {
      ms: median(times),
      // Less the edit itself.
      writes: perEdit("writes") - 1,
      ofStatus: perEdit("ofStatus"),
      reads: perEdit("reads"),
      sidecarMs: perEdit("sidecarMs"),
      serverMs: perEdit("serverMs"),
      podMs: perEdit("podMs"),
    };
  } finally {
    await operator.stop();
  }
}

export async function burst(
  cluster: ControlPlane,
  evidence: Evidence,
  generation: number,
  write: () => Promise<void>,
): Promise<number> {
  const { completedAt } = await watchFor(cluster, evidence, generation);
  const start = performance.now();
  const [, end] = await Promise.all([write(), completedAt]);
  // The operator has yet to see the echo of its last writes.
  await sleep(2_000);
  return end - start;
}

/** Resolves once it is watching. */
function watchFor(
  { client }: ControlPlane,
  { type, shows }: Evidence,
  generation: number,
): Promise<{ completedAt: Promise<number> }> {
  return new Promise((watching, failed) => {
    const follow = async (): Promise<number> => {
      const done = new Set<string | undefined>();
      for await (const step of listWatch(client, type, { signal: AbortSignal.timeout(600_000) })) {
        if (step.type === "watching") watching({ completedAt });
        const objects = step.type === "page" ? step.items : step.type === "changed" ? [step.object] : [];
        for (const object of objects) if (shows(object, generation)) done.add(object.metadata.name);
        if (done.size === EDITS) return performance.now();
      }
      throw new Error(`only ${done.size} of ${EDITS} objects were applied in ten minutes`);
    };
    const completedAt = follow();
    completedAt.catch(failed);
  });
}
