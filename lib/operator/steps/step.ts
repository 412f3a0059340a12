import type { PlannedStep, StepDeclaration } from "../../api/protocol.ts";
import type { Pending } from "../reconcile.ts";

/** Why a step runs. The lists are empty when it runs only because it always does. */
export type StepRun = Omit<PlannedStep, "name"> & {
  /**
   * Makes these steps owed, or with no names all the later ones. Await it before you recreate something that you
   * found gone, so that a crash in between cannot leave them undone.
   */
  redo(...names: string[]): Promise<void>;
};

// biome-ignore lint/suspicious/noConfusingVoidType: a function with no return statement must fit
export type Ending = Pending | void | Promise<Pending | void>;

/** Returns nothing when done, returns `pending(id)` while an operation goes on, and throws for failure. */
export type StepFunction<T> = (object: T, run: StepRun) => Ending;

/** Removes what the `earlier` specs made and `object` does not need. On deletion, `earlier` ends with `object`. */
export type CleanUp<T> = (object: T, earlier: T[]) => Ending;

type ReadInput<T> = (object: T) => string | undefined | Promise<string | undefined>;

/** Retrying cannot help. Nothing runs again until the spec, an input, a version or the trigger changes. */
export class TerminalError extends Error {
  override readonly name = "TerminalError";
}

/** The step has started this operation. Once `poll` says that it has ended, the step runs again with it as `progress`. */
export function pending(operation: string): Pending {
  return { outcome: "pending", progress: operation };
}

export type Declared<T> = Omit<StepDeclaration, "inputs"> & {
  run: StepFunction<T>;
  readers: Map<string, ReadInput<T>>;
  always?: boolean;
};

/** Says what a step depends on. */
export class Step<T> {
  readonly #declared: Declared<T>;

  constructor(declared: Declared<T>) {
    this.#declared = declared;
  }

  /** It runs when a value at one of these paths changes, such as `spec.users[*].name`. */
  on(...paths: string[]): this {
    return this.#set({ on: [...(this.#declared.on ?? []), ...paths] });
  }

  /** It runs when this value changes. The value is stored, so give a Secret's resourceVersion and never its data. */
  input(name: string, read: ReadInput<T>): this {
    this.#declared.readers.set(name, read);
    return this;
  }

  /** Change it in a release that changes what the step does, and the step runs once for every object. */
  version(version: string): this {
    return this.#set({ version });
  }

  /** It runs on every pass. For cheap work. */
  always(): this {
    return this.#set({ always: true });
  }

  /** Its own period, such as `10m`, in place of the kind's. */
  resyncAfter(duration: string): this {
    return this.#set({ resyncAfter: duration });
  }

  /** Neither the periodic resync runs it, nor a trigger that does not name it. */
  neverResync(): this {
    return this.resyncAfter("never");
  }

  #set(settings: Partial<Declared<T>>): this {
    Object.assign(this.#declared, settings);
    return this;
  }
}
