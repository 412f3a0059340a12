// Whether the steps of an approval are done.

import { readApproval } from "../../../lib/api/approval.ts";
import { holdWords } from "../../../lib/plan/hold.ts";
import type { Assessed } from "../../../lib/status/assess.ts";
import { recordOf } from "../../../lib/status/facts.ts";
import { listed } from "../../../lib/text/words.ts";
import { serverNow } from "../../kubectl/clock.ts";
import type { Written } from "../action.ts";
import { judgeApplied } from "../wait/applied.ts";
import { GONE, type WaitResult } from "../wait/outcome.ts";

/** `earlier` is the object as it was shown before the approval. */
export function judgeApproval(item: Assessed, earlier: Assessed, { after }: Written): WaitResult {
  if (item.object.metadata.uid !== after.metadata.uid) return GONE;
  const applied = judgeApplied(item, serverNow(), {});
  if (applied.outcome === "deleted") return applied;
  const record = recordOf(item);
  if (!record) {
    if (earlier.assessment.progress.state !== "Applied") return applied;
    const why =
      "it is approved, but its spec was applied already, and only its record shows a release's steps";
    return { outcome: "cannot be known", why, finalAfterMs: 0 };
  }

  const [given, latest] = [readApproval(after), readApproval(item.object)];
  const open = item.assessment.steps.filter(({ name }) => given?.steps?.includes(name) ?? true);
  const isActedOn = record.approval === latest?.id;
  if (isActedOn && open.length === 0) {
    const steps = given?.steps ? listed(given.steps, 10) : "its held steps";
    return { outcome: "succeeded", why: `done with ${steps}: reported by the operator`, finalAfterMs: 0 };
  }
  const held = open.find(({ hold }) => hold);
  if (held?.hold && latest?.isCurrent === false) {
    return {
      outcome: "ignored",
      why: `it was edited since, and step ${held.name} ${holdWords(held.hold)}`,
      finalAfterMs: 0,
    };
  }
  if (applied.outcome === "failed" || applied.outcome === "paused") return applied;
  if (!isActedOn) return { outcome: "ignored", why: "the sidecar has not acted on the approval yet" };
  const why = held?.hold
    ? `step ${held.name} ${holdWords(held.hold)}`
    : `to run: ${listed(open.map(({ name }) => name))}`;
  return { outcome: "timed out", why };
}
