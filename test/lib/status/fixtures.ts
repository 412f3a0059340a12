import { DEFAULT_VIEW_RULES } from "../../../lib/diff/view-rules.ts";
import { observe } from "../../../lib/record/observe.ts";
import { emptyRecord } from "../../../lib/record/record.ts";
import { assess } from "../../../lib/status/assess.ts";
import { infer } from "../../../lib/status/profiles/inference.ts";

export const NOW = Date.parse("2026-03-01T12:00:00Z");
export const minutesAgo = (minutes: number): number => NOW - minutes * 60_000;
export const iso = (minutes: number): string => new Date(minutesAgo(minutes)).toISOString();

export const RULES = { ...DEFAULT_VIEW_RULES, ignore: ["spec.description"] };

export function bucket(generation: number, spec: object, { metadata = {}, ...more } = {}) {
  const identity = { name: "photos", namespace: "prod", uid: "u1", generation };
  return {
    apiVersion: "demo.example.com/v1",
    kind: "Bucket",
    metadata: { ...identity, ...metadata },
    spec,
    ...more,
  };
}

export function ready(generation: number, status = "True", more = {}) {
  return { conditions: [{ type: "Ready", status, observedGeneration: generation, ...more }] };
}

export function wrote(manager: string, minutes: number, ...keys: string[]) {
  return {
    manager,
    time: iso(minutes),
    fieldsV1: { "f:spec": Object.fromEntries(keys.map((key) => [`f:${key}`, {}])) },
  };
}

export function tracker(operator = {}, { view = RULES, stamp = {} } = {}) {
  const lease = {
    name: "bucket-operator",
    namespace: "bucket-system",
    pod: "bucket-operator-x2k4p",
    holder: "h",
  };
  return {
    operator: {
      ...lease,
      renewedAt: NOW,
      durationMs: 20_000,
      lastCallAt: NOW,
      kinds: [],
      problems: [],
      problemCauses: [],
      busy: [],
      ...operator,
    },
    kind: {
      type: { group: "demo.example.com", plural: "buckets" },
      rules: { view, groups: {} },
      listKeys: {},
      stamp: { erased: 0, ...stamp },
    },
    infer,
  };
}

export const snapshot = (object, rules = RULES) => observe(object, rules).snapshot;

export function revision(object, before, more = {}) {
  const { generation, hash, view } = snapshot(object);
  const work = {
    action: "update",
    reasons: ["edited"],
    evidence: "reported",
    outcome: "succeeded",
    at: minutesAgo(60),
  };
  const counts = { count: 1, failures: 0, managers: [], changes: [], moreChanges: 0 };
  return {
    ...work,
    ...counts,
    generation,
    hash,
    view,
    previousHash: before && snapshot(before).hash,
    ...more,
  };
}

/** A record in which `object` was applied six days ago. */
export function recordOf(object, more = {}, evidence = "reported") {
  const [clock, at] = [evidence === "reported" ? 1 : 0, minutesAgo(6 * 24 * 60)];
  return {
    ...emptyRecord("bucket-operator", observe(object, RULES).subject),
    clock,
    confirmed: clock,
    applied: { snapshot: snapshot(object), inputs: {}, evidence, at },
    history: [
      revision(object, undefined, {
        action: "initial",
        reasons: ["created"],
        at,
        durationMs: 2000,
        evidence,
      }),
    ],
    ...more,
  };
}

export function attempt(object, outcome: string, more = {}) {
  const times = { begun: 2, acted: 2, begunAt: minutesAgo(14), updatedAt: NOW - 40_000 };
  return { action: "update", snapshot: snapshot(object), outcome, failures: 0, ...times, ...more };
}

export const assessed = (facts, masking = {}) => assess(facts, NOW, masking);
