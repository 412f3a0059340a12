import { type ObjectOf, Scheme } from "kubectl-reconcile";
import * as v from "valibot";

export const BUCKET = { apiVersion: "demo.example.com/v1", kind: "Bucket" } as const;

const BucketSchema = v.object({
  spec: v.object({
    name: v.string(),
    description: v.optional(v.string()),
    tier: v.optional(v.string()),
    // An integer beyond 2^53 arrives as a bigint.
    retentionDays: v.optional(v.union([v.number(), v.bigint()])),
    users: v.optional(v.array(v.object({ name: v.string(), role: v.optional(v.string()) }))),
  }),
  status: v.optional(v.object({ conditions: v.optional(v.array(v.record(v.string(), v.unknown()))) })),
});

export const scheme = new Scheme().register(BUCKET, BucketSchema);

export type Types = typeof scheme extends Scheme<infer Registered> ? Registered : never;
export type Bucket = ObjectOf<Types, typeof BUCKET>;
