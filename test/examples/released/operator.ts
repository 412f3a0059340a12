// The operator of the 0.1.0 guide, unchanged. It shows that such programs still compile and work.
import { parseArgs } from "node:util";
import {
  connect,
  createOrUpdate,
  type ObjectMeta,
  type ObjectRef,
  type ReconcileResult,
  Sidecar,
  type WorkPlan,
} from "kubectl-reconcile";
import { Cloud } from "../../../examples/bucket/cloud.ts";
import { Queue } from "../../../examples/bucket/queue.ts";
import { BUCKET, type Bucket, scheme } from "./bucket.ts";

const FINALIZER = "demo.example.com/bucket";

const { values: flags } = parseArgs({
  options: { cloud: { type: "string", default: "cloud" }, namespace: { type: "string" } },
});
const cloud = new Cloud(flags.cloud);
const client = await connect({ scheme, name: "bucket-operator" });
const sidecar = new Sidecar({ scheme });
const queue = new Queue(reconcile);
const stop = new AbortController();
const { signal } = stop;
const onError = (error: Error): void => console.error(error.message);

process.once("SIGTERM", () => stop.abort());
await Promise.all([followEdits(), followSidecar()]);

/** Wakes on a new generation only, so that status writes cause no loop. */
async function followEdits(): Promise<void> {
  const seen = new Map<string | undefined, number | undefined>();
  for await (const { metadata } of client.watch(BUCKET, { namespace: flags.namespace, signal, onError })) {
    if (seen.get(metadata.uid) !== metadata.generation) queue.add(metadata);
    if (metadata.deletionTimestamp) seen.delete(metadata.uid);
    else seen.set(metadata.uid, metadata.generation);
  }
}

/** Wakes for what a generation misses: tracked annotations, triggers and due times. */
async function followSidecar(): Promise<void> {
  for await (const change of sidecar.changes({ resource: "buckets.demo.example.com", signal, onError })) {
    queue.add(change);
  }
}

async function reconcile(ref: ObjectRef): Promise<number> {
  const bucket = await client.get(BUCKET, ref);
  if (!bucket) return 0;
  const { deletionTimestamp, finalizers = [] } = bucket.metadata;
  if (!finalizers.includes(FINALIZER)) {
    if (deletionTimestamp) return 0;
    await setFinalizers(bucket, [...finalizers, FINALIZER]);
  }

  const { outcome, requeueAfterSeconds } = await converge(bucket).catch(async (error) => {
    await setReady(bucket, "False", "Failed", error.message).catch(onError);
    throw error;
  });
  if (outcome === "done" && deletionTimestamp) {
    const others = finalizers.filter((name) => name !== FINALIZER);
    await setFinalizers(bucket, others);
  } else if (outcome === "done") {
    await setReady(bucket, "True", "Applied");
  }
  return requeueAfterSeconds;
}

function converge(bucket: Bucket): Promise<ReconcileResult> {
  return sidecar.reconcile(bucket, async (plan) => {
    console.log(`${ownerOf(bucket)}: ${plan.action} ${plan.reasons}`);
    if (plan.action !== "delete") await publish(bucket);
    if (plan.attempt !== undefined) await apply(bucket, plan);
  });
}

/** The costly part, which runs only when the plan has work. */
async function apply(bucket: Bucket, plan: WorkPlan<Bucket>): Promise<void> {
  const { name, tier, retentionDays, users } = bucket.spec;
  const me = ownerOf(bucket);
  const earlier = [plan.previous, ...plan.unfinished.map(({ view }) => view)];
  const leftovers = new Set([name, ...earlier.flatMap((view) => view?.spec.name ?? [])]);

  if (plan.action !== "delete") {
    // An unfinished attempt may have had this very name.
    leftovers.delete(name);
    // Even `initial` is no proof that nothing exists.
    const owner = await cloud.ownerOf(name);
    if (owner === undefined) await cloud.create(name, me);
    else if (owner !== me) throw new Error(`the bucket "${name}" belongs to ${owner}`);

    // A new bucket needs every step, even if an earlier try got as far as creating it.
    const isNew = owner === undefined || plan.changes.some(({ path }) => path === "spec.name");
    if (isNew || plan.groups.includes("storage")) await cloud.setStorage(name, tier, retentionDays);
    if (isNew || plan.groups.includes("access")) await cloud.setAccess(name, users);
  }

  for (const leftover of leftovers) {
    // Begun does not mean created: the name may be someone else's.
    if ((await cloud.ownerOf(leftover)) === me) await cloud.remove(leftover);
  }
}

/** The cheap part, which runs on every pass: a ConfigMap that tells applications about the bucket. */
async function publish(bucket: Bucket): Promise<void> {
  const { namespace, name = "", uid = "" } = bucket.metadata;
  const metadata: ObjectMeta = { namespace, name: `${name}-bucket` };
  const map = { apiVersion: "v1", kind: "ConfigMap", metadata, data: {} };
  await createOrUpdate(client, map, () => {
    const owners = map.metadata.ownerReferences ?? [];
    if (map.metadata.uid && !owners.some((owner) => owner.kind === "Bucket" && owner.name === name)) {
      throw new Error(`the ConfigMap ${map.metadata.name} belongs to something else`);
    }
    map.metadata.ownerReferences = [{ ...BUCKET, name, uid, controller: true }];
    map.data = { bucket: bucket.spec.name, description: bucket.spec.description ?? "" };
  });
}

/** Not the uid, so that a Bucket restored from a backup finds its bucket again. */
function ownerOf({ metadata }: Bucket): string {
  return `${metadata.namespace}/${metadata.name}`;
}

async function setFinalizers(bucket: Bucket, finalizers: string[]): Promise<void> {
  const { resourceVersion } = bucket.metadata;
  Object.assign(bucket, await client.patch(bucket, { metadata: { resourceVersion, finalizers } }));
}

async function setReady(bucket: Bucket, status: string, reason: string, message = ""): Promise<void> {
  const { generation: observedGeneration, resourceVersion } = bucket.metadata;
  const conditions = bucket.status?.conditions ?? [];
  const old = conditions.find(({ type }) => type === "Ready");
  if (old?.status === status && old.observedGeneration === observedGeneration && old.message === message)
    return;
  const lastTransitionTime = old?.status === status ? old.lastTransitionTime : new Date().toISOString();
  const ready = { type: "Ready", status, reason, message, observedGeneration, lastTransitionTime };
  const patch = { observedGeneration, conditions: [ready, ...conditions.filter((other) => other !== old)] };
  await client.patch(bucket, { metadata: { resourceVersion }, status: patch }, { subresource: "status" });
}
