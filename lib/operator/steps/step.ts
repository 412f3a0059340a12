import type { PlannedStep, StepDeclaration } from "../../api/protocol.ts";
import type { ObjectLike } from "../objects.ts";
import type { Pending } from "../reconcile.ts";
import { contentOf, type InputReader } from "./inputs.ts";

/** Why a step runs. The lists are empty when it runs only because it always does. */
export type StepRun = Omit<PlannedStep, "name" | "check"> & {
  /**
   * Makes these steps owed, or with no names all the later ones. Await it before you recreate something that you
   * found gone, so that a crash in between cannot leave them undone.
   */
  redo(...names: string[]): Promise<void>;
};

// biome-ignore lint/suspicious/noConfusingVoidType: a function with no return statement must fit
export type Ending = Pending | void | Promise<Pending | void>;

/**
 * Returns nothing when done, `waiting(reason)` or `pending(id)` when it is not yet, and throws for failure.
 * What it sets in `object.status` is stored before it counts as done.
 */
export type StepFunction<T> = (object: T, run: StepRun) => Ending;

/** Removes what the `earlier` specs made and `object` does not need. On deletion, `earlier` ends with `object`. */
export type CleanUp<T> = (object: T, earlier: T[]) => Ending;

type Read<T, Value> = (object: T) => Value | Promise<Value>;

/** Retrying cannot help. Nothing runs again until the spec, an input, a version or the trigger changes. */
export class TerminalError extends Error {
  override readonly name = "TerminalError";
}

/** The step has started this operation. Once `poll` says that it has ended, the step runs again with it as `progress`. */
export function pending(operation: string): Pending {
  return { outcome: "pending", progress: operation };
}

/** The step runs again shortly, and the reason is shown as Progressing. An edit or a deletion does not wait for it. */
export function waiting(reason: string): Pending {
  return { outcome: "pending", message: reason };
}

export type Declared<T> = Omit<StepDeclaration, "inputs" | "formerInputs" | "doneIf"> & {
  run: StepFunction<T>;
  readers: Map<string, InputReader<T>>;
  check?: Read<T, boolean>;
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

  /** It runs when this value changes. The value is stored, so it must not be secret. */
  input(name: string, read: Read<T, string | undefined>): this {
    this.#declared.readers.set(name, async (object) => ({ value: (await read(object)) ?? "" }));
    return this;
  }

  /** It runs when the content of the object that `read` gives changes, such as a Secret's data. No content is stored. */
  inputFrom(name: string, read: Read<T, ObjectLike | undefined>): this {
    this.#declared.readers.set(name, async (object) => contentOf(await read(object)));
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

  /** For work that must not be repeated. It runs only for a cause of its own, and is held when that is in doubt. */
  neverResync(): this {
    return this.resyncAfter("never");
  }

  /**
   * Answers a doubt, and is asked before a step that a release adds. True counts the step as done, and false runs it.
   *
   * It is not asked after a crash: a step that was begun and not reported as done runs again, as it may be half done.
   * If that would do harm, have the step itself look first, or do its work in one transaction.
   */
  doneIf(check: Read<T, boolean>): this {
    return this.#set({ check });
  }

  /** Users feel it, as they do a restart, so it starts only within the object's window, if that has one. */
  disruptive(): this {
    return this.#set({ disruptive: true });
  }

  #set(settings: Partial<Declared<T>>): this {
    Object.assign(this.#declared, settings);
    return this;
  }
}
