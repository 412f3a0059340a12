// A Bucket operator on @kubernetes/client-node, whose cloud is a folder. It elects no leader, so run one replica.
//   operator.ts --cloud FOLDER [--namespace NS] [--allow-no-sidecar]
import { parseArgs } from "node:util";
import * as k8s from "@kubernetes/client-node";
import { connect } from "kubectl-reconcile";
import { BUCKET, type Bucket, bucketSteps } from "./bucket.ts";
import { Cloud } from "./cloud.ts";
import { gatewayStep } from "./gateway.ts";
import { Queue } from "./queue.ts";

const RECONNECT_MS = 1000;

const { values: flags } = parseArgs({
  options: {
    cloud: { type: "string", default: "cloud" },
    namespace: { type: "string", default: "default" },
    "allow-no-sidecar": { type: "boolean" },
  },
});
const { namespace, "allow-no-sidecar": allowNoSidecar } = flags;
const onError = (error: Error): void => console.error(error.message);

const kubeconfig = new k8s.KubeConfig();
kubeconfig.loadFromDefault();
const gateway = gatewayStep(await connect({ kubeconfig }), (name) => deployments.get(name, namespace));
const steps = bucketSteps(new Cloud(flags.cloud), { secretOf, gateway }, { kubeconfig, allowNoSidecar });

const queue = new Queue(async ({ name, namespace }) => {
  const bucket = buckets.get(name, namespace);
  return bucket ? (await steps.run(bucket)).requeueAfterSeconds : 0;
});

const api = k8s.KubernetesObjectApi.makeApiClient(kubeconfig);
const secrets = informer<k8s.V1Secret>(`/api/v1/namespaces/${namespace}/secrets`, "v1", "Secret");
const deployments = informer<k8s.V1Deployment>(
  `/apis/apps/v1/namespaces/${namespace}/deployments`,
  "apps/v1",
  "Deployment",
);
const buckets = informer<Bucket>(
  `/apis/${BUCKET.apiVersion}/namespaces/${namespace}/buckets`,
  BUCKET.apiVersion,
  BUCKET.kind,
);

// Only a new generation wakes the reconciler, so that status writes cause no loop.
const generations = new Map<string | undefined, number | undefined>();
buckets.on("delete", ({ metadata }) => generations.delete(metadata?.uid));
for (const event of ["add", "update"] as const) {
  buckets.on(event, ({ metadata = {} }) => {
    if (generations.get(metadata.uid) !== metadata.generation) queue.add(metadata);
    generations.set(metadata.uid, metadata.generation);
  });
}
secrets.on("change", (secret) => {
  for (const { metadata = {}, spec } of buckets.list()) {
    if (spec.passwordSecret === secret.metadata?.name) queue.add(metadata);
  }
});
deployments.on("change", ({ metadata }) => {
  for (const { kind, name } of metadata?.ownerReferences ?? []) {
    if (kind === BUCKET.kind) queue.add({ namespace, name });
  }
});

// A step that is under way gets to report, so that the next pod repeats nothing.
process.once("SIGTERM", () => queue.stop().then(() => process.exit()));
await secrets.start();
await deployments.start();
await buckets.start();
// The sidecar announces what a generation misses: annotations, triggers and due times.
for await (const change of steps.changes({ onError })) queue.add(change);

function secretOf({ spec }: Bucket): k8s.V1Secret | undefined {
  if (!spec.passwordSecret) return undefined;
  const secret = secrets.get(spec.passwordSecret, namespace);
  if (!secret) throw new Error(`the Secret ${spec.passwordSecret} does not exist`);
  return secret;
}

function informer<T extends k8s.KubernetesObject>(
  path: string,
  apiVersion: string,
  kind: string,
): k8s.Informer<T> & k8s.ObjectCache<T> {
  const made = k8s.makeInformer(kubeconfig, path, () => api.list<T>(apiVersion, kind, namespace));
  made.on("error", (error) => {
    onError(error);
    setTimeout(() => made.start(), RECONNECT_MS);
  });
  return made;
}
