// A Flux object says Ready while its source fails, or has a revision that it has not applied. The plugin reads the
// source too, so the metrics must. Sources matter to nothing else here, so they are polled, and not cached.

import { recordName } from "../../lib/api/names.ts";
import { watchedNamespaces } from "../../lib/api/scope.ts";
import { getOrCreate } from "../../lib/json/get-or-create.ts";
import { joinApiVersion, type KubeObject } from "../../lib/json/object.ts";
import { describeResource } from "../../lib/kube/discovery/versions.ts";
import { KubeError } from "../../lib/kube/errors.ts";
import { groupKind, idOf, type Lookup, type Reference } from "../../lib/status/related.ts";
import { judgeBySource } from "../../lib/status/sources/judge.ts";
import { readSources } from "../../lib/status/sources/read.ts";
import { FLUX_CONSUMERS } from "../../lib/status/sources/source.ts";
import type { Inference } from "../../lib/status/verdict.ts";
import type { Context } from "../context.ts";
import type { CachedObject } from "../store/cache.ts";
import type { Store } from "../store/store.ts";
import type { WatchedKind } from "./kind.ts";

const POLL_MS = 10_000;
/** Polling takes at most this share of the time, however many objects there are. */
const MAX_DUTY = 0.05;

const MAX_WARNINGS = 20;

type Deps = Pick<Context, "client" | "clock" | "config" | "log"> & { store: Store; kinds(): WatchedKind[] };
type Verdict = Pick<Inference, "verdict" | "behind">;
type Correction = Verdict & { kind: string; uid?: string; generation?: number };

export class SourcePoller {
  readonly #deps: Deps;
  /** Only for the objects whose source changes their verdict, by their key in the cache. */
  #corrections = new Map<string, Correction>();
  readonly #warnings = new Set<string>();

  constructor(deps: Deps) {
    this.#deps = deps;
  }

  /** What the object's status says, once its source is taken into account. */
  verdictOf(key: string, cached: CachedObject): Verdict {
    const found = this.#corrections.get(key);
    const { subject, snapshot } = cached.observed;
    return found?.uid === subject.uid && found.generation === snapshot.generation ? found : cached;
  }

  async run(signal: AbortSignal): Promise<void> {
    const { clock, config, kinds } = this.#deps;
    while (!signal.aborted) {
      const startedAt = clock.elapsed();
      const consumers = kinds().filter(({ type }) =>
        FLUX_CONSUMERS.includes(groupKind({ apiVersion: joinApiVersion(type), kind: type.kind })),
      );
      try {
        this.#replace(await this.#poll(consumers, signal));
      } catch (error) {
        if (signal.aborted) return;
        if (!(error instanceof KubeError)) throw error;
        // The last corrections stand meanwhile.
        this.#warn(error);
      }
      const isStarting = consumers.length === 0 && kinds().length < config.kinds.length;
      await clock.sleep(
        isStarting ? 1000 : Math.max(POLL_MS, (clock.elapsed() - startedAt) / MAX_DUTY),
        signal,
      );
    }
  }

  async #poll(consumers: WatchedKind[], signal: AbortSignal): Promise<Map<string, Correction>> {
    const { client, config } = this.#deps;
    const corrections = new Map<string, Correction>();
    const read = this.#lookUp(signal);
    // One source that cannot be read, as in another tenant's namespace, must not hide the others.
    const lookUp = (reference: Reference): Promise<Lookup | undefined> =>
      read(reference).catch((error) => {
        if (!(error instanceof KubeError) || !(error.status === 403 || error.reason === "UnknownType"))
          throw error;
        this.#warn(error);
        return undefined;
      });
    for (const kind of consumers) {
      for (const namespace of watchedNamespaces(kind.type, config)) {
        for await (const { items } of client.pages(kind.type, {
          namespace,
          labelSelector: config.selector,
          signal,
        })) {
          const sources = await readSources(items, (references) => Promise.all(references.map(lookUp)));
          for (const [index, object] of items.entries()) {
            const found = judgeBySource(object, kind.infer(object), sources[index]);
            if (!found) continue;
            const { uid, generation } = object.metadata;
            const correction = {
              verdict: found.verdict,
              behind: found.behind,
              kind: kind.id,
              uid,
              generation,
            };
            corrections.set(recordName(config.operator, idOf(object)), correction);
          }
        }
      }
    }
    return corrections;
  }

  /** Lists each type of source once for each namespace. */
  #lookUp(signal: AbortSignal): (reference: Reference) => Promise<Lookup> {
    const { client } = this.#deps;
    const types = new Map<string, ReturnType<typeof describeResource>>();
    const lists = new Map<string, Promise<Map<string | undefined, KubeObject>>>();
    return async ({ from, kinds: [kind], group, namespace = from.metadata.namespace, name }) => {
      const text = `${kind}.${group}`;
      const { type } = await getOrCreate(types, text, () => describeResource(client, text, { signal }));
      const byName = await getOrCreate(lists, `${text} ${namespace}`, async () => {
        const objects = new Map<string | undefined, KubeObject>();
        for await (const { items } of client.pages(type, { namespace, signal }))
          for (const item of items) objects.set(item.metadata.name, item);
        return objects;
      });
      const [id, object] = [
        { apiVersion: joinApiVersion(type), kind: type.kind, namespace, name },
        byName.get(name),
      ];
      return object ? { result: "found", id, object } : { result: "absent", id };
    };
  }

  #warn({ message }: KubeError): void {
    if (this.#warnings.has(message) || this.#warnings.size >= MAX_WARNINGS) return;
    this.#warnings.add(message);
    this.#deps.log.warn(`the metrics cannot take a Flux source into account: ${message}`);
  }

  #replace(corrections: Map<string, Correction>): void {
    const before = this.#corrections;
    this.#corrections = corrections;

    for (const [key, { kind }] of new Map([...before, ...corrections])) {
      if (JSON.stringify(before.get(key)) !== JSON.stringify(corrections.get(key)))
        this.#deps.store.queue.enqueue(key, kind);
    }
  }
}
