import type { KubernetesObject, V1Secret } from "@kubernetes/client-node";
import { type StepFunction, type StepRun, Steps, type StepsOptions, TerminalError } from "kubectl-reconcile";
import { type Cloud, InvalidRequest } from "./cloud.ts";

export const BUCKET = { apiVersion: "demo.example.com/v1", kind: "Bucket" };

export type Bucket = KubernetesObject & {
  spec: {
    name: string;
    description?: string;
    retain?: boolean;
    image?: string;
    tier?: string;
    retentionDays?: number;
    seedObjects?: number;
    users?: { name: string; role?: string }[];
    passwordSecret?: string;
  };
};

/** What reads or writes the cluster. */
type Cluster = {
  /** Undefined for a Bucket that names no Secret. */
  secretOf(bucket: Bucket): V1Secret | undefined;
  gateway: StepFunction<Bucket>;
};

export function bucketSteps(
  cloud: Cloud,
  { secretOf, gateway }: Cluster,
  options: StepsOptions,
): Steps<Bucket> {
  const steps = new Steps<Bucket>(BUCKET, options);
  steps.step("bucket", ensure).on("spec.name").always();
  steps.step("storage", storage).on("spec.name", "spec.tier", "spec.retentionDays");
  steps.step("seed", seed).on("spec.name", "spec.seedObjects").neverResync().doneIf(isSeeded);
  steps.step("access", access).on("spec.name", "spec.users").version("2");
  steps.step("password", password).on("spec.name", "spec.passwordSecret").inputFrom("secret", secretOf);
  steps.step("gateway", gateway).on("spec.image").always().disruptive();
  steps.ignore("spec.description", "spec.retain");
  steps.cleanUp("demo.example.com/bucket", sweep);
  return steps;

  async function ensure(bucket: Bucket, run: StepRun): Promise<void> {
    const { name } = bucket.spec;
    const owner = await cloud.ownerOf(name);
    if (owner === ownerOf(bucket)) return;
    if (owner !== undefined) throw new Error(`the bucket "${name}" belongs to ${owner}`);
    // Whatever the other steps did went with the old bucket, if there was one.
    await run.redo();
    await cloud.create(name, ownerOf(bucket));
  }

  async function storage({ spec }: Bucket): Promise<void> {
    await cloud.setStorage(spec.name, spec.tier, spec.retentionDays).catch(stopIfInvalid);
  }

  async function seed({ spec }: Bucket): Promise<void> {
    await cloud.seed(spec.name, spec.seedObjects);
  }

  function isSeeded({ spec }: Bucket): Promise<boolean> {
    return cloud.isSeeded(spec.name);
  }

  async function access({ spec }: Bucket): Promise<void> {
    await cloud.setAccess(spec.name, spec.users).catch(stopIfInvalid);
  }

  async function password(bucket: Bucket): Promise<void> {
    const encoded = secretOf(bucket)?.data?.password ?? "";
    await cloud.setPassword(bucket.spec.name, Buffer.from(encoded, "base64").toString());
  }

  async function sweep(bucket: Bucket, earlier: Bucket[]): Promise<void> {
    if (bucket.spec.retain) return;
    for (const { spec } of earlier) {
      if (spec.name === bucket.spec.name && !bucket.metadata?.deletionTimestamp) continue;
      // An attempt may have failed because the name was someone else's.
      if ((await cloud.ownerOf(spec.name)) === ownerOf(bucket)) await cloud.remove(spec.name);
    }
  }
}

function stopIfInvalid(error: Error): never {
  throw error instanceof InvalidRequest ? new TerminalError(error.message) : error;
}

/** Not the uid, so that a Bucket restored from a backup finds its bucket again. */
function ownerOf({ metadata }: Bucket): string {
  return `${metadata?.namespace}/${metadata?.name}`;
}
