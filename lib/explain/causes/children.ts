// Which of an owner's children are about the present.

import { field } from "../../json/json.ts";
import type { KubeObject } from "../../json/object.ts";
import { CRON_JOB } from "../../status/children.ts";
import { hasEnded } from "../../status/containers.ts";
import { repeatedEvictions } from "../../status/pod-fault.ts";
import { groupKind } from "../../status/related.ts";
import { integer, listOf, text } from "../../status/signals.ts";
import type { Problem } from "./problem.ts";

type Owner = { object: KubeObject; problem?: Problem; now: number; isHealthy?: boolean };

/** An owner makes a new one for each run, and keeps the old ones. */
const RUNS = ["batch/Job", "cert-manager.io/CertificateRequest", "argoproj.io/AnalysisRun"];

/** Without those that belong to the past: earlier runs that are over, and Pods that were evicted and replaced. */
export function currentChildren(
  { object, problem, now, isHealthy }: Owner,
  children: KubeObject[],
): KubeObject[] {
  if (problem?.code === "Deleting") return children;
  const order = ({ metadata }: KubeObject): string =>
    `${metadata.creationTimestamp} ${String(integer(field(metadata, "annotations", "cert-manager.io/certificate-revision")) ?? 0).padStart(9, "0")}`;
  const newestFirst = children.toSorted((a, b) => order(b).localeCompare(order(a)));
  const latestRuns = RUNS.map((kind) => newestFirst.find((child) => groupKind(child) === kind));
  // With `concurrencyPolicy: Forbid`, an active Job holds up the schedule even if a newer one was made by hand.
  const active = listOf(field(object.status, "active")).map((run) => text(run, "name"));
  const isCurrentRun = (run: KubeObject): boolean =>
    latestRuns.includes(run) || active.includes(run.metadata.name);
  const endedPodsCount = problem && (groupKind(object) === "batch/Job" || children.every(hasEnded));
  const evicted = new Set(repeatedEvictions(children, now));
  // An owner that says it is well has got over its last run. A CronJob says nothing of its runs.
  const runsCount = problem || !isHealthy || groupKind(object) === CRON_JOB;
  return newestFirst.filter((child) =>
    RUNS.includes(groupKind(child))
      ? runsCount && isCurrentRun(child)
      : endedPodsCount || !hasEnded(child) || evicted.has(child),
  );
}
