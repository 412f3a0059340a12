import type { GateFlags } from "../actions/wait/applied.ts";
import { awaitOutcomes } from "../actions/wait/waiter.ts";
import { ClusterReader } from "../cluster/reader.ts";
import { isUnasked, namesNothing, selectTargets, spansNamespaces } from "../cluster/select.ts";
import type { InspectFlags } from "../kubectl/common-flags.ts";
import { UsageError } from "../kubectl/exit.ts";
import type { Session } from "../kubectl/session.ts";
import { judgeWithPaths } from "./paths.ts";
import { awaitRollouts } from "./rollout.ts";

type WaitFlags = InspectFlags & GateFlags & { timeout: number; all?: boolean; rollout?: boolean };

export async function wait(session: Session, args: string[], flags: WaitFlags): Promise<void> {
  if (namesNothing(args, flags) && !flags.selector && !flags.all && !flags.allNamespaces) {
    throw new UsageError("name what to wait for, as in `kubectl reconcile wait TYPE/NAME`, or give --all");
  }
  const reader = new ClusterReader(session, flags);
  const targets = await selectTargets(reader, args, flags);
  if (flags.rollout) {
    if (targets.length === 0 || targets.some(({ name, selector }) => name || selector))
      throw new UsageError(
        "--rollout waits for a whole type; name only that, as in `kubectl reconcile wait TYPE -A --rollout`",
      );
    return awaitRollouts(reader, targets, flags.timeout);
  }
  const newJudge = judgeWithPaths(reader, flags);
  const { total, unread } = await awaitOutcomes(reader, targets, {
    timeoutMs: flags.timeout,
    namespaces: spansNamespaces(targets),
    descendants: !flags.appliedOnly || flags.failFast,
    stopAt: flags.failFast ? "failed" : undefined,
    judgeFor: (first, again) => (isUnasked(first, args, flags) ? undefined : newJudge(again)),
  });
  // Passing would let a pipeline with a wrong selector go on.
  if (total === 0 && !unread) throw new Error("no object matches, so there is nothing to wait for");
}
