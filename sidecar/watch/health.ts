import type { WatchStep } from "../../lib/kube/list-watch.ts";
import type { Context } from "../context.ts";

/** A page is parsed whole, so its size sets the sidecar's peak memory. */
export const PAGING = { pageSize: 250, maxPageBytes: 2 * 1024 * 1024 };

/** How far one list-watch loop can be trusted. It reports the loop's failures. */
export class WatchHealth {
  #state: "listing" | "unwatched" | "watching" = "listing";
  readonly #context: Context;
  readonly #resource: string;
  readonly #source: string;

  constructor(context: Context, resource: string, namespace?: string) {
    this.#context = context;
    this.#resource = resource;
    this.#source = `watch of ${resource}${namespace ? ` in ${namespace}` : ""}`;
    context.metrics.watchRestarts.inc({ resource }, 0);
  }

  /** The cache holds a whole list, however old. */
  get synced(): boolean {
    return this.#state !== "listing";
  }

  /** Changes are arriving. */
  get healthy(): boolean {
    return this.#state === "watching";
  }

  note(step: WatchStep, advice = ""): void {
    if (step.type === "listing") this.#state = "listing";
    if (step.type === "listed" || step.type === "ended") this.#state = "unwatched";
    if (step.type === "watching") {
      this.#state = "watching";
      this.#context.problems.clear(this.#source);
    }
    if (step.type === "failed") {
      if (this.#state === "watching") this.#state = "unwatched";
      this.#context.metrics.watchRestarts.inc({ resource: this.#resource });
      this.#context.problems.set(this.#source, step.error.message + advice);
    }
  }

  end(): void {
    this.#context.problems.clear(this.#source);
  }
}
