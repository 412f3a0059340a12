import * as v from "valibot";
import { viewRulesSchema } from "../diff/view-rules.ts";
import { REPORTED_PROFILE_FIELDS } from "./profile-rules.ts";

const strings = v.array(v.string());

export const ROLLOUT_MODES = ["paced", "manual", "immediate"] as const;
export type RolloutMode = (typeof ROLLOUT_MODES)[number];

/** One entry of a rules file, checked and with its defaults filled in. */
export const kindRulesSchema = v.object({
  resource: v.string(),
  view: viewRulesSchema,
  groups: v.record(v.string(), strings),
  /** 0 means never. */
  resyncAfterMs: v.number(),
  /** For the groups that have a period of their own. */
  groupResyncAfterMs: v.optional(v.record(v.string(), v.number())),
  /** The sidecar fills it in from `--rollout`. A report without it is from a sidecar that paces nothing. */
  rollout: v.optional(v.picklist(ROLLOUT_MODES)),
  /** The most objects that a rollout has under way or failed, however many are through. */
  maxInFlight: v.optional(v.number()),
  /** How long a step may wait with no progress before a rollout counts it as failed. 0 means for ever. */
  progressDeadlineMs: v.optional(v.number()),
  /** For the objects that have no window annotation, and written like one. */
  window: v.optional(v.string()),
  ...REPORTED_PROFILE_FIELDS,
});
export type KindRules = v.InferOutput<typeof kindRulesSchema>;
