import { needsAction, notCurrent, text, trueCondition, working } from "../../signals.ts";
import { defaultRule } from "../default-rule.ts";
import { ANY_ANNOTATION, COPIED_ANNOTATION, type Profile } from "../profile.ts";

const ROLLS_PODS = "the annotation would reach the pod template, and roll the pods";

export const PLAIN: Profile[] = [
  {
    name: "Knative",
    owns: ["*.knative.dev"],
    judge: defaultRule,
    trigger: COPIED_ANNOTATION,
    triggerHarm: ({ kind }) => (kind === "Revision" ? ROLLS_PODS : undefined),
  },
  {
    name: "KServe",
    owns: ["serving.kserve.io/InferenceService", "serving.kserve.io/InferenceGraph"],
    judge: defaultRule,
    triggerHarm: () => ROLLS_PODS,
  },
  {
    name: "OpenTelemetry",
    owns: ["opentelemetry.io/OpenTelemetryCollector"],
    judge: defaultRule,
    triggerHarm: ({ spec }) => (text(spec, "mode") === "sidecar" ? undefined : ROLLS_PODS),
  },
  {
    name: "Strimzi",
    owns: ["*.strimzi.io"],
    judge: (object, claims) => {
      const proposal = trueCondition(object, "ProposalReady");
      if (!proposal || notCurrent(object, proposal.generation)) return defaultRule(object, claims);
      const found = working("its proposal is ready", proposal.since);
      const automatic = object.metadata.annotations?.["strimzi.io/rebalance-auto-approval"] === "true";
      return automatic ? found : needsAction(found, "annotate it with strimzi.io/rebalance=approve");
    },
    paused: [{ annotation: "strimzi.io/pause-reconciliation", value: "true", matches: /^true$/i }],
    trigger: ANY_ANNOTATION,
  },
];
