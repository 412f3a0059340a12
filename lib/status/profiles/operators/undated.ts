// Operators whose status names no generation. It can show an error, but success only until the first edit.

import type { KubeObject } from "../../../json/object.ts";
import type { Claim } from "../../claims/claim.ts";
import { meaningOf } from "../../claims/vocabulary.ts";
import { condition, observedGeneration, said, text, trueCondition } from "../../signals.ts";
import {
  applied,
  failed,
  failedBy,
  type Inference,
  needsAction,
  notCurrent,
  notReconciled,
  working,
} from "../../verdict.ts";
import { defaultRule } from "../default-rule.ts";
import type { Profile } from "../profile.ts";

export const UNDATED: Profile[] = [
  {
    name: "CloudNativePG",
    owns: ["postgresql.cnpg.io/Cluster"],
    judge: undated(cloudNativePg),
  },
  {
    name: "KEDA",
    owns: ["keda.sh"],
    judge: (object, claims) =>
      object.kind.endsWith("TriggerAuthentication") ? notReconciled() : undated(keda)(object, claims),
  },
  {
    name: "ACK",
    owns: ["*.services.k8s.aws"],
    judge: undated(ack),
  },
];

/** judge.ts asks again with `status.observedGeneration` filled in, where it is safe to assume one. */
function undated(judge: Profile["judge"]): Profile["judge"] {
  return (object, claims) => notCurrent(object, observedGeneration(object)) ?? judge(object, claims);
}

function cloudNativePg({ status }: KubeObject): Inference {
  const phase = text(status, "phase") ?? "it has no phase";
  const why = [phase, text(status, "phaseReason")].filter(Boolean).join(": ");
  if (phase === "Cluster in healthy state") return applied(phase);
  if (phase === "Waiting for user action")
    return needsAction(working(why), "switch over or restart the primary");
  return (meaningOf(phase) === "failing" ? failed : working)(why);
}

function keda(object: KubeObject, claims: Claim[]): Inference {
  const fallback = trueCondition(object, "Fallback");
  return fallback ? failedBy(fallback) : defaultRule(object, claims);
}

function ack(object: KubeObject, claims: Claim[]): Inference {
  const error = trueCondition(object, "ACK.Terminal") ?? trueCondition(object, "ACK.Recoverable");
  if (error?.type === "ACK.Terminal") return needsAction(failedBy(error), "correct its spec");
  if (error) return failedBy(error);
  const synced = condition(object, "ACK.ResourceSynced");
  if (!synced) return defaultRule(object, claims);
  return (synced.status === "True" ? applied : working)(said(synced), synced.since);
}
