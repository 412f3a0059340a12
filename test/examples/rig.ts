import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { execa } from "execa";
import { field } from "../../lib/diff/json.ts";
import type { KubeObject } from "../../lib/diff/object.ts";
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
const bucketFile = (name: string): string => readFileSync(inRepo(`examples/bucket/${name}`), "utf8");

/** The command line of an operator. */
export type Launch = (cloud: string, namespace: string) => string[];
export type Running = { log: string[]; stop(signal?: NodeJS.Signals): Promise<unknown> };

export const typescriptOperator: Launch = (cloud, namespace) => [
  ...[process.execPath, "--import=tsx", inRepo("examples/bucket/operator.ts")],
  ...["--cloud", cloud, "--namespace", namespace],
];

export function run([program = "", ...args]: string[], env: Record<string, string | undefined>): Running {
  const child = execa(program, args, { cwd: inRepo(""), env, all: true, buffer: false, reject: false });
  const log: string[] = [];
  createInterface({ input: child.all }).on("line", (line) => log.push(line));
  return {
    log,
    stop(signal = "SIGTERM") {
      child.kill(signal);
      return child;
    },
  };
}

/** One Bucket operator with the example's role, its sidecar and its cloud, in a namespace of their own. */
export class Rig {
  readonly cluster: ControlPlane;
  readonly namespace: string;
  readonly cloud: string;
  readonly #launch: Launch;
  readonly #address: string;
  sidecar?: Sidecar;
  operator?: Running;

  /** `address` stays the same over restarts of the sidecar. By default it is a Unix socket. */
  constructor(cluster: ControlPlane, namespace: string, launch: Launch, address?: string) {
    this.cluster = cluster;
    this.namespace = namespace;
    this.cloud = join(cluster.dir, `cloud-${namespace}`);
    this.#launch = launch;
    this.#address = address ?? `unix:${join(cluster.dir, `${namespace}.sock`)}`;
  }

  async start(): Promise<this> {
    const { cluster, namespace } = this;
    const apiGroup = "rbac.authorization.k8s.io";
    await cluster.serviceAccountToken(namespace, "operator");
    await cluster.apply(`${bucketFile("crd.yaml")}---\n${bucketFile("role.yaml")}`);
    await cluster.apply({
      apiVersion: `${apiGroup}/v1`,
      kind: "RoleBinding",
      metadata: { namespace, name: "operator" },
      roleRef: { apiGroup, kind: "ClusterRole", name: "bucket-operator" },
      subjects: [{ kind: "ServiceAccount", namespace, name: "operator" }],
    });
    await this.startSidecar();
    await this.startOperator();
    return this;
  }

  /** Without a `dataDir` it is a new replica, as in a replaced pod. */
  async startSidecar({
    resyncAfter,
    dataDir,
  }: {
    resyncAfter?: string;
    dataDir?: string;
  } = {}): Promise<void> {
    await this.sidecar?.stop();
    this.sidecar = await startSidecar(this.cluster, {
      operator: "bucket-operator",
      namespace: this.namespace,
      watchNamespaces: [this.namespace],
      rules: bucketFile("rules.yaml") + (resyncAfter ? `    resyncAfter: ${resyncAfter}\n` : ""),
      dataDir,
      args: ["--listen", this.#address, "--grace-period", "2s"],
    });
  }

  async startOperator(...args: string[]): Promise<void> {
    await this.operator?.stop();
    const KUBECONFIG = await this.cluster.serviceAccountKubeconfig(this.namespace, "operator");
    const env = { ...this.cluster.env, KUBECONFIG, RECONCILE_SIDECAR_ADDRESS: this.#address };
    this.operator = run([...this.#launch(this.cloud, this.namespace), ...args], env);
  }

  async stop(): Promise<void> {
    await Promise.all([this.operator?.stop("SIGKILL"), this.sidecar?.stop()]);
  }

  async set(name: string, spec: object, annotations?: object): Promise<KubeObject> {
    const metadata = { namespace: this.namespace, name, annotations };
    const [stored] = await this.cluster.apply({
      apiVersion: "demo.example.com/v1",
      kind: "Bucket",
      metadata,
      spec,
    });
    return stored as KubeObject;
  }

  get(name: string): Promise<KubeObject | undefined> {
    return this.cluster.client.get(BUCKETS, { namespace: this.namespace, name });
  }

  /** Sets the spec, and waits until both the operator and the stamp say that it is applied. */
  async apply(name: string, spec: object): Promise<void> {
    await this.set(name, spec);
    await this.applied(name);
  }

  async applied(name: string): Promise<void> {
    await this.until(async () => isApplied(await this.get(name)));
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
