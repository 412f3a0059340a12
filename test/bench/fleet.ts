// The objects that every benchmark uses: Buckets of about 2 KB, in ten namespaces.
import { readFileSync } from "node:fs";
import pLimit from "p-limit";
import { sha256 } from "../../lib/diff/hash.ts";
import type { Json } from "../../lib/json/json.ts";
import type { KubeObject } from "../../lib/json/object.ts";
import type { ResourceType } from "../../lib/kube/resource.ts";
import { BUCKETS, inRepo } from "../examples/rig.ts";
import { type ControlPlane, startControlPlane } from "../harness/control-plane.ts";
import { programs } from "../harness/programs.ts";
import { type Sidecar, type SidecarOptions, startSidecar } from "../harness/sidecar.ts";
import { FLAGS } from "./sizes.ts";

export const OPERATOR = "bench";
export const NAMESPACES = 10;
const WRITERS = 16;

export function bucket(index: number): KubeObject {
  const name = `bucket-${String(index).padStart(6, "0")}`;
  // Digests, so that compression gains no more than it would on real names and ids.
  const users = Array.from({ length: 16 }, (_, user) => ({
    name: `user-${sha256(`${name} ${user}`).slice(0, 32)}`,
    role: user % 4 === 0 ? "writer" : "reader",
  }));
  return {
    apiVersion: "demo.example.com/v1",
    kind: "Bucket",
    metadata: { namespace: `team-${index % NAMESPACES}`, name },
    spec: { name, tier: "standard", retentionDays: 30, description: sha256(name), users },
  };
}

export function refOf(index: number): { namespace?: string; name: string } {
  const { namespace, name = "" } = bucket(index).metadata;
  return { namespace, name };
}

const ANYTHING = { type: "object", "x-kubernetes-preserve-unknown-fields": true };

export function crdOf(
  group: string,
  kind: string,
  { spec = ANYTHING, statusSubresource }: { spec?: object; statusSubresource?: boolean } = {},
): { crd: KubeObject; type: ResourceType } {
  const plural = `${kind.toLowerCase()}s`;
  const version = {
    name: "v1",
    served: true,
    storage: true,
    subresources: statusSubresource ? { status: {} } : {},
    schema: { openAPIV3Schema: { type: "object", properties: { spec, status: ANYTHING } } },
  };
  return {
    crd: {
      apiVersion: "apiextensions.k8s.io/v1",
      kind: "CustomResourceDefinition",
      metadata: { name: `${plural}.${group}` },
      spec: { group, scope: "Namespaced", names: { kind, plural }, versions: [version] } as Json,
    },
    type: { group, version: "v1", kind, plural, namespaced: true },
  };
}

/** A control plane of its own, with the type and the namespaces. */
export async function withCluster<Result>(use: (cluster: ControlPlane) => Promise<Result>): Promise<Result> {
  const cluster = await startControlPlane();
  try {
    await cluster.apply(readFileSync(inRepo("examples/bucket/crd.yaml"), "utf8"));
    await forEach(NAMESPACES, (index) =>
      cluster.apply({ apiVersion: "v1", kind: "Namespace", metadata: { name: refOf(index).namespace } }),
    );
    return await use(cluster);
  } finally {
    await cluster.stop();
  }
}

export async function withSidecar<Result>(
  cluster: ControlPlane,
  use: (sidecar: Sidecar) => Promise<Result>,
  options: Partial<SidecarOptions> = {},
): Promise<Result> {
  const sidecar = await startSidecar(cluster, {
    operator: OPERATOR,
    track: ["buckets.demo.example.com"],
    command: sidecarCommand(),
    ...options,
  });
  try {
    return await use(sidecar);
  } finally {
    await sidecar.stop();
  }
}

export function sidecarCommand(): string[] {
  const profiling = FLAGS.profile ? ["--cpu-prof", `--cpu-prof-dir=${FLAGS.profile}`] : [];
  return FLAGS.sidecar?.split(" ") ?? [process.execPath, ...profiling, programs.sidecar];
}

export function createBuckets({ client }: ControlPlane, count: number): Promise<void> {
  return forEach(count, (index) => client.create(BUCKETS, bucket(index)));
}

export function editBuckets({ client }: ControlPlane, count: number, retentionDays: number): Promise<void> {
  return forEach(count, (index) =>
    client.patch(BUCKETS, refOf(index), { spec: { retentionDays } }, { type: "merge" }),
  );
}

export async function forEach(count: number, work: (index: number) => Promise<unknown>): Promise<void> {
  await pLimit(WRITERS).map(Array.from({ length: count }), async (_, index) => void (await work(index)));
}
