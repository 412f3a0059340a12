import { trueCondition } from "../../signals.ts";
import { needsAction, notCurrent, working } from "../../verdict.ts";
import { defaultRule } from "../default-rule.ts";
import type { Profile } from "../profile.ts";

export const STRIMZI: Profile = {
  name: "Strimzi",
  owns: ["*.strimzi.io"],
  judge: (object, claims) => {
    const proposal = trueCondition(object, "ProposalReady");
    if (!proposal || notCurrent(object, proposal.generation)) return defaultRule(object, claims);
    const found = working("its proposal is ready", proposal.since);
    const automatic = object.metadata.annotations?.["strimzi.io/rebalance-auto-approval"] === "true";
    return automatic ? found : needsAction(found, "annotate it with strimzi.io/rebalance=approve");
  },
};
