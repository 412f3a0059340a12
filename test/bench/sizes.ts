import { parseArgs } from "node:util";

export const { values: FLAGS, positionals: GROUP_NAMES } = parseArgs({
  allowPositionals: true,
  options: {
    /** Shows quickly whether the benchmarks still work. Its figures mean nothing. */
    tiny: { type: "boolean", default: false },
    /** Within a group, runs only the cases whose names match. */
    only: { type: "string", default: "" },
    /** The command that starts the sidecar, to measure it on another Node. */
    sidecar: { type: "string" },
    /** A folder for the sidecar's CPU profiles. */
    profile: { type: "string" },
  },
});

export const TINY = FLAGS.tiny;

export function size(full: number): number {
  return TINY ? Math.ceil(full / 50) : full;
}

export function rounds(full: number): number {
  return TINY ? 1 : full;
}

/** Runs the cases that `--only` allows, one after the other. */
export async function runCases<Name extends string, Result>(
  cases: Record<Name, () => Promise<Result>>,
): Promise<Partial<Record<Name, Result>>> {
  const names = (Object.keys(cases) as Name[]).filter((name) => new RegExp(FLAGS.only).test(name));
  if (names.length === 0) throw new Error(`--only matches none of: ${Object.keys(cases).join("; ")}`);
  const results: Partial<Record<Name, Result>> = {};
  for (const name of names) {
    console.error(`  running: ${name}`);
    results[name] = await cases[name]();
  }
  return results;
}
