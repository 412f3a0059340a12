import { setMaxListeners } from "node:events";

export type Task = (signal: AbortSignal) => Promise<unknown>;

/** Runs the tasks until one of them ends, then stops the rest and waits for them. It throws what that one threw. */
export async function runTaskGroup(parent: AbortSignal, tasks: Task[]): Promise<void> {
  if (parent.aborted) return;
  const stopping = new AbortController();
  const stop = (): void => stopping.abort();
  setMaxListeners(0, parent, stopping.signal);
  parent.addEventListener("abort", stop);
  const running = tasks.map((task) => task(stopping.signal));
  try {
    await Promise.race(running);
  } finally {
    stop();
    parent.removeEventListener("abort", stop);
    await Promise.allSettled(running);
  }
}
