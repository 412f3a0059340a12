// All output but the live view's goes through here, so that the plugin can wait for it before it exits.
// An empty write would not do for that: Bun answers it at once, while earlier text still waits for a slow pipe.

let pending: Promise<unknown> = Promise.resolve();

function write(stream: NodeJS.WriteStream, text: string): void {
  const done = new Promise((resolve) => stream.write(text, resolve));
  pending = pending.then(() => done);
}

export function writeOut(text: string): void {
  write(process.stdout, text);
}

export function writeErr(text: string): void {
  write(process.stderr, text);
}

/** Resolves once all that was written has gone out, or has failed and raised its stream's `error`. */
export async function flushed(): Promise<void> {
  await pending;
  await new Promise(setImmediate);
}
