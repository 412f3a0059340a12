// The verdicts of operators that the default rule does not fit.
import { equalJson, field, isObject, type Json } from "../../diff/json.ts";
import type { KubeObject } from "../../diff/object.ts";
import { mapChildren } from "../../diff/select.ts";
import { defaultRule, negative } from "./default-rule.ts";
import {
  applied,
  type Condition,
  condition,
  conditionsOf,
  failed,
  hasStatus,
  integer,
  type Judgement,
  listOf,
  notCurrent,
  observedGeneration,
  readConditions,
  said,
  text,
  timeOf,
  unknown,
  working,
} from "./signals.ts";

export function noSoundSignal(object: KubeObject): Judgement {
  return unknown(hasStatus(object) ? "its operator does not say which spec it applied" : "it has no status");
}

/** Ready is False throughout an issuance, and stays True while a renewal fails. */
export function certManager(object: KubeObject): Judgement {
  const issuing = condition(object, "Issuing");
  if (issuing && !notCurrent(object, issuing.generation)) {
    if (issuing.status === "True") return working(said(issuing), issuing.since);
    if (issuing.reason === "Failed") return failed(said(issuing), issuing.since);
  }
  return defaultRule(object);
}

export function crossplane(object: KubeObject): Judgement {
  const [synced, ready] = [condition(object, "Synced"), condition(object, "Ready")];
  if (!synced) return defaultRule(object);
  const stale = notCurrent(object, synced.generation);
  if (stale) return stale;
  if (synced.reason === "ReconcilePaused") return unknown(said(synced));
  if (synced.status !== "True") return negative(synced);
  // Upjet providers say Synced as soon as they have started a call, and report its result here.
  const call = condition(object, "LastAsyncOperation");
  if (call?.status === "False") return failed(said(call), call.since);
  const running = condition(object, "AsyncOperation");
  if (running?.status === "False") return working(said(running), running.since);
  if (ready?.status !== "True") return working(ready ? said(ready) : "it is not Ready yet", ready?.since);
  return applied(`Synced is True for generation ${synced.generation}, and Ready`, synced.since);
}

export function prometheus(object: KubeObject): Judgement {
  const [reconciled, available] = [condition(object, "Reconciled"), condition(object, "Available")];
  const stale = notCurrent(object, reconciled?.generation);
  if (stale || !reconciled) return stale ?? unknown("its status has no Reconciled condition");
  if (reconciled.status !== "True") return negative(reconciled);
  if (available?.status !== "True") return working(available ? said(available) : "it is not Available yet");
  return applied(
    `Reconciled is True for generation ${reconciled.generation}, and Available`,
    reconciled.since,
  );
}

export function clusterApi(object: KubeObject): Judgement {
  const available = condition(object, "Available");
  if (!available) return defaultRule(object);
  const stale = notCurrent(object, observedGeneration(object)) ?? notCurrent(object, available.generation);
  if (stale) return stale;
  const topology = condition(object, "TopologyReconciled");
  if (topology?.status === "False" && topology.generation === available.generation) return negative(topology);
  const busy = conditionsOf(object).find(
    ({ type, status }) => /^(RollingOut|ScalingUp|ScalingDown)$/.test(type) && status !== "False",
  );
  const waiting = busy ?? (available.status === "True" ? undefined : available);
  if (waiting) return working(said(waiting), waiting.since);
  return applied(`Available for generation ${available.generation}, and not rolling out`, available.since);
}

export function argoRollouts(object: KubeObject): Judgement {
  const stale = notCurrent(object, observedGeneration(object));
  if (stale) return stale;
  const phase = text(object.status, "phase");
  const why = text(object.status, "message") ?? `its phase is ${phase ?? "not set"}`;
  if (phase === "Healthy") return applied(`Healthy for generation ${object.metadata.generation}`);
  return phase === "Degraded" ? failed(why) : working(why);
}

