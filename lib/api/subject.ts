import * as v from "valibot";

/** The object that a record, or a call, is about. */
export const subjectSchema = v.object({
  apiVersion: v.string(),
  kind: v.string(),
  namespace: v.optional(v.string()),
  name: v.string(),
  uid: v.string(),
});
export type Subject = v.InferOutput<typeof subjectSchema>;
