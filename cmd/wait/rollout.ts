// Waits for the work that a release of an operator causes, by the report in its sidecar's Lease.
import { setTimeout as sleep } from "node:timers/promises";
import { type RolloutStatus, rolloutStatusOf } from "../../lib/api/lease.ts";
import { resourceName } from "../../lib/kube/resource.ts";
import { describeRollout } from "../../lib/rollout/report.ts";
import { operatorId, type Tracker } from "../../lib/status/facts.ts";
import { withoutRetired } from "../../lib/status/stopped-sidecars.ts";
import { OUTCOMES, type WaitResult } from "../actions/wait/outcome.ts";
import type { ClusterReader } from "../cluster/reader.ts";
import { serverNow } from "../kubectl/clock.ts";
import { setExitCode } from "../kubectl/exit.ts";
import type { Target } from "../kubectl/selection.ts";
import { note, printLine } from "../output/print.ts";

const POLL_MS = 1000;
/** A sidecar renews its Lease well within this time, so even a timeout of 0 sees a report that is new. */
const NEW_REPORT_MS = 15_000;

const DOUBTS = {
  "sidecar-down": "its sidecar is down",
  "old-sidecar": "its sidecar is too old to report rollouts; upgrade it",
  "never-called": "its operator has not called its sidecar",
  "not-current": "its sidecar has yet to see every object",
  "old-report": "its sidecar has not reported since this wait began",
};

/** Ends when every rollout is through, or one has stopped. */
export async function awaitRollouts(
  reader: ClusterReader,
  targets: Target[],
  timeoutMs: number,
): Promise<void> {
  const startedAt = performance.now();
  const firstSeen = new Map<string, number>();
  const shown = new Map<string, string>();
  for (;;) {
    const trackers = (await Promise.all(targets.map((target) => trackersOf(reader, target)))).flat();
    const results = trackers.map(({ operator, kind }) => {
      const name = `${resourceName(kind.type)} (operator ${operatorId(operator)})`;
      if (!firstSeen.has(name)) firstSeen.set(name, operator.renewedAt);
      const status = rolloutStatusOf(operator, kind, { now: serverNow(), firstSeen: firstSeen.get(name) });
      return { name, ...resultOf(status) };
    });
    const isFinal = ({ finalAfterMs }: WaitResult): boolean => finalAfterMs === 0;
    const limit = results.some(({ outlastsTimeout }) => outlastsTimeout)
      ? Math.max(timeoutMs, NEW_REPORT_MS)
      : timeoutMs;
    const hasEnded =
      results.every(isFinal) || results.some((each) => isFinal(each) && each.outcome !== "succeeded");
    if (hasEnded || performance.now() - startedAt >= limit) {
      for (const { name, outcome, why } of results) {
        if (outcome === "succeeded") printLine(`${name}: ${why}`);
        else note(`error: ${name}: ${outcome}: ${why}`);
        setExitCode(OUTCOMES[outcome]);
      }
      return;
    }
    for (const { name, why, outlastsTimeout } of results) {
      if (shown.get(name) !== why && !outlastsTimeout) note(`${name}: ${why}`);
      shown.set(name, why);
    }
    await sleep(POLL_MS);
    // A Lease that cannot be read again soon counts as that of a sidecar which is down.
    await reader.sidecars.refresh({ thorough: false }).catch(() => {});
  }
}

async function trackersOf(reader: ClusterReader, target: Target): Promise<Tracker[]> {
  const trackers = withoutRetired(await reader.sidecars.trackersOf(target), serverNow());
  if (trackers.length > 0) return trackers;
  const { blind } = await reader.sidecars.operators;
  const why = blind ?? `no sidecar tracks ${resourceName(target.type)}`;
  throw new Error(
    `${why}, and --rollout needs the sidecar's Lease; without it, wait for the objects themselves`,
  );
}

function resultOf(status: RolloutStatus): WaitResult {
  const counts = status.rollouts.map(describeRollout).join("; ");
  switch (status.state) {
    case "through":
      return { outcome: "succeeded", why: "no release's work is left", finalAfterMs: 0 };
    case "stopped":
      return { outcome: "failed", why: `the rollout has stopped: ${counts}`, finalAfterMs: 0 };
    case "held":
      return { outcome: "timed out", why: `the rest waits for an approval, a window or a resume: ${counts}` };
    case "progressing":
      return { outcome: "timed out", why: counts || "the operator has yet to ask about every object" };
    case "unknown":
      return {
        outcome: "cannot be known",
        why: DOUBTS[status.why],
        outlastsTimeout: status.why === "old-report",
      };
  }
}
