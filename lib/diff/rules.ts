import * as v from "valibot";
import { REPORTED_PROFILE_FIELDS } from "./profile-rules.ts";

const strings = v.array(v.string());

/** The rules that shape a view. Paths are in their printed form, sorted, so equal rules compare equal. */
export const viewRulesSchema = v.object({
  /** Empty means every top-level field but `apiVersion`, `kind`, `metadata` and `status`. */
  include: strings,
  ignore: strings,
  redact: strings,
  annotations: strings,
  labels: strings,
});
export type ViewRules = v.InferOutput<typeof viewRulesSchema>;

/** One entry of a rules file, checked and with its defaults filled in. */
export const kindRulesSchema = v.object({
  resource: v.string(),
  view: viewRulesSchema,
  groups: v.record(v.string(), strings),
  /** 0 means never. */
  resyncAfterMs: v.number(),
  /** For the groups that have a period of their own. */
  groupResyncAfterMs: v.optional(v.record(v.string(), v.number())),
  ...REPORTED_PROFILE_FIELDS,
});
export type KindRules = v.InferOutput<typeof kindRulesSchema>;

export const DEFAULT_VIEW_RULES: ViewRules = {
  include: [],
  ignore: [],
  redact: [],
  annotations: [],
  labels: [],
};
