// A person's answer to an object's held steps. It is made from the object alone, so giving it takes only `patch`.
//
// The sidecar acts on an approval once. It ties it to the values of the steps that are held at that moment, and
// notes in the record that it has seen it. The annotation may therefore stay on the object.
import * as v from "valibot";
import { hashOf, sha256 } from "../diff/hash.ts";
import { viewOf } from "../diff/view.ts";
import { DEFAULT_VIEW_RULES } from "../diff/view-rules.ts";
import type { KubeObject } from "../json/object.ts";
import { APPROVAL_ANNOTATION } from "./annotations.ts";

export type ApprovalRequest = {
  by: string;
  /** An RFC 3339 time, which tells one approval from the next. */
  at: string;
  /** Absent means every step that is held. */
  steps?: string[];
  /** The steps count as done, and do not run. */
  skip?: boolean;
};

export type Approval = ApprovalRequest & {
  /** A digest of the annotation, by which a record knows that it has been acted on. */
  id: string;
  /** The object is still as it was when it was approved. If not, the approval lets nothing run. */
  isCurrent: boolean;
};

const approvalSchema = v.object({
  by: v.string(),
  at: v.pipe(v.string(), v.maxLength(64)),
  steps: v.optional(v.pipe(v.array(v.pipe(v.string(), v.maxLength(63))), v.maxLength(128))),
  skip: v.optional(v.boolean()),
  for: v.string(),
});

const MAX_NAME_LENGTH = 256;
/** A step may name any label or annotation. */
const EVERYTHING = { ...DEFAULT_VIEW_RULES, annotations: ["*"], labels: ["*"] };

/** The value for the annotation. `object` must be the whole object that the person was shown. */
export function approvalValue(object: KubeObject, { by, at, steps, skip }: ApprovalRequest): string {
  return JSON.stringify({
    by,
    at,
    steps: steps?.length ? steps : undefined,
    skip: skip || undefined,
    for: digestOf(object, at),
  });
}

/** Undefined if the object has no approval, or one that cannot be read. */
export function readApproval(object: KubeObject): Approval | undefined {
  const text = object.metadata.annotations?.[APPROVAL_ANNOTATION];
  if (text === undefined) return undefined;
  try {
    const { for: digest, by, ...request } = v.parse(approvalSchema, JSON.parse(text));
    const isCurrent = digest === digestOf(object, request.at);
    return { ...request, by: by.slice(0, MAX_NAME_LENGTH), id: sha256(text).slice(0, 16), isCurrent };
  } catch {
    return undefined;
  }
}

/** It leaves out the API version, as the plugin and the sidecar may read different ones of the same shape. */
function digestOf(object: KubeObject, at: string): string {
  return sha256(`${at} ${object.metadata.uid} ${hashOf(viewOf(object, EVERYTHING).view)}`).slice(0, 12);
}
