import type { Assessed } from "../../lib/status/assess.ts";
import type { InspectFlags } from "../kubectl/common-flags.ts";
import type { Target } from "../kubectl/selection.ts";
import type { ClusterReader } from "./reader.ts";

export async function selectTargets(
  reader: ClusterReader,
  args: string[],
  flags: InspectFlags,
): Promise<Target[]> {
  const targets = await reader.targets(args, flags);
  await reader.sidecars.warnOfUnreadableLeases();
  return targets;
}

export function namesNothing(args: string[], { filename }: InspectFlags): boolean {
  return args.length === 0 && !filename;
}

/** With no argument a command covers what is tracked, and not every object of the tracked kinds. */
export function isUnasked({ missingRecord }: Assessed, args: string[], flags: InspectFlags): boolean {
  return namesNothing(args, flags) && missingRecord?.cause === "untracked";
}

export function spansNamespaces(targets: Target[]): boolean {
  const namespaces = new Set(targets.filter(({ type }) => type.namespaced).map(({ namespace }) => namespace));
  return namespaces.size > 1 || namespaces.has(undefined);
}
