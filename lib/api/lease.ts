// The report that a sidecar publishes on its Lease, and how the plugin reads it. It holds no value from any spec.

import type { V1LeaseSpec } from "@kubernetes/client-node";
import * as v from "valibot";
import { OWN_PREFIX } from "../diff/view.ts";
import type { KubeObject } from "../json/object.ts";
import { validate } from "../json/validate.ts";
import { type Rollout, type RolloutState, rolloutReportSchema, rolloutStateOf } from "../rollout/report.ts";
import { kindRulesSchema } from "../rules/rules.ts";
import { OPERATOR_LABEL } from "./names.ts";
import { STATUS_MODES } from "./placement.ts";

export const LEASE_TYPE = {
  group: "coordination.k8s.io",
  version: "v1",
  kind: "Lease",
  plural: "leases",
  namespaced: true,
};
export const LEASE_FORMAT = 1;
export const REPORT_ANNOTATION = `${OWN_PREFIX}report`;

export function leaseName(operator: string): string {
  return `reconcile-sidecar-${operator}`;
}

/** As on the wire, where times are text. */
export type LeaseSpec = Pick<V1LeaseSpec, "holderIdentity" | "leaseDurationSeconds"> & {
  [Time in keyof Pick<V1LeaseSpec, "acquireTime" | "renewTime">]: string;
};

/** The API server's message is left out, as validation and admission quote the object in theirs. */
const refusedWritesSchema = v.object({
  /** `record` or `stamp`. */
  write: v.string(),
  code: v.fallback(v.picklist(["quota", "admission", "forbidden", "invalid", "too-large", "other"]), "other"),
  /** The HTTP status. */
  status: v.number(),
  /** How many objects' last such write was refused. */
  objects: v.number(),
  lastAt: v.number(),
});
export type RefusedWrites = v.InferOutput<typeof refusedWritesSchema>;
export type RefusalCode = RefusedWrites["code"];

const trackedKindSchema = v.object({
  type: v.object({
    group: v.string(),
    version: v.string(),
    kind: v.string(),
    plural: v.string(),
    namespaced: v.boolean(),
  }),
  rules: kindRulesSchema,
  listKeys: v.record(v.string(), v.array(v.string())),
  /** The fields that the schema marks as secret. An older sidecar does not report them. */
  secretPaths: v.optional(v.array(v.string())),
  /** When this operator first tracked the kind. */
  since: v.number(),
  stamp: v.object({
    place: v.picklist(["field", "condition", "none"]),
    why: v.string(),
    /** The sidecar's --status. */
    mode: v.optional(v.picklist(STATUS_MODES)),
    /** How often the operator erased a stamp. */
    erased: v.number(),
    /** Stamping has stopped for some object, and no object of the kind has a stamp. */
    stopped: v.boolean(),
    /** The optional parts of a stamp that the schema has room for. An older sidecar writes none. */
    keeps: v.optional(v.array(v.string())),
  }),
  refusedWrites: v.optional(v.array(refusedWritesSchema)),
  /** Absent from an older sidecar, which paces nothing. */
  rollout: v.optional(rolloutReportSchema),
});
export type TrackedKind = v.InferOutput<typeof trackedKindSchema>;

const busyObjectSchema = v.object({
  apiVersion: v.string(),
  kind: v.string(),
  namespace: v.optional(v.string()),
  name: v.string(),
  writesPerSecond: v.number(),
  lastWriteAt: v.number(),
  /** Busiest first. */
  paths: v.array(v.object({ path: v.string(), writers: v.array(v.string()), writes: v.number() })),
});
export type BusyObject = v.InferOutput<typeof busyObjectSchema>;

const problemCauseSchema = v.object({
  /** A code that a later release adds reads as `other`. */
  code: v.fallback(
    v.picklist(["forbidden", "no-record-crd", "record-refused", "storage", "rules", "steps", "other"]),
    "other",
  ),
  /** The tracked type that it is about, if it is about one. */
  resource: v.optional(v.string()),
  /** The watched namespace that it is about, if it is about one. */
  namespace: v.optional(v.string()),
});
export type ProblemCause = v.InferOutput<typeof problemCauseSchema>;

