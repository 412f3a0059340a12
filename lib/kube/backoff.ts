type BackoffRange = { firstMs: number; maxMs: number };

/**
 * How long to wait after this many failures in a row. The delay doubles up to `maxMs`, and up to half of it is
 * taken off at random, so that clients which failed together do not retry together.
 */
export function backoffMs(failures: number, { firstMs, maxMs }: BackoffRange): number {
  return Math.min(firstMs * 2 ** (failures - 1), maxMs) * (0.5 + Math.random() / 2);
}
