import { OPERATOR_LABEL, RECORD_TYPE } from "../../lib/api/names.ts";
import { resourceName } from "../../lib/kube/resource.ts";
import type { Context } from "../context.ts";
import type { Store } from "../store/store.ts";
import { followIntoCache } from "./follow.ts";
import { WatchHealth } from "./health.ts";
import { INSTALL_ADVICE, type RecordClient } from "./records.ts";

/** Keeps the cache of this operator's records current. */
export class RecordWatcher {
  readonly health: WatchHealth;
  readonly #deps: Pick<Context, "client" | "config" | "log"> & { store: Store };
  readonly #records: RecordClient;

  constructor(context: Context, store: Store, records: RecordClient) {
    this.#deps = { ...context, store };
    this.#records = records;
    this.health = new WatchHealth(context, resourceName(RECORD_TYPE));
  }

  async run(signal: AbortSignal): Promise<void> {
    const { client, config } = this.#deps;
    const options = {
      namespace: client.namespace,
      labelSelector: `${OPERATOR_LABEL}=${config.operator}`,
      signal,
    };
    try {
      for await (const event of followIntoCache(this.#deps, RECORD_TYPE, options, this.#records)) {
        this.health.note(event, event.type === "failed" && event.error.status === 404 ? INSTALL_ADVICE : "");
      }
    } finally {
      this.health.end();
    }
  }
}
