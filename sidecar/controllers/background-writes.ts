import { watchesNamespace } from "../../lib/api/scope.ts";
import type { KubeObject } from "../../lib/diff/object.ts";
import { pause } from "../../lib/kube/deadline.ts";
import { KubeError } from "../../lib/kube/errors.ts";
import { advance, infer } from "../../lib/plan/background.ts";
import { ownRecord } from "../../lib/plan/begin.ts";
import {
  decodeRecord,
  decodeSubject,
  RecordTooLarge,
  SIZE_LIMITS,
  UnreadableRecord,
} from "../../lib/record/codec.ts";
import { observe, TooDeep } from "../../lib/record/observe.ts";
import { type ObjectRecord, wasCalled } from "../../lib/record/record.ts";
import { Alarm } from "../alarm.ts";
import type { Engine } from "../engine.ts";
import type { CachedObject } from "../store/cache.ts";
import type { WatchedKind } from "../watch/kind.ts";
import { recordDueAt } from "./evaluate.ts";
import { stampDueAt, writeStamp } from "./stamp.ts";

/** Bounds the load on the API server when a whole fleet is adopted at once. The operator's calls come first. */
const CONCURRENCY = { idle: 4, answering: 1 };
const RETRY_MS = 5_000;
/** How soon a replica that has become the holder notices. */
const RECHECK_MS = 1_000;
const SELDOM_MS = 3_600_000;

/** The writes that no call asks for. Only the Lease's holder makes them, and each is a compare-and-swap. */
export async function runBackgroundWrites(engine: Engine, signal: AbortSignal): Promise<void> {
  const { queue } = engine.store;
  const { lease, problems } = engine.context;
  const alarm = new Alarm();
  queue.on("write", () => alarm.ring());
  while (!signal.aborted) {
    const kinds = lease.held ? engine.syncedKinds() : [];
    for (const kind of kinds) {
      const keys = queue.dueWrites(kind.id, Date.now(), CONCURRENCY[engine.answering ? "answering" : "idle"]);
      const results = await Promise.allSettled(keys.map((key) => attend(engine, kind, key, signal)));
      const failure = results.find((result) => result.status === "rejected");
      if (signal.aborted) return;
      const source = `background writes for ${kind.resource}`;
      if (failure && !(failure.reason instanceof KubeError)) throw failure.reason;
      if (failure) {
        problems.set(source, failure.reason.message);
        // What failed for one object will mostly fail for the next.
        await pause(RECHECK_MS, signal);
      } else if (keys.length > 0 || queue.nextTime("writeAt", kind.id) === Infinity) problems.clear(source);
    }
    const wait = Math.min(...kinds.map(({ id }) => queue.nextTime("writeAt", id))) - Date.now();
    await alarm.sleep(Math.min(wait, RECHECK_MS), signal);
  }
}

async function attend(engine: Engine, kind: WatchedKind, key: string, signal: AbortSignal): Promise<void> {
  const { cache, queue } = engine.store;
  // Set first, so that an evaluation which runs meanwhile has the last word.
  queue.postponeWrite(key, Date.now() + RETRY_MS);
  const resource = cache.record(key);
  const cached = cache.object(key);
  try {
    if (!cached) return resource && (await removeIfGone(engine, kind, resource, signal));
    const replica = engine.replica(kind);
    const record = ownRecord(resource && decodeRecord(resource), cached.observed.subject, replica);
    let done = true;
    if (recordDueAt(kind, record, cached, replica) <= replica.now) {
      const write = wasCalled(record)
        ? advance(record, cached.observed)
        : await inferred(engine, kind, record, cached, signal);
      done = write !== undefined && (await engine.records.write(write, resource, SIZE_LIMITS.begin));
    } else if (stampDueAt(engine, kind, key, record, cached) <= replica.now) {
      done = await writeStamp(engine, kind, key, { record, cached, signal });
    }
    if (done) queue.enqueue(key, kind.id);
  } catch (error) {
    if (!(error instanceof UnreadableRecord || error instanceof RecordTooLarge || error instanceof TooDeep))
      throw error;
    engine.context.log.warn({ resource: kind.resource, record: key }, error.message);
    queue.postponeWrite(key, Date.now() + SELDOM_MS);
  }
}

/** History needs the status message and the field managers, which only the live object has. */
async function inferred(
  engine: Engine,
  kind: WatchedKind,
  record: ObjectRecord,
  cached: CachedObject,
  signal: AbortSignal,
): Promise<ObjectRecord | undefined> {
  const { subject, snapshot } = cached.observed;
  const object = await engine.context.client.get(kind.type, subject, { signal });
  if (object?.metadata.uid !== subject.uid) return undefined;
  const observed = observe(object, kind.rules.view);
  const { verdict, why } = kind.infer(object);
  const unchanged = kind.statusSubresource
    ? observed.snapshot.generation === snapshot.generation
    : observed.snapshot.hash === snapshot.hash;
  if (!unchanged || verdict !== cached.verdict || (verdict !== "applied" && verdict !== "failed"))
    return undefined;
  return infer(
    record,
    observed,
    { verdict, why, object },
    {
      ...engine.replica(kind),
      managedFields: object.metadata.managedFields,
      origin: engine.originOf(kind, observed, cached),
      statusSubresource: kind.statusSubresource,
    },
  );
}

/** The cache also lacks an object that left the selector or the watched namespaces, so only a live read counts. */
async function removeIfGone(
  engine: Engine,
  kind: WatchedKind,
  resource: KubeObject,
  signal: AbortSignal,
): Promise<void> {
  const { client, config } = engine.context;
  const subject = decodeSubject(resource);
  const watched = watchesNamespace(config, subject.namespace);
  if (watched && !(await client.get(kind.type, subject, { signal }))) return engine.records.delete(resource);
  const key = resource.metadata.name ?? "";
  if (!engine.store.cache.object(key)) engine.store.queue.postponeWrite(key, Date.now() + SELDOM_MS);
}