/** An Application's generation rises with every status write, so only what was compared dates its status. */
export function argoCd(object: KubeObject): Judgement {
  const { spec, status } = object;
  const compared = field(status, "sync", "comparedTo");
  const error = conditionsOf(object).find(({ type }) => type.endsWith("Error"));
  if (!compared) return unknown(error ? said(error) : "its status does not say what was compared");
  const keys = ["destination", listOf(field(spec, "sources")).length > 0 ? "sources" : "source"];
  if (!keys.every((key) => equalJson(withoutZeros(field(spec, key)), withoutZeros(field(compared, key))))) {
    return { ...working(error ? said(error) : "Argo CD has not compared this spec yet"), behind: true };
  }
  const phase = text(status, "operationState", "phase");
  const message = text(status, "operationState", "message") ?? `the sync is ${phase}`;
  const sync = text(status, "sync", "status");
  if (error) return failed(said(error), error.since);
  if (phase === "Running" || phase === "Terminating") return working(message);
  if (phase === "Failed" || phase === "Error") return failed(message);
  if (sync !== "Synced") return working(`its sync status is ${sync ?? "not set"}`);
  if (text(status, "health", "status") === "Degraded") return failed("it is Synced, but Degraded");
  return applied("Synced with this source and destination");
}

/** Argo CD writes `comparedTo` from Go types, which drop some empty values and add others. */
function withoutZeros(value: Json | undefined): Json | undefined {
  if (!isObject(value) && !Array.isArray(value)) return value || undefined;
  const kept = mapChildren(value, (_, child) => withoutZeros(child)) ?? {};
  return Object.keys(kept).length > 0 ? kept : undefined;
}

export function externalSecrets(object: KubeObject): Judgement {
  const ready = condition(object, "Ready");
  const synced = integer(/^(\d+)-/.exec(text(object.status, "syncedResourceVersion") ?? "")?.[1]);
  const stale = notCurrent(object, synced);
  // The version advances only on success, so a failure may be this generation's or the last one's.
  if (stale && ready?.status === "False") return unknown(`${said(ready)} (for which generation is not said)`);
  if (stale || !ready) return stale ?? unknown("its status has no Ready condition");
  return ready.status === "True" ? applied(`synced at generation ${synced}`, ready.since) : negative(ready);
}

/** A route has conditions for each parent, a policy for each ancestor, and a Gateway its own and its listeners'. */
export function gatewayApi(object: KubeObject): Judgement {
  const { spec, status } = object;
  const conditionsIn = (key: string): Condition[][] =>
    listOf(field(status, key)).map((part) => readConditions(field(part, "conditions")));
  const parents = [...conditionsIn("parents"), ...conditionsIn("ancestors")];
  const parts = parents.length > 0 ? parents : [conditionsOf(object)];
  const accepted = parts.map((part) => part.find(({ type }) => type === "Accepted"));
  const stale = accepted.map((found) => notCurrent(object, found?.generation)).find(Boolean);
  if (stale) return stale;
  const refusal = [...parts, ...conditionsIn("listeners")]
    .flat()
    .find(({ type, status }) => /^(Accepted|Programmed|ResolvedRefs)$/.test(type) && status !== "True");
  if (refusal) return notCurrent(object, refusal.generation) ?? negative(refusal);
  const wanted = listOf(field(spec, "parentRefs")).length;
  if (parents.length < wanted) return working(`${parents.length} of ${wanted} parents have answered`);
  return applied(`Accepted for generation ${object.metadata.generation}`, accepted[0]?.since);
}

export function gardener(object: KubeObject): Judgement {
  const stale = notCurrent(object, observedGeneration(object));
  if (stale) return stale;
  const operation = field(object.status, "lastOperation");
  const state = text(operation, "state");
  if (!state) return unknown("its status has no last operation");
  const why = text(operation, "description") ?? `its last operation is ${state}`;
  const verdict = state === "Succeeded" ? applied : /^(Error|Failed)$/.test(state) ? failed : working;
  return verdict(why, timeOf(text(operation, "lastUpdateTime")));
}
