import { Counter, Gauge, Histogram, Registry } from "prom-client";
import type { RefusedWrites } from "../lib/api/lease.ts";
import { type RolloutReport, rolloutStateOf } from "../lib/rollout/report.ts";
import type { CountedStep } from "./store/step-counts.ts";
import type { Tally } from "./store/work-queue.ts";

type KindGauges = {
  resource: string;
  tally: Tally[];
  depth: number;
  refused: RefusedWrites[];
  steps: (CountedStep & { objects: number })[];
  rollout: RolloutReport;
};

const STEP_STATES = ["owed", "held", "running", "failed"];

export type Gauges = { kinds: KindGauges[]; problems: number; leaseHeld: boolean };

/** No label names an object, so the number of series does not grow with the fleet. */
export class Metrics {
  readonly #registry = new Registry();
  readonly plans = this.#counter("plans", "Plans returned by begin.", ["resource", "action"]);
  readonly apiRequests = this.#counter("api_requests", "Requests to the API server; code 0 is no answer.", [
    "method",
    "code",
  ]);
  readonly watchRestarts = this.#counter(
    "watch_restarts",
    "Watches and lists that failed and were started again.",
    ["resource"],
  );
  readonly stampsErased = this.#counter("stamps_erased", "Stamps that the operator erased.", ["resource"]);
  readonly events = this.#counter("events", "Kubernetes Events that were created, dropped or refused.", [
    "result",
  ]);
  readonly lastResourceVersion = this.#gauge(
    "last_resource_version",
    "The last resourceVersion that a watch has stored.",
    ["resource", "namespace"],
  );
  readonly timeToApply = new Histogram({
    name: "reconcile_sidecar_edit_to_applied_seconds",
    help: "Time from an edit, or a creation, until it was applied.",
    labelNames: ["resource"],
    buckets: [0.1, 0.5, 1, 2.5, 5, 10, 30, 60, 120, 300, 900, 3600, 21600],
    registers: [this.#registry],
  });
  readonly #refused = this.#gauge(
    "refused_writes",
    "Objects whose last write of a record or a stamp was refused.",
    ["resource", "write", "code"],
  );
  readonly #queueDepth = this.#gauge(
    "queue_depth",
    "Objects with background work that is due within a minute.",
    ["resource"],
  );
  readonly #objects = this.#gauge("objects", "Tracked objects by state.", ["resource", "state"]);
  readonly #oldest = this.#gauge("oldest_waiting_seconds", "Age of the oldest change that is not applied.", [
    "resource",
  ]);
  readonly #steps = this.#gauge("steps", "Objects whose step is not done, by its state.", [
    "resource",
    "step",
    "state",
  ]);
  readonly #held = this.#gauge("held_steps", "Objects whose step is held, by the reason.", [
    "resource",
    "step",
    "why",
  ]);
  readonly #rollout = this.#gauge(
    "rollout_objects",
    "Objects in a rollout that is not through, by how far they are.",
    ["resource", "step", "state"],
  );
  readonly #stopped = this.#gauge("rollout_stopped", "1 if failures have stopped a rollout.", ["resource"]);
  readonly #problems = this.#gauge(
    "problems",
    "Things that keep the sidecar from working; the log names them.",
    [],
  );
  readonly #leaseHeld = this.#gauge("lease_held", "1 if this replica does the background writes.", []);
  readonly contentType = this.#registry.contentType;

  constructor(operator: string) {
    this.#registry.setDefaultLabels({ operator });
  }

  text({ kinds, problems, leaseHeld }: Gauges, now: number): Promise<string> {
    for (const gauge of [
      this.#refused,
      this.#objects,
      this.#oldest,
      this.#steps,
      this.#held,
      this.#rollout,
      this.#stopped,
    ])
      gauge.reset();
    for (const kind of kinds) this.#setSteps(kind);
    for (const { resource, tally, depth, refused } of kinds) {
      for (const { write, code, objects } of refused) this.#refused.set({ resource, write, code }, objects);
      for (const { state, count } of tally) this.#objects.set({ resource, state }, count);
      const since = Math.min(now, ...tally.map(({ oldest }) => oldest ?? now));
      if (tally.length > 0) this.#oldest.set({ resource }, (now - since) / 1000);
      this.#queueDepth.set({ resource }, depth);
    }
    this.#problems.set(problems);
    this.#leaseHeld.set(Number(leaseHeld));
    return this.#registry.metrics();
  }

  #setSteps({ resource, steps, rollout }: KindGauges): void {
    // Counts that are still filling would read as a fleet with nothing to do.
    if (!rollout.current) return;
    for (const { step, state, why, objects } of steps) {
      for (const each of STEP_STATES)
        this.#steps.inc({ resource, step, state: each }, each === state ? objects : 0);
      if (why) this.#held.inc({ resource, step, why }, objects);
    }
    for (const { step, version: _, cause: __, ...counts } of rollout.rollouts) {
      for (const [state, objects] of Object.entries(counts))
        this.#rollout.inc({ resource, step, state }, objects);
    }
    this.#stopped.set({ resource }, Number(rolloutStateOf(rollout) === "stopped"));
  }

  #counter(name: string, help: string, labelNames: string[]): Counter {
    return new Counter({
      name: `reconcile_sidecar_${name}_total`,
      help,
      labelNames,
      registers: [this.#registry],
    });
  }

  #gauge(name: string, help: string, labelNames: string[]): Gauge {
    return new Gauge({ name: `reconcile_sidecar_${name}`, help, labelNames, registers: [this.#registry] });
  }
}
