import { WINDOW_ANNOTATION } from "../../api/annotations.ts";
import type {
  BeginRequest,
  FinishReply,
  FinishRequest,
  HeldStep,
  PlannedStep,
  StepDeclaration,
} from "../../api/protocol.ts";
import { canonicalJson, hashOf, sha256 } from "../../diff/hash.ts";
import { OWN_PREFIX, viewOf } from "../../diff/view.ts";
import { DEFAULT_VIEW_RULES } from "../../diff/view-rules.ts";
import { isObject } from "../../json/json.ts";
import type { Resource } from "../scheme.ts";
import { localPlan, type Planner, type StepsPlan, unplanned } from "./planner.ts";
import { type Causes, causesOf, recall, type StepMemory } from "./step-memory.ts";
import type { StoredObject } from "./stored-object.ts";

/** docs/reference/formats.md gives its content. */
const ANNOTATION = `${OWN_PREFIX}steps`;
const CLEAN_UP = "";
const IN_DOUBT = `may have been done already: in the annotation ${ANNOTATION}, change "doubt" to "done" or "owed"`;
const HAS_WINDOW = `has a window, which needs the sidecar: remove the annotation ${WINDOW_ANNOTATION} to let it run`;

/** `added`: by a release, to an object that has other steps. */
type State = StepMemory["state"] | "changed" | "added";

/**
 * Plans one pass. Steps that allow a resync are owed in every pass, and the others only for a cause of their own.
 * What must outlast a restart is kept in an annotation.
 */
export class NoSidecar implements Planner {
  /** A write while a step runs would make that step's own update of the object fail. */
  readonly wantsEveryStep = true;
  readonly #stored: StoredObject;
  #live!: Resource;
  #steps: StepDeclaration[] = [];
  readonly #planned = new Set<string>();
  #text = "{}";
  /** Whether `#memories` were written for this object, and not copied from another. */
  #isOwn = false;
  #memories = new Map<string, StepMemory>();
  /** By step: the hash that it was done for. */
  #done = new Map<string, string>();
  #pending = new Map<string, { id: string; hash: string }>();

  constructor(stored: StoredObject) {
    this.#stored = stored;
  }

