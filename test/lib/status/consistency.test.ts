// A property of every status, whichever profile reads it.

import test from "ava";
import fc from "fast-check";
import { assess } from "../../../lib/status/assess.ts";
import { iso, NOW } from "./fixtures.ts";
import { make } from "./objects.ts";

test("state and health never contradict each other", (t) => {
  const oneOf = (words) => fc.constantFrom(...words.split(" "));
  const maybe = (arbitrary) => fc.option(arbitrary, { nil: undefined, freq: 2 });
  const condition = fc.record({
    type: oneOf(
      "Ready Ready Available Synced Applied ReconcileError Degraded Stalled Progressing Updating Paused Warning Accepted Issuing Other",
    ),
    status: oneOf("True True False Unknown"),
    reason: maybe(oneOf("Succeeded Creating ReconcileFailed DependencyNotReady Stopped Other")),
    observedGeneration: maybe(fc.constantFrom(1, 2)),
    lastTransitionTime: maybe(fc.constantFrom(iso(1), iso(2))),
  });
  const status = fc.record({
    conditions: fc.array(condition, { maxLength: 4 }),
    observedGeneration: maybe(fc.constantFrom(1, 2)),
    phase: maybe(oneOf("Ready Healthy Running Pending Failed Paused RolledBack")),
    part: maybe(fc.record({ state: oneOf("Running Failed") })),
  });
  const type = fc.constantFrom(
    ...Array(5).fill("a.example.com/v1 A"),
    "a.example.com/v1 Backup",
    "argoproj.io/v1alpha1 Rollout",
    "cert-manager.io/v1 Certificate",
    "s3.aws.upbound.io/v1 Bucket",
    "kustomize.toolkit.fluxcd.io/v1 Kustomization",
    "cluster.x-k8s.io/v1beta2 Cluster",
    "apps/v1 Deployment",
    "v1 Pod",
  );
  const pairs = new Set();
  const property = fc.property(type, status, fc.constantFrom(1, 2), (type, status, generation) => {
    const object = JSON.parse(JSON.stringify(make(status, { type, generation })));
    const {
      state,
      health: { health },
      inference,
    } = assess({ object }, NOW).assessment;
    pairs.add(`${state} ${health}`);
    if (state === "Failed") return health === "Degraded";
    if (state === "Applying")
      return health !== null && (health !== "Healthy" || inference.code === "NeedsAction");
    if (state !== "Applied") return true;
    if (inference.rule !== "the default rule") return health !== null;
    // Only a part, or a condition about what runs, may be broken under a spec that is applied.
    const isWhole = !object.status.part && object.status.conditions.length < 2 && !object.status.phase;
    return isWhole
      ? health === "Healthy"
      : health !== null && health !== "Progressing" && !/Failed|RolledBack/.test(status.phase);
  });
  t.notThrows(() => fc.assert(property, { seed: 1, numRuns: 5000 }));
  for (const pair of ["Applied Healthy", "Applied Degraded", "Applying Progressing", "Failed Degraded"])
    t.true(pairs.has(pair), pair);
});
