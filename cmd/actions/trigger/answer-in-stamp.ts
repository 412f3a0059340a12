import { readStamp } from "../../../lib/api/stamp.ts";
import type { Assessed } from "../../../lib/status/assess.ts";
import type { WaitResult } from "../wait/outcome.ts";

/** The answer to a trigger, for someone who cannot read the record. `tokens` are ours and those that replaced it. */
export function answerInStamp(
  { object, tracker, assessment }: Assessed,
  tokens: Set<string | undefined>,
  whyNoRecord: string,
): WaitResult {
  if (
    tracker &&
    (tracker.shared || tracker.kind.stamp.stopped || !tracker.kind.stamp.keeps?.includes("trigger"))
  ) {
    const why = `the request is set, but its stamp cannot hold the answer, and ${whyNoRecord}`;
    return { outcome: "cannot be known", why, finalAfterMs: 0 };
  }
  const stamp = readStamp(object);
  if (stamp?.trigger !== undefined && tokens.has(stamp.trigger)) {
    return stamp.state === "Failed"
      ? { outcome: "failed", why: assessment.progress.why, finalAfterMs: 0 }
      : { outcome: "succeeded", why: "reconciled: reported by the operator", finalAfterMs: 0 };
  }
  if (stamp?.state === "Applying") return { outcome: "timed out", why: "under way: the operator is at work" };
  return {
    outcome: "cannot be known",
    why: `the request is set, but its stamp has not acknowledged it, and ${whyNoRecord}`,
    progress: "waiting for its stamp to acknowledge the request",
  };
}
