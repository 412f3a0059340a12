import { field } from "../../../json/json.ts";
import type { KubeObject } from "../../../json/object.ts";
import { condition, count, listOf, readConditions, said } from "../../signals.ts";
import { applied, type Inference, notCurrent, notReconciled, unknown, working } from "../../verdict.ts";
import { negative } from "../default-rule.ts";
import type { Profile } from "../profile.ts";

const SERVERS = ["Prometheus", "PrometheusAgent", "Alertmanager", "ThanosRuler"];

export const PROMETHEUS: Profile = {
  name: "Prometheus",
  owns: ["monitoring.coreos.com"],
  judge: (object) => (SERVERS.includes(object.kind) ? server(object) : configuration(object)),
};

function server(object: KubeObject): Inference {
  const [reconciled, available] = [condition(object, "Reconciled"), condition(object, "Available")];
  const stale = notCurrent(object, reconciled?.generation);
  if (stale || !reconciled) return stale ?? unknown("its status has no Reconciled condition");
  if (reconciled.status !== "True") return negative(reconciled);
  if (available?.status !== "True") return working(available ? said(available) : "it is not Available yet");
  if (count(object, "updatedReplicas") < count(object, "replicas"))
    return working("its pods are being updated");
  return applied(
    `Reconciled is True for generation ${reconciled.generation}, and Available`,
    reconciled.since,
  );
}

/** A monitor or rule has a status only behind a feature gate: one for each server that selects it. */
function configuration(object: KubeObject): Inference {
  const answers = listOf(field(object.status, "bindings")).flatMap((each) =>
    readConditions(field(each, "conditions")),
  );
  if (answers.length === 0) return notReconciled("nothing reports on it");
  const stale = answers.map(({ generation }) => notCurrent(object, generation)).find(Boolean);
  const refusal = answers.find(({ status }) => status !== "True");
  return stale ?? (refusal ? negative(refusal) : applied("every server that selects it has accepted it"));
}
