import type { BeginRequest, FinishReply, FinishRequest, Plan, StepDeclaration } from "../../api/protocol.ts";
import { hashOf, sha256 } from "../../diff/hash.ts";
import { OWN_PREFIX, viewOf } from "../../diff/view.ts";
import { DEFAULT_VIEW_RULES } from "../../diff/view-rules.ts";
import { refOf } from "../client.ts";
import type { Resource } from "../scheme.ts";
import { localPlan, type Planner, unplanned } from "./planner.ts";
import type { Writer } from "./status.ts";

/** docs/formats.md gives its content. */
const ANNOTATION = `${OWN_PREFIX}steps`;
const CLEAN_UP = "";

/**
 * Plans one pass. Steps that allow a resync are owed in every pass, and the others once for each generation.
 * What must outlast a restart is kept in an annotation.
 */
export class NoSidecar implements Planner {
  readonly #writer: Writer;
  #object!: Resource;
  #steps: StepDeclaration[] = [];
  #stored = "{}";
  /** By step: the hash that it was done for. */
  #done = new Map<string, string>();
  #pending = new Map<string, { id: string; hash: string }>();

  constructor(writer: Writer) {
    this.#writer = writer;
  }

  async begin(request: BeginRequest, object: Resource): Promise<Plan> {
    // A cached copy may lack what the last pass stored.
    const live = await this.#writer.get(object, refOf(object));
    if (!live || revisionOf(live) !== revisionOf(object))
      return { ...localPlan(request, "", []), action: "stale", attempt: undefined };
    this.#object = live;
    this.#steps = request.steps ?? [];
    this.#load(live.metadata.annotations?.[ANNOTATION] ?? "{}");

    const owed = this.#steps
      .filter(({ name }) => this.#done.get(name) !== this.#hash(name))
      .map(({ name }) => {
        const started = this.#pending.get(name);
        return unplanned(name, started?.hash === this.#hash(name) ? started.id : undefined);
      });
    const plan = { ...localPlan(request, "local", owed), progress: this.#pending.get(CLEAN_UP)?.id };
    const resumed = [plan, ...(plan.steps ?? [])].map(({ progress }) => progress);
    // An abandoned operation must end first. Its spec is not known, so the current one stands in.
    const { view } = viewOf(live, DEFAULT_VIEW_RULES);
    const unfinished = [...this.#pending.values()]
      .filter(({ id }) => !resumed.includes(id))
      .map(({ id }) => ({ view, apiVersion: live.apiVersion, outcome: "pending" as const, progress: id }));
    return { ...plan, unfinished };
  }

  async finish({
    outcome,
    done = [],
    redo = [],
    step = CLEAN_UP,
    progress,
  }: FinishRequest): Promise<FinishReply> {
    const succeeded = outcome === "succeeded";
    const completed = succeeded ? this.#steps.map(({ name }) => name) : done;
    for (const name of completed) this.#done.set(name, this.#hash(name));
    for (const name of redo) this.#done.delete(name);
    for (const name of [...completed, ...redo]) this.#pending.delete(name);
    if (succeeded) this.#pending.clear();
    else if (progress) this.#pending.set(step, { id: progress, hash: this.#hash(step) });
    else if (progress === "") this.#pending.delete(step);
    if (!(succeeded && this.#object.metadata.deletionTimestamp)) await this.#store();
    return { recheckAfterSeconds: 0 };
  }

  #load(text: string): void {
    this.#stored = text;
    try {
      const { done = {}, pending = {} } = JSON.parse(text);
      this.#done = new Map(Object.entries(done));
      this.#pending = new Map(
        Object.keys(pending).map((name) => [name, { id: pending[name].id, hash: pending[name].hash }]),
      );
    } catch {
      // An annotation that cannot be read only costs a run of each step.
    }
  }

  async #store(): Promise<void> {
    // While an operation is pending, no earlier step may start one again, or the work would never end.
    const done = this.#steps
      .filter(({ resyncAfter }) => resyncAfter === "never" || this.#pending.size > 0)
      .map(({ name }) => [name, this.#hash(name)] as const)
      .filter(([name, hash]) => this.#done.get(name) === hash);
    const text = JSON.stringify({
      done: done.length > 0 ? Object.fromEntries(done) : undefined,
      pending: this.#pending.size > 0 ? Object.fromEntries(this.#pending) : undefined,
    });
    if (text === this.#stored) return;
    const { uid } = this.#object.metadata;
    await this.#writer.patch(this.#object, { metadata: { uid, annotations: { [ANNOTATION]: text } } });
    this.#stored = text;
  }

  #hash(name: string): string {
    const { version, inputs } = this.#steps.find((step) => step.name === name) ?? {};
    return sha256(JSON.stringify([revisionOf(this.#object), version, inputs])).slice(0, 16);
  }
}

/** It has the uid, so that a copy of the object and its annotations inherits nothing. */
function revisionOf(object: Resource): string {
  const { uid, generation } = object.metadata;
  return `${uid} ${generation ?? hashOf(viewOf(object, DEFAULT_VIEW_RULES).view)}`;
}
