import { recordName } from "../../lib/api/names.ts";
import { isReadyByLibrary } from "../../lib/api/readiness.ts";
import { readStamp } from "../../lib/api/stamp.ts";
import { stringifyJson } from "../../lib/json/json.ts";
import type { KubeObject, ManagedFieldsEntry } from "../../lib/json/object.ts";
import { checkedByStamp } from "../../lib/status/by-stamp.ts";
import { pausedBy, withoutGuessedPause } from "../../lib/status/profiles/catalogue.ts";
import { profileFor } from "../../lib/status/profiles/inference.ts";
import type { Context } from "../context.ts";
import type { CacheEntry, ListEpoch } from "../store/cache.ts";
import type { Store } from "../store/store.ts";
import type { CacheWriter } from "./follow.ts";
import type { WatchedKind } from "./kind.ts";
import { observeWithinLimit } from "./view-limit.ts";

type Deps = Pick<Context, "config" | "clock" | "activity"> & { store: Store };

/** Stores what one watch shows of a tracked kind, and queues each changed object for evaluation. */
export class ObjectWriter implements CacheWriter {
  readonly #deps: Deps;
  readonly #kind: WatchedKind;
  readonly #list: ListEpoch;

  constructor(deps: Deps, kind: WatchedKind, namespace?: string) {
    this.#deps = deps;
    this.#kind = kind;
    this.#list = { source: `${kind.id} ${namespace ?? ""}`, epoch: 0 };
  }

  startList(): void {
    this.#list.epoch = this.#deps.store.database.nextEpoch();
  }

  missing(): KubeObject[] {
    return this.#deps.store.cache.objectsBefore(this.#list);
  }

  put(object: KubeObject, fromList: boolean): void {
    const { store, clock, activity } = this.#deps;
    const kind = this.#kind;
    const entry = entryOf(kind, object);
    const { subject, snapshot } = entry.observed;
    // Without a status subresource the generation rises with every status write.
    const signal = `${entry.verdict} ${subject.uid} ${kind.statusSubresource ? snapshot.generation : snapshot.hash}`;
    const key = this.#keyOf(object);
    // An operator that calls makes its own history.
    if (!store.notes.get(key, "localState", subject.uid)) {
      store.edits.note(key, store.cache.object(key), {
        object,
        observed: entry.observed,
        fromList,
        now: clock.now(),
      });
    }
    // The keys in managedFields can hold redacted values.
    const mayBePlanned =
      !fromList &&
      kind.statusSubresource &&
      snapshot.redacted.length === 0 &&
      entry.stamp?.generation !== snapshot.generation;
    store.cache.putObject(key, entry, {
      ...this.#list,
      listed: fromList,
      signal,
      bytes: stringifyJson(object).length,
      now: clock.now(),
      managedFields: mayBePlanned ? editorsOf(object) : undefined,
    });
    store.queue.enqueue(key, kind.id);
    if (!fromList) activity.observe(object, clock.now(), kind.rules.view.redact);
  }

  drop(object: KubeObject): void {
    const { store, activity } = this.#deps;
    const key = this.#keyOf(object);
    store.cache.removeObject(key);
    store.edits.remove(key);
    store.queue.enqueue(key, this.#kind.id);
    activity.forget(object);
  }

  #keyOf({ apiVersion, kind, metadata: { namespace, name = "" } }: KubeObject): string {
    return recordName(this.#deps.config.operator, { apiVersion, kind, namespace, name });
  }
}

/** Of a write to status, a plan needs only who made it and when. */
function editorsOf({ metadata }: KubeObject): ManagedFieldsEntry[] {
  return (metadata.managedFields ?? []).map((entry) =>
    entry.subresource === "status" ? { ...entry, fieldsV1: undefined } : entry,
  );
}

export function entryOf({ rules, infer, placement: { place } }: WatchedKind, object: KubeObject): CacheEntry {
  const observed = observeWithinLimit(object, rules.view);
  const { verdict, behind } = checkedByStamp(infer(object), object, rules.view);
  const stamp = place === "none" ? undefined : readStamp(object, place);
  const profile = profileFor(object, infer);
  return {
    observed,
    stamp,
    verdict,
    behind,
    readyByLibrary: isReadyByLibrary(object) || undefined,
    paused: pausedBy(object, profile) !== undefined,
    pausedWithSteps: observed.paused || pausedBy(object, withoutGuessedPause(profile)) !== undefined,
  };
}
