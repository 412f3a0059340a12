import { equalJson, field, isObject, type Json } from "../../../json/json.ts";
import type { KubeObject } from "../../../json/object.ts";
import { mapChildren } from "../../../json/select.ts";
import { HEALTHS, type HealthReading, healthByVerdict, reading } from "../../claims/health.ts";
import { claimsOf } from "../../claims/read.ts";
import { meaningOf } from "../../claims/vocabulary.ts";
import {
  condition,
  conditionsOf,
  count,
  integer,
  listOf,
  observedGeneration,
  said,
  text,
  timeOf,
} from "../../signals.ts";
import { switchesOf } from "../../switches/catalogue.ts";
import {
  applied,
  failed,
  failedBy,
  type Inference,
  needsAction,
  notCurrent,
  notReconciled,
  unknown,
  working,
} from "../../verdict.ts";
import type { Profile } from "../profile.ts";

export const ARGO_ROLLOUTS: Profile = {
  name: "Argo Rollouts",
  owns: ["argoproj.io/Rollout"],
  judge: rollout,
  // Its Paused condition is cleared a moment after its phase.
  claims: (object, now) =>
    claimsOf(object, now).filter(
      ({ says }) => says !== "paused" || text(object.status, "phase") === "Paused",
    ),
};

export const ARGO_CD: Profile = {
  name: "Argo CD",
  owns: ["argoproj.io/Application", "argoproj.io/AppProject"],
  judge: (object) => (object.kind === "AppProject" ? notReconciled() : application(object)),
  health: applicationHealth,
};

function rollout(object: KubeObject): Inference {
  const { spec, status, metadata } = object;
  const stale = notCurrent(object, observedGeneration(object));
  if (stale) return stale;
  const workload = integer(field(metadata.annotations, "rollout.argoproj.io/workload-generation"));
  if (
    field(spec, "workloadRef") &&
    workload !== undefined &&
    workload !== count(object, "workloadObservedGeneration")
  ) {
    return working("the operator has not picked up the edit of its workload");
  }
  const phase = text(status, "phase");
  const why = text(status, "message") ?? `its phase is ${phase ?? "not set"}`;
  // The phase stays as it was when the controller cannot make the new ReplicaSet.
  const progress = condition(object, "Progressing");
  if (phase !== "Degraded" && progress?.status === "False" && meaningOf(progress.reason) === "failing")
    return failedBy(progress);
  if (phase === "Healthy") return applied(`Healthy for generation ${metadata.generation}`);
  if (phase === "Degraded") {
    return field(status, "abort") === true
      ? needsAction(failed(why), "fix or revert its spec, or retry the rollout")
      : failed(why);
  }
  return (phase === "Paused" && atGate(object)) || working(why);
}

/** A pause that its own strategy asks for. Argo's message is only the reason's name. */
function atGate(object: KubeObject): Inference | undefined {
  const [pause] = listOf(field(object.status, "pauseConditions"));
  const action = switchesOf(object).pausedOtherwise?.toEnd;
  if (!pause || !action) return undefined;
  const [reason, since] = [text(pause, "reason"), timeOf(text(pause, "startTime"))];
  const waits = (why: string): Inference => needsAction(working(why, since), action);
  if (reason === "BlueGreenPause") {
    return field(object.spec, "strategy", "blueGreen", "autoPromotionEnabled") === false
      ? waits("its preview is up, and waits to be promoted")
      : working("its preview is up, and will be promoted in time", since);
  }
  if (reason !== "CanaryPauseStep") return waits(`it waits to be promoted or aborted (${reason})`);
  const steps = listOf(field(object.spec, "strategy", "canary", "steps"));
  const index = count(object, "currentStepIndex");
  const place = `at step ${index + 1}${index < steps.length ? ` of ${steps.length}` : ""}`;
  const duration = field(steps[index], "pause", "duration");
  return duration === undefined
    ? waits(`it waits ${place} to be promoted, as its strategy asks`)
    : working(`it pauses ${place} for ${duration}${typeof duration === "number" ? "s" : ""}`, since);
}

/** An Application's generation rises with every status write, so only what was compared dates its status. */
function application(object: KubeObject): Inference {
  const { spec, status } = object;
  const compared = field(status, "sync", "comparedTo");
  const error = conditionsOf(object).find(({ type }) => type.endsWith("Error"));
  if (!compared || !isCompared(spec, compared)) {
    // A spec that is not valid is never compared, so its error is all there will be.
    if (error && (!compared || error.type === "InvalidSpecError"))
      return { ...failedBy(error), code: "Undated" };
    if (!compared) return unknown("its status does not say what was compared");
    return { ...working(error ? said(error) : "Argo CD has not compared this spec yet"), behind: true };
  }
  const operation = field(status, "operationState");
  const phase = text(operation, "phase");
  const message = text(operation, "message") ?? `the sync is ${phase}`;
  const sync = text(status, "sync", "status");
  if (error) return failedBy(error);
  if (phase === "Running" || phase === "Terminating") return working(message);
  if (field(object, "operation")) return working("a sync is about to start");
  if (
    (phase === "Failed" || phase === "Error") &&
    !isOtherRevision(field(operation, "syncResult"), field(status, "sync"))
  ) {
    return failed(message);
  }
  if (sync !== "Synced") {
    const found = working(`its sync status is ${sync ?? "not set"}`);
    const automated = field(spec, "syncPolicy", "automated");
    const manual = sync === "OutOfSync" && (!automated || field(automated, "enabled") === false);
    return manual ? needsAction(found, "sync it, as it has no automated sync") : found;
  }
  if (text(status, "health", "status") === "Degraded") return failed("it is Synced, but Degraded");
  return applied("Synced with this source and destination");
}

function applicationHealth({ status }: KubeObject, inference: Inference): HealthReading {
  const own = text(status, "health", "status");
  const health = own === "Missing" ? "Progressing" : HEALTHS.find((each) => each === own);
  if (!health) return healthByVerdict(inference);
  const why = text(status, "health", "message") ?? `Argo CD finds it ${own}`;
  return reading(health, why, timeOf(text(status, "health", "lastTransitionTime")));
}

function isCompared(spec: Json | undefined, compared: Json): boolean {
  const same = (key: string): boolean =>
    equalJson(withoutZeros(field(spec, key)), withoutZeros(field(compared, key)));
  const hydrated = field(spec, "sourceHydrator", "syncSource");
  if (!hydrated)
    return same("destination") && same(listOf(field(spec, "sources")).length > 0 ? "sources" : "source");
  return (
    same("destination") &&
    text(hydrated, "path") === text(compared, "source", "path") &&
    text(hydrated, "targetBranch") === text(compared, "source", "targetRevision")
  );
}

/** The result of a sync stays until the next one, and a revert to what is live needs none. */
function isOtherRevision(result: Json | undefined, sync: Json | undefined): boolean {
  return ["revision", "revisions"].some((key) => {
    const [tried, wanted] = [field(result, key), field(sync, key)];
    return tried && wanted && !equalJson(tried, wanted);
  });
}

/** Argo CD writes `comparedTo` from Go types, which drop some empty values and add others. */
function withoutZeros(value: Json | undefined): Json | undefined {
  if (!isObject(value) && !Array.isArray(value)) return value || undefined;
  const kept = mapChildren(value, (_, child) => withoutZeros(child)) ?? {};
  return Object.keys(kept).length > 0 ? kept : undefined;
}
