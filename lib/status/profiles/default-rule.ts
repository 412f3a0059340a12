import type { KubeObject } from "../../json/object.ts";
import { isBusy, isUnderWay } from "../health/conditions.ts";
import { generalHealth } from "../health/general.ts";
import { meaningOf } from "../health/vocabulary.ts";
import {
  applied,
  type Condition,
  conditionsOf,
  failed,
  failedBy,
  type Judgement,
  needsAction,
  notCurrent,
  observedGeneration,
  unknown,
  working,
  workingOn,
} from "../signals.ts";

/** The status in which a condition of each type speaks against Ready. */
const FAILING = new Map([
  ["Stalled", "True"],
  ["Degraded", "True"],
  ["Failed", "True"],
  ["Error", "True"],
  ["NotReady", "True"],
  ["Synced", "False"],
  ["Reconciled", "False"],
]);
const BUSY = ["Reconciling", "Progressing"];

/** Ready is True for this generation, and no other condition vetoes it. */
export function defaultRule(object: KubeObject): Judgement {
  const { generation } = object.metadata;
  const conditions = conditionsOf(object);
  const ready = conditions.findLast(({ type }) => type === "Ready");
  const failing = conditions.filter(({ type, status }) => FAILING.get(type) === status);
  const busy = conditions.filter((found) => BUSY.includes(found.type) && isBusy(found));

  const named = (ready ? [ready, ...failing, ...busy] : conditions).map((found) => found.generation);
  const generations = [...named, observedGeneration(object)].filter((found) => found !== undefined);
  const stale = notCurrent(object, generations.length > 0 ? Math.max(...generations) : undefined);
  if (stale) return stale;

  const isCurrent = (found: Condition): boolean => found.generation === generation;
  const failure = failing.find(isCurrent);
  if (failure?.type === "Stalled") {
    return needsAction(failedBy(failure), "fix the cause, as the operator has stopped trying");
  }
  if (failure) return negative(failure);
  if (ready?.status === "False" && isCurrent(ready)) {
    const retrying = [ready, ...busy].some(({ reason }) => meaningOf(reason) === "failing");
    const { health, why } = generalHealth(object);
    // What is stopped is not Ready, and that is no failure. Nothing says whether its spec asks for the stop.
    if (health === "Suspended" && !retrying) return unknown(`it is not running: ${why}`);
    // Where Ready gives no reason, a phase such as Provisioning may.
    const atWork = busy.some(isCurrent) || (!ready.reason && health === "Progressing");
    return atWork && !retrying ? workingOn(ready) : negative(ready);
  }
  const veto = busy[0] ?? failing[0];
  if (veto) return workingOn(veto);
  if (!ready) return withoutReady(object);
  if (ready.status !== "True") return workingOn(ready);
  if (!isCurrent(ready) || (observedGeneration(object) ?? generation) !== generation) {
    return working(`generation ${generation} was seen, and is not yet confirmed`);
  }
  return applied(`Ready is True for generation ${generation}`, ready.since);
}

/** A phase or another condition may be left over from the last spec, so it shows success only for the first. */
function withoutReady(object: KubeObject): Judgement {
  const { generation } = object.metadata;
  const { health, why, since, conclusive } = generalHealth(object);
  const current = conditionsOf(object).every((found) => (found.generation ?? generation) === generation);
  if (health === "Degraded" && conclusive && current) return failed(why, since);
  if (generation === 1 && health === "Healthy" && conclusive) return applied(why, since);
  if (generation === 1 && health === "Progressing") return working(why, since);
  return unknown("its status has no Ready condition");
}

/** The verdict of a condition that says no, for the current generation. Many operators say no while they work. */
export function negative(found: Condition): Judgement {
  return found.status === "Unknown" || isUnderWay(found) ? workingOn(found) : failedBy(found);
}
