import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { execa } from "execa";
import { parse } from "yaml";
import { field } from "../../lib/json/json.ts";
import { joinApiVersion, type KubeObject } from "../../lib/json/object.ts";
import type { ResourceType } from "../../lib/kube/resource.ts";
import type { ControlPlane } from "../harness/control-plane.ts";
import { eventually } from "../harness/eventually.ts";
import { type Sidecar, startSidecar } from "../harness/sidecar.ts";

export const BUCKETS = {
  group: "demo.example.com",
  version: "v1",
  kind: "Bucket",
  plural: "buckets",
  namespaced: true,
};

export const inRepo = (path: string): string => fileURLToPath(new URL(`../../${path}`, import.meta.url));
export const bucketFile = (name: string): string => readFileSync(inRepo(`examples/bucket/${name}`), "utf8");

/** What it takes to run an operator. */
export type Deployment = {
  type: ResourceType;
  crd: string;
  /** One ClusterRole, which is bound in the rig's namespace only. */
  role: string;
  /** Without a rules file the sidecar gets `--track` alone. */
  rules?: string;
  command(namespace: string, dir: string): string[];
};
export type Running = {
  log: string[];
  exited: Promise<unknown>;
  stop(signal?: NodeJS.Signals): Promise<unknown>;
};

/** A Bucket operator that calls `begin` and `finish` itself, with the groups in a rules file. */
export function releasedBucket(launch: (cloud: string, namespace: string) => string[]): Deployment {
  return {
    type: BUCKETS,
    crd: bucketFile("crd.yaml"),
    role: bucketFile("role.yaml"),
    rules: bucketFile("rules.yaml"),
    command: (namespace, dir) => launch(dir, namespace),
  };
}

export function run([program = "", ...args]: string[], env: Record<string, string | undefined>): Running {
  const child = execa(program, args, { cwd: inRepo(""), env, all: true, buffer: false, reject: false });
  const log: string[] = [];
  createInterface({ input: child.all }).on("line", (line) => log.push(line));
  return {
    log,
    exited: child,
    stop(signal = "SIGTERM") {
      child.kill(signal);
      return child;
    },
  };
}

/** One operator with its own role, its sidecar and a folder, in a namespace of their own. */
export class Rig<D extends Deployment = Deployment> {
  readonly cluster: ControlPlane;
  readonly namespace: string;
  readonly example: D;
  /** The operator's folder. */
  readonly cloud: string;
  /** The sidecar's. It stays the same over restarts. */
  readonly address: string;
  /** What the next operator gets as RECONCILE_SIDECAR_ADDRESS. */
  operatorAddress: string | undefined;
  sidecar?: Sidecar;
  operator?: Running;
  readonly #logs: string[][] = [];

  constructor(cluster: ControlPlane, namespace: string, example: D, address?: string) {
    this.cluster = cluster;
    this.namespace = namespace;
    this.example = example;
    this.cloud = join(cluster.dir, `cloud-${namespace}`);
    this.address = address ?? `unix:${join(cluster.dir, `${namespace}.sock`)}`;
    this.operatorAddress = this.address;
  }

  /** Every line of every operator so far. */
  get log(): string[] {
    return this.#logs.flat();
  }

  async start(): Promise<this> {
    const { cluster, namespace, example } = this;
    const apiGroup = "rbac.authorization.k8s.io";
    await cluster.serviceAccountToken(namespace, "operator");
    await cluster.apply(example.crd);
    await cluster.apply(example.role);
    await cluster.apply({
      apiVersion: `${apiGroup}/v1`,
      kind: "RoleBinding",
      metadata: { namespace, name: "operator" },
      roleRef: { apiGroup, kind: "ClusterRole", name: parse(example.role).metadata.name },
      subjects: [{ kind: "ServiceAccount", namespace, name: "operator" }],
    });
    await this.startSidecar();
    await this.startOperator();
    return this;
  }

