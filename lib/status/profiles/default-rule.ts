import type { KubeObject } from "../../diff/object.ts";
import {
  applied,
  type Condition,
  conditionsOf,
  failed,
  type Judgement,
  notCurrent,
  observedGeneration,
  said,
  unknown,
  working,
} from "./signals.ts";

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
// Many operators say Ready False while they work. Only the reason tells that from a failure.
const UNDER_WAY =
  /progress|pending|waiting|(reconcil|creat|updat|upgrad|install|provision|initiali[sz]|start|deploy|scal|sync|issu|roll|process|apply)ing/i;
const GONE_WRONG = /fail|error|invalid|exceeded|timeout|denied|retry/i;

/** Ready is True for this generation, and no other condition vetoes it. */
export function defaultRule(object: KubeObject): Judgement {
  const { generation } = object.metadata;
  const conditions = conditionsOf(object);
  const ready = conditions.findLast(({ type }) => type === "Ready");
  const failing = conditions.filter(({ type, status }) => FAILING.get(type) === status);
  const busy = conditions.filter(({ type, status }) => BUSY.includes(type) && status === "True");

  const named = [ready, ...failing, ...busy].map((found) => found?.generation);
  const generations = [...named, observedGeneration(object)].filter((found) => found !== undefined);
  const stale = notCurrent(object, generations.length > 0 ? Math.max(...generations) : undefined);
  if (stale) return stale;

  const isCurrent = (found: Condition): boolean => found.generation === generation;
  const failure = failing.find(isCurrent);
  if (failure) return negative(failure);
  if (ready?.status === "False" && isCurrent(ready)) {
    const retrying = [ready, ...busy].some(({ reason = "" }) => GONE_WRONG.test(reason));
    return busy.some(isCurrent) && !retrying ? working(said(ready), ready.since) : negative(ready);
  }
  const veto = busy[0] ?? failing[0];
  if (veto) return working(said(veto), veto.since);
  if (!ready) return unknown("its status has no Ready condition");
  if (ready.status !== "True") return working(said(ready), ready.since);
  if (!isCurrent(ready) || (observedGeneration(object) ?? generation) !== generation) {
    return working(`generation ${generation} was seen, and is not yet confirmed`);
  }
  return applied(`Ready is True for generation ${generation}`, ready.since);
}

/** The verdict of a condition that says no, for the current generation. */
export function negative(found: Condition): Judgement {
  const { reason = "", status, since } = found;
  const underWay = status === "Unknown" || (UNDER_WAY.test(reason) && !GONE_WRONG.test(reason));
  return (underWay ? working : failed)(said(found), since);
}
