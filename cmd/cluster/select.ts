import type { InspectFlags } from "../kubectl/common-flags.ts";
import type { Inspected, Inspector } from "./reader.ts";
import type { Target } from "../kubectl/selection.ts";
import { note } from "../output/print.ts";

export async function selectTargets(
  inspector: Inspector,
  args: string[],
  flags: InspectFlags,
): Promise<Target[]> {
  const targets = await inspector.targets(args, flags);
  for (const warning of (await inspector.operators).warnings) note(`warning: ${warning}`);
  return targets;
}

/** With no argument a command covers what is tracked, and not every object of the tracked kinds. */
export function isUnasked({ gap }: Inspected, args: string[], flags: InspectFlags): boolean {
  return args.length === 0 && !flags.filename && gap?.cause === "untracked";
}

export function spansNamespaces(targets: Target[]): boolean {
  const namespaces = new Set(targets.filter(({ type }) => type.namespaced).map(({ namespace }) => namespace));
  return namespaces.size > 1 || namespaces.has(undefined);
}
