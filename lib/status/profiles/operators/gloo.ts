import { field, isObject, type Json } from "../../../json/json.ts";
import { mapChildren } from "../../../json/select.ts";
import { claimsOf } from "../../claims/read.ts";
import { defaultRule } from "../default-rule.ts";
import type { Profile } from "../profile.ts";

/** `Status.State` in solo-kit's status.proto, which older releases write as a number. */
const STATES = ["Pending", "Accepted", "Rejected", "Warning"];

export const GLOO: Profile = {
  name: "Gloo Edge",
  owns: ["gloo.solo.io", "gateway.solo.io", "enterprise.gloo.solo.io"],
  claims: (object, now) => claimsOf({ ...object, status: withNamedState(object.status ?? null) }, now),
  judge: defaultRule,
};

/** Newer releases keep one such status for each installation, under `statuses`. */
function withNamedState(status: Json): Json {
  if (!isObject(status)) return status;
  const statuses = field(status, "statuses");
  if (isObject(statuses)) return { statuses: mapChildren(statuses, (_, each) => withNamedState(each)) ?? {} };
  const { state = null, reason = null } = status;
  return { state: (typeof state === "number" && STATES[state]) || state, reason };
}
