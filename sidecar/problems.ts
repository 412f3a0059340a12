import type { Logger } from "pino";
import type { ProblemCause } from "../lib/api/lease.ts";
import { RECORD_TYPE } from "../lib/api/names.ts";
import type { KubeError } from "../lib/kube/errors.ts";
import { resourceName } from "../lib/kube/resource.ts";

/** What keeps the sidecar from working just now, by source. Each is logged when it starts and when it ends. */
export class Problems {
  readonly #log: Logger;
  readonly #current = new Map<string, { message: string; cause: ProblemCause }>();

  constructor(log: Logger) {
    this.#log = log;
  }

  set(source: string, message: string, cause: ProblemCause = { code: "other" }): void {
    if (this.#current.get(source)?.message !== message) this.#log.error({ source }, message);
    this.#current.set(source, { message, cause });
  }

  clear(source: string): void {
    if (this.#current.delete(source)) this.#log.info({ source }, "recovered");
  }

  get(source: string): string | undefined {
    return this.#current.get(source)?.message;
  }

  list(): string[] {
    return [...this.#current].map(([source, { message }]) => `${source}: ${message}`);
  }

  /** In the order of `list`. */
  causes(): ProblemCause[] {
    return [...this.#current.values()].map(({ cause }) => cause);
  }
}

/** For a failed request about `resource`. */
export function causeOf(error: KubeError, resource?: string): ProblemCause {
  if (error.status === 403) return { code: "forbidden", resource };
  const noCrd = error.status === 404 && resource === resourceName(RECORD_TYPE);
  return { code: noCrd ? "no-record-crd" : "other", resource };
}

/** Logs only the stack frames, because an unexpected error's message could quote a value from a spec. */
export function logUnexpected(log: Logger, error: unknown, about: object = {}): void {
  const { name, stack } = error as Error;
  log.error({ ...about, stack: stack?.match(/^\s+at .*$/gm) }, `unexpected ${name}`);
}
