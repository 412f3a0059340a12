// The fields with which a user describes an operator, in the rules or in a profiles file. Expressions are CEL.
import * as v from "valibot";

const expression = v.optional(v.string());

export const annotationKey = v.pipe(
  v.string(),
  v.regex(/^([a-z0-9.-]+\/)?[\w.-]+$/, "expected an annotation such as example.com/reconcile"),
);

export const TRIGGER_FIELDS = {
  annotation: v.optional(annotationKey),
  /** The field of `status` into which the operator copies the annotation's value. */
  echoedIn: v.optional(v.string()),
  harmfulWhen: expression,
};

export const PROFILE_FIELDS = {
  appliedWhen: expression,
  failedWhen: expression,
  /** Gives the text to show while `failedWhen` is true. */
  failureMessage: expression,
  pausedWhen: expression,
  trigger: v.optional(v.strictObject(TRIGGER_FIELDS)),
};

/** As the Lease reports them, where a later release may add a field. */
export const REPORTED_PROFILE_FIELDS = { ...PROFILE_FIELDS, trigger: v.optional(v.object(TRIGGER_FIELDS)) };

export type ProfileRules = v.InferOutput<v.ObjectSchema<typeof PROFILE_FIELDS, undefined>>;

/** Those of an entry's fields that are a profile's, and are set. */
export function profileRulesOf(entry: ProfileRules): ProfileRules {
  return Object.fromEntries(
    Object.entries(entry).filter(([key, value]) => Object.hasOwn(PROFILE_FIELDS, key) && value !== undefined),
  );
}