  /** Without a `dataDir` it is a new replica, as in a replaced pod. */
  async startSidecar(
    options: { resyncAfter?: string; dataDir?: string; version?: string; args?: string[] } = {},
  ): Promise<void> {
    const { resyncAfter, dataDir, version, args = [] } = options;
    const { plural, group, kind } = this.example.type;
    const resource = [plural, version, group].filter(Boolean).join(".");
    const rules = this.example.rules ?? (resyncAfter && `kinds:\n  - resource: ${resource}\n`);
    await this.sidecar?.stop();
    this.sidecar = await startSidecar(this.cluster, {
      operator: `${kind.toLowerCase()}-operator`,
      namespace: this.namespace,
      watchNamespaces: [this.namespace],
      track: [resource],
      rules: rules && rules + (resyncAfter ? `    resyncAfter: ${resyncAfter}\n` : ""),
      dataDir,
      args: ["--listen", this.address, "--grace-period", "2s", ...args],
    });
  }

  async startOperator(...args: string[]): Promise<void> {
    await this.operator?.stop();
    const KUBECONFIG = await this.cluster.serviceAccountKubeconfig(this.namespace, "operator");
    const env = { ...this.cluster.env, KUBECONFIG, RECONCILE_SIDECAR_ADDRESS: this.operatorAddress };
    this.operator = run([...this.example.command(this.namespace, this.cloud), ...args], env);
    this.#logs.push(this.operator.log);
  }

  async stop(): Promise<void> {
    await Promise.all([this.operator?.stop("SIGKILL"), this.sidecar?.stop()]);
  }

  async set(name: string, spec: object, annotations?: object): Promise<KubeObject> {
    const metadata = { namespace: this.namespace, name, annotations };
    const [stored] = await this.cluster.apply({
      apiVersion: joinApiVersion(this.example.type),
      kind: this.example.type.kind,
      metadata,
      spec,
    });
    return stored as KubeObject;
  }

  get(name: string): Promise<KubeObject | undefined> {
    return this.cluster.client.get(this.example.type, { namespace: this.namespace, name });
  }

  /** Sets the spec, and waits until both the operator and the stamp say that it is applied. */
  async apply(name: string, spec: object): Promise<void> {
    await this.set(name, spec);
    await this.applied(name);
  }

  async applied(name: string): Promise<void> {
    await this.until(async () => isApplied(await this.get(name)));
  }

  /** Deletes the object, and waits until its finalizer has let it go. */
  async remove(name: string): Promise<void> {
    await this.cluster.client.delete(this.example.type, { namespace: this.namespace, name });
    await this.until(async () => !(await this.get(name)));
  }

  /** What `kubectl reconcile status -o json` says of the object. */
  async status(name: string): Promise<Record<string, unknown>> {
    const words = `reconcile status ${this.example.type.plural} ${name} -n ${this.namespace} -o json`;
    return JSON.parse(String((await this.cluster.kubectl(words.split(" "))).stdout)).items[0];
  }

  /** `eventually`, with the operator's last words in its error. */
  until<T>(check: () => T | Promise<T>, timeoutMs = 120_000): Promise<T> {
    return eventually(check, { timeoutMs }).catch((error) => {
      error.message += `\nThe operator's log ends:\n${this.operator?.log.slice(-15).join("\n")}`;
      throw error;
    });
  }

  buckets(prefix = ""): string[] {
    return readdirSync(this.cloud).filter((name) => name.startsWith(prefix) && !name.startsWith("."));
  }

  /** A file of the cloud, or the empty string. */
  read(path: string): string {
    return existsSync(join(this.cloud, path)) ? readFileSync(join(this.cloud, path), "utf8") : "";
  }

  /** How many calls to the cloud so far start with this, such as `storage photos`. */
  calls(start = ""): number {
    return this.read(".calls")
      .split("\n")
      .filter((line) => line !== "" && line.startsWith(start)).length;
  }
}

export function isApplied(bucket: KubeObject | undefined): boolean {
  const generations = [
    field(bucket, "status", "lastApplied", "generation"),
    field(bucket, "status", "observedGeneration"),
  ];
  return bucket !== undefined && generations.every((generation) => generation === bucket.metadata.generation);
}
