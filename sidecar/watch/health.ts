import type { InformerEvent } from "../../lib/kube/informer.ts";
import type { Context } from "../context.ts";
import { causeOf } from "../problems.ts";

/** How far one list-watch loop can be trusted. It reports the loop's failures. */
export class WatchHealth {
  #state: "listing" | "unwatched" | "watching" = "listing";
  #failing = false;
  readonly #context: Context;
  readonly #resource: string;
  /** Empty for all. */
  readonly namespace: string;
  readonly #source: string;

  constructor(context: Context, resource: string, namespace?: string) {
    this.#context = context;
    this.#resource = resource;
    this.namespace = namespace ?? "";
    this.#source = `watch of ${resource}${namespace ? ` in ${namespace}` : ""}`;
    context.metrics.watchRestarts.inc({ resource }, 0);
  }

  /** The cache holds a whole list, however old. */
  get synced(): boolean {
    return this.#state !== "listing";
  }

  /** It has failed since it last watched. */
  get failing(): boolean {
    return this.#failing;
  }

  /** Changes are arriving. */
  get healthy(): boolean {
    return this.#state === "watching";
  }

  note(step: InformerEvent, advice = ""): void {
    const newest =
      step.type === "listed" ? step : "objects" in step ? step.objects.at(-1)?.metadata : undefined;
    const version = Number(newest?.resourceVersion);
    if (version)
      this.#context.metrics.lastResourceVersion.set(
        { resource: this.#resource, namespace: this.namespace },
        version,
      );

    if (step.type === "listing") this.#state = "listing";
    if (step.type === "listed" || step.type === "ended") this.#state = "unwatched";
    if (step.type === "watching") {
      this.#state = "watching";
      this.#failing = false;
      this.#context.problems.clear(this.#source);
    }
    if (step.type === "failed") {
      this.#failing = true;
      if (this.#state === "watching") this.#state = "unwatched";
      this.#context.metrics.watchRestarts.inc({ resource: this.#resource });
      this.#context.problems.set(this.#source, step.error.message + advice, {
        ...causeOf(step.error, this.#resource),
        namespace: this.namespace || undefined,
      });
    }
  }

  end(): void {
    this.#context.problems.clear(this.#source);
  }
}
