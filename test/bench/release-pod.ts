// An operator's pod, as the kubelet would keep it: release.go beside the sidecar, and either restarted when killed.
import { join } from "node:path";
import { createInterface } from "node:readline";
import { execa, type ResultPromise } from "execa";
import { LEASE_TYPE, leaseName, readLease } from "../../lib/api/lease.ts";
import { getOrCreate } from "../../lib/json/get-or-create.ts";
import type { KubeObject } from "../../lib/json/object.ts";
import type { RolloutReport } from "../../lib/rollout/report.ts";
import type { ControlPlane } from "../harness/control-plane.ts";
import { eventually } from "../harness/eventually.ts";
import { type Sidecar, startSidecar } from "../harness/sidecar.ts";
import { OPERATOR, sidecarCommand } from "./fleet.ts";

export const VICTIMS = ["operator", "sidecar", "pod"] as const;
export const PATIENCE = { timeoutMs: 900_000 };

/** `flags` are those of release.go. */
export type Release = { flags: string[]; rollout?: string };
type Site = { cluster: ControlPlane; program: string; env: ControlPlane["env"] };

export class ReleasePod {
  sidecar?: Sidecar;
  /** When the operator last started, by `performance.now()`. */
  startedAt = 0;
  readonly #site: Site;
  readonly #address: string;
  readonly #ran = new Map<string, Set<string>>();
  #release: Release = { flags: [] };
  #operator?: ResultPromise;
  /** When a process was last replaced. An earlier report says nothing of what runs now. */
  #changedAt = 0;

  constructor(site: Site) {
    this.#site = site;
    this.#address = `unix:${join(site.cluster.dir, "sidecar.sock")}`;
  }

  /** The objects on which the step has started since the last `deploy`. */
  ran(step: string): Set<string> {
    return getOrCreate(this.#ran, step, () => new Set());
  }

  /** Replaces the pod, and with it the sidecar's disk. */
  async deploy(release: Release): Promise<void> {
    await this.stop();
    this.#release = release;
    this.#ran.clear();
    await this.#startSidecar();
    this.#startOperator();
  }

  async kill(victim: (typeof VICTIMS)[number]): Promise<void> {
    if (victim !== "sidecar") await this.#killOperator();
    if (victim !== "operator") {
      await this.sidecar?.stop("SIGKILL");
      await this.#startSidecar(victim === "sidecar" ? this.sidecar?.dataDir : undefined);
    }
    if (victim !== "sidecar") this.#startOperator();
  }

  async stop(): Promise<void> {
    await this.#killOperator();
    await this.sidecar?.stop();
  }

  /** Waits for a report on the Lease that covers every object, and passes the check. */
  reported(check: (report: RolloutReport) => boolean): Promise<RolloutReport> {
    return eventually(async () => {
      const ref = { namespace: OPERATOR, name: leaseName(OPERATOR) };
      const lease = readLease((await this.#site.cluster.client.get(LEASE_TYPE, ref)) as KubeObject);
      const report = lease.kinds[0]?.rollout;
      const isFresh =
        lease.holder === this.sidecar?.logs.find(({ replica }) => replica)?.replica &&
        lease.renewedAt > this.#changedAt;
      if (report && isFresh && report.current && report.unplanned === 0 && check(report)) return report;
      throw new Error(`the report is ${JSON.stringify(report)}`);
    }, PATIENCE);
  }

  async #startSidecar(dataDir?: string): Promise<void> {
    const { cluster } = this.#site;
    this.sidecar = await startSidecar(cluster, {
      operator: OPERATOR,
      track: ["buckets.demo.example.com"],
      dataDir,
      command: sidecarCommand(),
      args: ["--listen", this.#address, "--grace-period=2s", `--rollout=${this.#release.rollout ?? "paced"}`],
    });
    this.#changedAt = cluster.client.serverNow();
  }

  #startOperator(): void {
    const { cluster, program, env } = this.#site;
    const flags = [`-sidecar=${this.#address}`, ...this.#release.flags];
    const child = execa(program, flags, { env, reject: false, buffer: false, stderr: "ignore" });
    createInterface({ input: child.stdout }).on("line", (line) => {
      const [step = "", name = ""] = line.split(" ");
      this.ran(step).add(name);
    });
    this.#operator = child;
    this.startedAt = performance.now();
    this.#changedAt = cluster.client.serverNow();
  }

  async #killOperator(): Promise<void> {
    this.#operator?.kill("SIGKILL");
    await this.#operator;
  }
}
