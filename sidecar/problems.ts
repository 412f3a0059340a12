import type { Logger } from "pino";

/** What keeps the sidecar from working just now, by source. Each is logged when it starts and when it ends. */
export class Problems {
  readonly #log: Logger;
  readonly #current = new Map<string, string>();

  constructor(log: Logger) {
    this.#log = log;
  }

  set(source: string, message: string): void {
    if (this.#current.get(source) !== message) this.#log.error({ source }, message);
    this.#current.set(source, message);
  }

  clear(source: string): void {
    if (this.#current.delete(source)) this.#log.info({ source }, "recovered");
  }

  get(source: string): string | undefined {
    return this.#current.get(source);
  }

  list(): string[] {
    return [...this.#current].map(([source, message]) => `${source}: ${message}`);
  }
}

/** Logs only the stack frames, because an unexpected error's message could quote a value from a spec. */
export function logUnexpected(log: Logger, error: unknown, about: object = {}): void {
  const { name, stack } = error as Error;
  log.error({ ...about, stack: stack?.match(/^\s+at .*$/gm) }, `unexpected ${name}`);
}