  async begin(request: BeginRequest): Promise<StepsPlan> {
    // A cached copy may lack what the last pass stored.
    const live = await this.#stored.read();
    if (!live || !isSameWork(live, this.#stored.object))
      return { ...localPlan(request, "", []), action: "stale", attempt: undefined };
    this.#live = live;
    this.#steps = live.metadata.deletionTimestamp ? [] : (request.steps ?? []);
    this.#load(live.metadata.annotations?.[ANNOTATION] ?? "{}");

    const fates = this.#steps.flatMap((step) => this.#plan(step) ?? []);
    const held = fates.filter((fate) => "why" in fate);
    const steps = fates.filter((fate) => "reasons" in fate);
    // Once a status is written, only this tells a new object from one that was worked on before.
    if (this.#steps.length > 0) await this.#store();
    const progress = this.#pending.get(CLEAN_UP)?.id;
    const resumed = [progress, ...steps.map((step) => step.progress)];
    const abandoned = [...this.#pending.values()].map(({ id }) => id).filter((id) => !resumed.includes(id));
    return { ...localPlan(request, "local", steps), progress, abandoned, held, editHeld: held.length > 0 };
  }

  async aboutToRun(name: string): Promise<void> {
    const step = this.#steps.find((found) => found.name === name);
    const old = this.#memories.get(name);
    if (!step || !isRemembered(step)) return;
    const now = this.#causes(step);
    if (old && !recall(old, now).changed) return;
    this.#memories.set(name, { state: "owed", for: now, ...(old && { was: old.for }) });
    await this.#store();
  }

  async finish(report: FinishRequest): Promise<FinishReply> {
    const { outcome, redo = [], step: current = CLEAN_UP, progress, message } = report;
    const succeeded = outcome === "succeeded";
    const done = succeeded ? [...this.#planned] : (report.done ?? []);
    for (const step of this.#steps) {
      const { name } = step;
      const state = redo.includes(name) ? "owed" : done.includes(name) && "done";
      if (!state) continue;
      if (isRemembered(step)) this.#memories.set(name, { state, for: this.#causes(step) });
      if (state === "done") this.#done.set(name, this.#hash(name));
      else this.#done.delete(name);
      this.#planned.add(name);
      this.#pending.delete(name);
    }
    if (succeeded) this.#pending.clear();
    else if (progress) this.#pending.set(current, { id: progress, hash: this.#hash(current) });
    else if (progress === "") this.#pending.delete(current);
    if (!(succeeded && this.#live.metadata.deletionTimestamp)) await this.#store();
    // Nothing here can mask an error's text, so it stays out of the status. A terminal one is not thrown, either.
    if (report.terminal)
      process.emitWarning(`${this.#live.kind} ${this.#live.metadata.name} is stalled: ${message}`);
    return { recheckAfterSeconds: 0, message: outcome === "pending" ? message : undefined };
  }

  #plan(step: StepDeclaration): PlannedStep | HeldStep | undefined {
    const { name } = step;
    const state = isRemembered(step) ? this.#stateOf(step) : "done";
    const hasWindow = step.disruptive && this.#live.metadata.annotations?.[WINDOW_ANNOTATION] !== undefined;
    const never = step.resyncAfter === "never";
    if (state === "done" && (never || hasWindow || this.#matches(name, this.#done.get(name))))
      return undefined;
    if (state === "doubt" && never && !step.doneIf) return { name, why: "doubt", message: IN_DOUBT };
    if (state !== "owed" && hasWindow) return { name, why: "window", message: HAS_WINDOW };
    this.#planned.add(name);
    const started = this.#pending.get(name);
    const check = step.doneIf && (state === "doubt" || state === "added");
    return { ...unplanned(name, this.#matches(name, started?.hash) ? started?.id : undefined), check };
  }

  #stateOf(step: StepDeclaration): State {
    const { name } = step;
    const now = this.#causes(step);
    const state = this.#firstState(name);
    const old = this.#memories.get(name) ?? (state && { state, for: now });
    if (!old) return "added";
    const { memory, changed } = recall(old, now);
    this.#memories.set(name, memory);
    return changed ? "changed" : memory.state;
  }

  /** The state of a step of which nothing is remembered, or undefined if a release has added it. */
  #firstState(name: string): StepMemory["state"] | undefined {
    if (this.#isOwn) return undefined;
    if (this.#matches(name, this.#done.get(name))) return "done";
    if (this.#matches(name, this.#pending.get(name)?.hash)) return "owed";
    const hasStatus = this.#live.metadata.managedFields?.some(({ subresource }) => subresource === "status");
    return this.#text === "{}" && !hasStatus ? "owed" : "doubt";
  }

  #load(text: string): void {
    this.#text = text;
    try {
      const { uid, steps = {}, done = {}, pending = {} } = JSON.parse(text);
      this.#done = new Map(Object.entries(done));
      this.#pending = new Map(
        Object.keys(pending).map((name) => [name, { id: pending[name].id, hash: pending[name].hash }]),
      );
      const memories = Object.entries<StepMemory>(steps);
      this.#isOwn = uid === this.#live.metadata.uid && memories.every(([, memory]) => isMemory(memory));
      if (this.#isOwn) this.#memories = new Map(memories);
    } catch {
      // An annotation that cannot be read is a doubt.
    }
  }

  async #store(): Promise<void> {
    // While an operation is pending, no earlier step may start one again, or the work would never end.
    const done = [...this.#done].filter(
      ([name, hash]) => this.#pending.size > 0 && this.#matches(name, hash),
    );
    const parts = Object.entries({ steps: [...this.#memories], done, pending: [...this.#pending] })
      .filter(([, entries]) => entries.length > 0)
      .map(([part, entries]) => [part, Object.fromEntries<unknown>(entries)]);
    const uid = this.#memories.size > 0 ? this.#live.metadata.uid : undefined;
    const text = JSON.stringify({ uid, ...Object.fromEntries(parts) });
    if (text === this.#text) return;
    await this.#stored.annotate(ANNOTATION, text);
    this.#text = text;
  }

  #causes(step: StepDeclaration): Causes {
    return causesOf(step, this.#live, this.#memories.get(step.name)?.for);
  }

  #hash(name: string): string {
    const step = this.#steps.find((found) => found.name === name);
    if (step && isRemembered(step)) return sha256(canonicalJson(this.#causes(step))).slice(0, 16);
    return this.#revisionHash(step?.version, step?.inputs);
  }

  /** Format 1 hashed every step by the generation, and with its former inputs. */
  #matches(name: string, hash: string | undefined): boolean {
    const { version, inputs, formerInputs } = this.#steps.find((step) => step.name === name) ?? {};
    return hash === this.#hash(name) || hash === this.#revisionHash(version, { ...inputs, ...formerInputs });
  }

  #revisionHash(...causes: unknown[]): string {
    return sha256(JSON.stringify([revisionOf(this.#live), ...causes])).slice(0, 16);
  }
}

function isRemembered({ resyncAfter, disruptive }: StepDeclaration): boolean {
  return resyncAfter === "never" || disruptive === true;
}

/** People edit the annotation. */
function isMemory(memory: StepMemory): boolean {
  return ["done", "owed", "doubt"].includes(memory.state) && isObject(memory.for);
}

/** The hashes are of the cluster's copy, so the steps must get one that has the same spec, labels and annotations. */
function isSameWork(live: Resource, cached: Resource): boolean {
  const workOf = (object: Resource): string => {
    const { labels = {}, annotations } = object.metadata;
    return canonicalJson([revisionOf(object), labels, { ...annotations, [ANNOTATION]: "" }]);
  };
  return workOf(live) === workOf(cached);
}

/** It has the uid, so that a copy of the object and its annotations inherits nothing. */
function revisionOf(object: Resource): string {
  const { uid, generation } = object.metadata;
  return `${uid} ${generation ?? hashOf(viewOf(object, DEFAULT_VIEW_RULES).view)}`;
}
