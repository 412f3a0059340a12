import { once } from "node:events";
import { join } from "node:path";
import { backoffMs } from "../lib/kube/backoff.ts";
import { Refusal } from "./api/refusal.ts";
import type { Context } from "./context.ts";
import { Engine } from "./engine.ts";
import { logUnexpected } from "./problems.ts";
import { Database, isStorageError, needsRebuild } from "./store/database.ts";
import { storeIn } from "./store/store.ts";
import { runTaskGroup } from "./task-group.ts";

const SOURCE = "cache";
/** Each start lists everything again, so a fault that lasts must not repeat it often. */
const BACKOFF = { firstMs: 1_000, maxMs: 30_000 };

/** Keeps an engine running. When the SQLite file fails it starts another, on a new file if need be. */
export class Supervisor {
  readonly #context: Context;
  readonly #file: string;
  #engine?: Engine;

  constructor(context: Context, dataDir: string) {
    this.#context = context;
    this.#file = join(dataDir, "cache.sqlite");
  }

  engine(): Engine {
    if (this.#engine && !this.#engine.broken.aborted) return this.#engine;
    throw new Refusal("unavailable", this.#context.problems.get(SOURCE) ?? "the sidecar is restarting");
  }

  /** For readers that can do without an answer. */
  ask<Item>(question: (engine: Engine) => Item[]): Item[] {
    try {
      return question(this.engine());
    } catch (error) {
      if (!(error instanceof Refusal) && !isStorageError(error)) throw error;
      this.#engine?.noteError(error);
      return [];
    }
  }

  async run(signal: AbortSignal): Promise<void> {
    const { clock } = this.#context;
    for (let failures = 1; !signal.aborted; failures++) {
      const startedAt = clock.elapsed();
      try {
        await this.#runEngine(signal);
      } catch (error) {
        if (clock.elapsed() - startedAt > 10 * BACKOFF.maxMs) failures = 1;
        this.#report(error as Error);
        await clock.sleep(backoffMs(failures, BACKOFF), signal);
      }
    }
  }

  async #runEngine(signal: AbortSignal): Promise<void> {
    const { config, client, problems } = this.#context;
    const { operator, kinds, watchNamespaces, selector } = config;
    const settings = JSON.stringify([
      client.server,
      client.namespace,
      operator,
      kinds,
      watchNamespaces,
      selector,
    ]);
    const database = Database.open(this.#file, settings);
    try {
      const engine = new Engine(this.#context, storeIn(database, config.cacheSize));
      this.#engine = engine;
      problems.clear(SOURCE);
      await runTaskGroup(signal, [
        async (inner) => {
          await once(engine.broken, "abort", { signal: inner });
          throw engine.broken.reason;
        },
        ...engine.tasks(),
      ]);
      database.commit();
    } catch (error) {
      if (signal.aborted) return;
      if (needsRebuild(error)) database.destroy();
      throw error;
    } finally {
      this.#engine?.retire();
      database.close();
    }
  }

  #report(error: Error): void {
    const { problems, log } = this.#context;
    if (isStorageError(error) || "errno" in error) {
      problems.set(
        SOURCE,
        `the SQLite cache at ${this.#file} failed (${error.message}); check the data folder's free space and rights`,
        { code: "storage" },
      );
    } else {
      logUnexpected(log, error);
      problems.set(SOURCE, "tracking failed unexpectedly and is starting again; the log says where");
    }
  }
}
