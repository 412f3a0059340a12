import type { KubeObject } from "../../../json/object.ts";
import type { Claim } from "../../claims/claim.ts";
import { meaningOf } from "../../claims/vocabulary.ts";
import { condition, said, text, timeOf, trueCondition } from "../../signals.ts";
import { applied, failed, failedBy, type Inference, notCurrent, working, workingOn } from "../../verdict.ts";
import { defaultRule } from "../default-rule.ts";
import type { Profile } from "../profile.ts";

export const CERT_MANAGER: Profile = {
  name: "cert-manager",
  owns: ["*.cert-manager.io"],
  judge,
};

function judge(object: KubeObject, claims: Claim[]): Inference {
  if (object.kind === "CertificateRequest") return request(object);
  if (object.kind === "Order" || object.kind === "Challenge") return acme(object);
  // Ready is False throughout an issuance, and stays True while a renewal fails.
  const issuing = condition(object, "Issuing");
  if (!issuing || notCurrent(object, issuing.generation)) return defaultRule(object, claims);
  if (issuing.status === "True") {
    // Only a success clears the time of the last failure.
    const failedAt = timeOf(text(object.status, "lastFailureTime"));
    const retrying = failedAt !== undefined && object.metadata.generation === 1;
    if (!retrying) return workingOn(issuing);
    return { ...failed(`the last issuance failed; ${said(issuing)}`, failedAt), code: "Retrying" };
  }
  // A failure has the reason of the request's own condition, which an approver chooses freely.
  return issuing.reason === "Issued" ? defaultRule(object, claims) : failedBy(issuing);
}

/** A request cannot be edited, and is never tried again once it has failed. */
function request(object: KubeObject): Inference {
  const ready = condition(object, "Ready");
  const refusal = trueCondition(object, "Denied") ?? trueCondition(object, "InvalidRequest");
  const ended = refusal ?? (ready?.reason === "Failed" ? ready : undefined);
  if (ended) return { ...failedBy(ended), code: "Final" };
  if (!ready)
    return working(trueCondition(object, "Approved") ? "it waits for its issuer" : "it waits for approval");
  if (ready.status === "True") return applied("it is issued", ready.since);
  // A missing issuer or key is reported as Pending, like the wait for an ACME order.
  return meaningOf(ready.message) === "failing" ? failedBy(ready) : workingOn(ready);
}

function acme({ status }: KubeObject): Inference {
  const state = text(status, "state") ?? "not set";
  const why = text(status, "reason") ?? `its state is ${state}`;
  if (state === "valid") return applied(why);
  return /^(invalid|expired|errored)$/.test(state) ? { ...failed(why), code: "Final" } : working(why);
}