const reportSchema = v.object({
  format: v.literal(LEASE_FORMAT),
  version: v.string(),
  /** The holder's pod. */
  pod: v.string(),
  /** The last `begin` or `finish` on any replica. Absent if the operator has never called. */
  lastCallAt: v.optional(v.number()),
  /** Empty means all. */
  watchNamespaces: v.array(v.string()),
  selector: v.optional(v.string()),
  kinds: v.array(trackedKindSchema),
  /** What keeps the sidecar from working, such as a missing CRD or right. */
  problems: v.array(v.string()),
  /** For each of `problems`, what a program may act on. */
  problemCauses: v.optional(v.array(problemCauseSchema), []),
  busy: v.array(busyObjectSchema),
});
export type LeaseReport = v.InferOutput<typeof reportSchema>;

export type OperatorInfo = LeaseReport & {
  name: string;
  /** Where its records are. */
  namespace: string;
  /** Absent after a clean shutdown. */
  holder?: string;
  acquiredAt: number;
  renewedAt: number;
  durationMs: number;
};

/** Throws if the Lease is not one of ours, or has a later format. */
export function readLease({ metadata, ...lease }: KubeObject): OperatorInfo {
  const spec = (lease.spec ?? {}) as LeaseSpec;
  try {
    return {
      ...validate(reportSchema, JSON.parse(metadata.annotations?.[REPORT_ANNOTATION] ?? "")),
      name: validate(v.string(), metadata.labels?.[OPERATOR_LABEL]),
      namespace: metadata.namespace ?? "",
      holder: spec.holderIdentity || undefined,
      acquiredAt: Date.parse(spec.acquireTime ?? "") || 0,
      renewedAt: Date.parse(spec.renewTime ?? "") || 0,
      durationMs: (spec.leaseDurationSeconds ?? 0) * 1000,
    };
  } catch (cause) {
    throw new Error(
      `cannot read lease ${metadata.namespace}/${metadata.name} (${(cause as Error).message}); if its sidecar is newer, upgrade kubectl-reconcile`,
      { cause },
    );
  }
}

export function isAlive({ holder, renewedAt, durationMs }: OperatorInfo, now: number): boolean {
  return holder !== undefined && now < renewedAt + durationMs;
}

/** `unknown` says why. Its `rollouts` are the last that were reported. */
export type RolloutStatus = { rollouts: Rollout[] } & (
  | { state: RolloutState }
  | { state: "unknown"; why: "sidecar-down" | "old-sidecar" | "never-called" | "not-current" | "old-report" }
);

/**
 * A waiter passes `firstSeen`, the `renewedAt` of the first Lease that it read. The pod that a release replaces leaves
 * a report of "through" behind, so only a report that was written after the wait began is believed.
 */
export function rolloutStatusOf(
  operator: OperatorInfo,
  { rollout }: TrackedKind,
  { now, firstSeen }: { now: number; firstSeen?: number },
): RolloutStatus {
  const rollouts = rollout?.rollouts ?? [];
  if (!isAlive(operator, now)) return { state: "unknown", why: "sidecar-down", rollouts };
  if (!rollout) return { state: "unknown", why: "old-sidecar", rollouts };
  if (operator.lastCallAt === undefined) return { state: "unknown", why: "never-called", rollouts };
  if (!rollout.current) return { state: "unknown", why: "not-current", rollouts };
  if (operator.renewedAt === firstSeen) return { state: "unknown", why: "old-report", rollouts };
  return { state: rolloutStateOf(rollout), rollouts };
}

/** The problems that can affect an object of this type, as `plural.group`, in this namespace. */
export function problemsFor(
  { problems, problemCauses, kinds }: LeaseReport,
  object: { resource: string; namespace?: string },
): string[] {
  const isOtherKind = (resource: string | undefined): boolean =>
    resource !== object.resource &&
    kinds.some(({ type: { plural, group } }) => (group ? `${plural}.${group}` : plural) === resource);
  return problems.filter((_, index) => {
    const { resource, namespace = object.namespace } = problemCauses?.[index] ?? {};
    return !isOtherKind(resource) && namespace === object.namespace;
  });
}
