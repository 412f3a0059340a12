// Kubernetes Events about an object's steps. They are a courtesy: one that is dropped or refused is not tried again.
import { randomBytes } from "node:crypto";
import type { Subject } from "../../lib/api/subject.ts";
import { formatTime } from "../../lib/json/object.ts";
import { KubeError } from "../../lib/kube/errors.ts";
import { holdWords } from "../../lib/plan/hold.ts";
import type { StepStanding } from "../../lib/plan/standing.ts";
import type { ClusterApi, Context } from "../context.ts";
import { logUnexpected } from "../problems.ts";
import { safeMessage } from "../refused-write.ts";
import type { Store } from "../store/store.ts";
import { type Rate, spend, type Tokens } from "../token-bucket.ts";

const EVENT_TYPE = { group: "", version: "v1", kind: "Event", plural: "events", namespaced: true };
const COMPONENT = "reconcile-sidecar";
/** The API server's limit for a note. */
const MAX_MESSAGE_LENGTH = 1024;

/** An object that fails and recovers without end must not use up the Events of all. */
const FOR_OBJECT: Rate = { burst: 10, everyMs: 300_000 };
/** Each type has its own, so that a fleet that waits for its turn does not crowd out a failure. */
const FOR_TYPE: Record<News["type"], Rate> = {
  Warning: { burst: 100, everyMs: 1_000 },
  Normal: { burst: 25, everyMs: 5_000 },
};

type News = { type: "Normal" | "Warning"; reason: string; message: string };
/** For each step, what the last Event about it said: `failed`, `stalled`, or why it is held. */
type Told = Record<string, string>;

type Deps = Pick<Context, "config" | "replica" | "clock" | "log" | "metrics"> & {
  client: ClusterApi;
  store: Store;
};

export class StepEvents {
  readonly #deps: Deps;
  readonly #tokens: Partial<Record<News["type"], Tokens>> = {};
  #hasWarned = false;

  constructor(deps: Deps) {
    this.#deps = deps;
  }

  /** With `silent`, it only notes how things stand, as what a new pod finds is no news. */
  tell(key: string, subject: Subject, steps: StepStanding[], silent: boolean): void {
    const { store, clock, metrics } = this.#deps;
    const note = store.notes.get(key, "events", subject.uid);
    const { told, news } = newsOf(steps, note?.told ?? {});
    if (JSON.stringify(told) === JSON.stringify(note?.told ?? {})) return;
    let tokens = note?.tokens;
    for (const event of silent ? [] : news) {
      const own = spend(tokens, FOR_OBJECT, clock.now());
      const shared = own && spend(this.#tokens[event.type], FOR_TYPE[event.type], clock.now());
      if (shared) {
        [tokens, this.#tokens[event.type]] = [own, shared];
        void this.#create(subject, event);
      } else metrics.events.inc({ result: "dropped" });
    }
    store.notes.set(key, "events", subject.uid, { told, tokens });
  }

  async #create(subject: Subject, { type, reason, message }: News): Promise<void> {
    const { client, clock, config, replica, log, metrics } = this.#deps;
    const time = formatTime(clock.now());
    const prefix = subject.name
      .toLowerCase()
      .replace(/[^a-z0-9]+/g, "-")
      .slice(0, 200)
      .replace(/^-|-$/g, "");
    try {
      await client.create(EVENT_TYPE, {
        apiVersion: "v1",
        kind: "Event",
        // The Events of an object that has no namespace belong in this one.
        metadata: {
          namespace: subject.namespace ?? "default",
          name: `${prefix || "object"}.${randomBytes(8).toString("hex")}`,
        },
        involvedObject: subject,
        ...{ type, reason, message: message.slice(0, MAX_MESSAGE_LENGTH) },
        ...{ firstTimestamp: time, lastTimestamp: time, count: 1 },
        source: { component: COMPONENT },
        reportingComponent: `${config.operator}/${COMPONENT}`,
        reportingInstance: replica,
      });
      metrics.events.inc({ result: "created" });
    } catch (error) {
      metrics.events.inc({ result: "refused" });
      if (!(error instanceof KubeError)) logUnexpected(log, error);
      else if (!this.#hasWarned)
        log.info(`an Event was not created, which affects nothing else: ${safeMessage(error)}`);
      this.#hasWarned = true;
    }
  }
}

/** A failure is told once, however often the step is tried again. The messages in a record are masked already. */
export function newsOf(steps: StepStanding[], before: Told): { told: Told; news: News[] } {
  const told: [string, string][] = [];
  const news: News[] = [];
  for (const { name, state, why, message } of steps) {
    const last = Object.hasOwn(before, name) ? before[name] : undefined;
    const hadFailed = last === "failed" || last === "stalled";
    const what = name ? `Step ${name}` : "The reconcile";
    const cause = message ? `: ${message}` : "";
    const now = state === "held" ? why : state === "failed" || state === "stalled" ? state : undefined;
    if (now) told.push([name, now]);
    else if (hadFailed && state !== "done") told.push([name, last]);

    if (state === "done" && hadFailed)
      news.push({ type: "Normal", reason: "StepRecovered", message: `${what} has succeeded` });
    else if (!now || now === last) continue;
    else if (now === "failed")
      news.push({ type: "Warning", reason: "StepFailed", message: `${what} failed${cause}` });
    else if (now === "stalled")
      news.push({
        type: "Warning",
        reason: "StepStalled",
        message: `${what} failed, and is not tried again${cause}`,
      });
    else
      news.push({
        type: now === "doubt" ? "Warning" : "Normal",
        reason: "StepHeld",
        message: `${what} ${HELD[now]}`,
      });
  }
  return { told: Object.fromEntries(told), news };
}

const HELD = {
  doubt: "must not be repeated, and may be done already; see kubectl reconcile explain",
  rollout: holdWords({ why: "rollout" }),
  approval: "waits for kubectl reconcile approve",
  window: "is disruptive, and waits for its window",
};
