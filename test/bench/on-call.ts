// Finding what is broken, and why, in a cluster with many types and no sidecar.
import type { KubeObject } from "../../lib/json/object.ts";
import { resourceName } from "../../lib/kube/resource.ts";
import type { ControlPlane } from "../harness/control-plane.ts";
import { eventually } from "../harness/eventually.ts";
import { executable, run } from "./commands.ts";
import { withDistance } from "./distance.ts";
import { crdOf, withCluster } from "./fleet.ts";
import { type Figure, medians, ratio } from "./measure.ts";
import { size } from "./sizes.ts";

const TYPES = size(200);
const TYPES_IN_A_GROUP = 10;
const OBJECTS_OF_A_TYPE = 5;
const ROUND_TRIP_MS = 50;

type Env = ControlPlane["env"];

export function benchOnCall(): Promise<Figure[]> {
  return withCluster(async (cluster) => {
    await createChain(cluster);
    const types = await createTypes(cluster);
    return [
      await benchExplain(cluster.env, "on loopback"),
      ...(await withDistance(cluster, ROUND_TRIP_MS, async (env) => [
        await benchExplain(env, `at ${ROUND_TRIP_MS} ms`),
        await benchProblems(env, types),
      ])),
    ];
  });
}

async function benchProblems(env: Env, types: string[]): Promise<Figure> {
  const plugin = await executable();
  const expected = { prints: "broken" };
  // kubectl takes over ten seconds, and `explain` has warmed its discovery cache.
  const [ours = 0, kubectl = 0] = await medians(
    2,
    [
      () => run(env, [plugin, "status", "-A", "--problems"], expected),
      () => run(env, ["kubectl", "get", types.join(","), "-A", "-o", "json"], expected),
    ],
    { warmUps: 0 },
  );
  return ratio(`status -A --problems, ${TYPES} CRDs at ${ROUND_TRIP_MS} ms, over kubectl get`, ours, kubectl);
}

async function benchExplain(env: Env, where: string): Promise<Figure> {
  const plugin = await executable();
  const gets = ["kustomization/web", "deployment/web", "replicasets -l app=web", "pods -l app=web", "events"];
  const [ours = 0, kubectl = 0] = await medians(5, [
    () => run(env, [plugin, "explain", "kustomization/web"], { prints: "└─ pod/web-1-a" }),
    async () => {
      for (const what of gets)
        await run(env, ["kubectl", "get", ...what.split(" "), "-o", "json"], { prints: "apiVersion" });
    },
  ]);
  return ratio(`explain through three links ${where}, over ${gets.length} kubectl gets`, ours, kubectl);
}

/** One object of every tenth type is broken. Returns the types' names. */
export async function createTypes({ client, discovery }: ControlPlane): Promise<string[]> {
  const crds = await discovery.forKind("apiextensions.k8s.io/v1", "CustomResourceDefinition");
  const all = Array.from({ length: TYPES }, (_, index) =>
    crdOf(`group${Math.floor(index / TYPES_IN_A_GROUP)}.example.com`, `Thing${index}`),
  );
  for (const { crd } of all) await client.create(crds, crd);
  // All at once, as the API server holds up each create for two seconds while a CRD is new.
  await Promise.all(
    all.map(async ({ type }, index) => {
      await eventually(() => client.list(type), { timeoutMs: 120_000 });
      for (let each = 0; each < OBJECTS_OF_A_TYPE; each++) {
        const broken = each === 0 && index % 10 === 0;
        const metadata = { name: broken ? "broken" : `thing-${each}` };
        const object = { apiVersion: `${type.group}/v1`, kind: type.kind, metadata, spec: { size: each } };
        await client.create(type, {
          ...object,
          status: readyStatus(!broken, broken ? "Failed" : "Succeeded"),
        });
      }
    }),
  );
  return all.map(({ type }) => resourceName(type));
}

function readyStatus(ready: boolean, reason: string, message = ""): object {
  const condition = { type: "Ready", status: ready ? "True" : "False", reason, message };
  return {
    observedGeneration: 1,
    conditions: [{ ...condition, lastTransitionTime: "2025-01-01T00:00:00Z" }],
  };
}

/** A Kustomization, its Deployment, that one's ReplicaSet, and a Pod that crashes. */
export async function createChain(cluster: ControlPlane): Promise<void> {
  const labels = { app: "web" };
  const pod = { containers: [{ name: "web", image: "web" }] };
  const workload = {
    replicas: 1,
    selector: { matchLabels: labels },
    template: { metadata: { labels }, spec: pod },
  };
  const create = async (
    [apiVersion, kind, name]: [string, string, string],
    { spec, status, owner }: { spec: object; status: object; owner?: KubeObject },
  ): Promise<KubeObject> => {
    const type = await cluster.discovery.forKind(apiVersion, kind);
    const ownerReferences = owner && [
      {
        apiVersion: owner.apiVersion,
        kind: owner.kind,
        name: owner.metadata.name,
        uid: owner.metadata.uid,
        controller: true,
      },
    ];
    await cluster.apply({ apiVersion, kind, metadata: { name, labels, ownerReferences }, spec });
    return cluster.client.patch(type, { name }, { status }, { type: "merge", subresource: "status" });
  };

  await cluster.apply(crdOf("kustomize.toolkit.fluxcd.io", "Kustomization", { statusSubresource: true }).crd);
  await create(["kustomize.toolkit.fluxcd.io/v1", "Kustomization", "web"], {
    spec: { interval: "10m", wait: true },
    status: {
      ...readyStatus(
        false,
        "HealthCheckFailed",
        "timeout waiting for: [Deployment/default/web status: 'Failed']",
      ),
      inventory: { entries: [{ id: "default_web_apps_Deployment", v: "v1" }] },
    },
  });
  const stalled = { type: "Progressing", status: "False", reason: "ProgressDeadlineExceeded" };
  const deployment = await create(["apps/v1", "Deployment", "web"], {
    spec: workload,
    status: { observedGeneration: 1, replicas: 1, updatedReplicas: 1, conditions: [stalled] },
  });
  const replicaSet = await create(["apps/v1", "ReplicaSet", "web-1"], {
    spec: workload,
    status: { observedGeneration: 1, replicas: 1 },
    owner: deployment,
  });
  const crashing = { name: "web", restartCount: 6, state: { waiting: { reason: "CrashLoopBackOff" } } };
  await create(["v1", "Pod", "web-1-a"], {
    spec: pod,
    status: { phase: "Running", containerStatuses: [crashing] },
    owner: replicaSet,
  });
}
