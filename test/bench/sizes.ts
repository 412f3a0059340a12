/** `--tiny` shows quickly whether the benchmarks still work. Its figures mean nothing. */
export const TINY = process.argv.includes("--tiny");

export function size(full: number): number {
  return TINY ? Math.ceil(full / 50) : full;
}

export function rounds(full: number): number {
  return TINY ? 1 : full;
}
