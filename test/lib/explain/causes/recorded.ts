import { readFileSync } from "node:fs";
import { diagnose } from "../../../../lib/explain/causes/diagnose.ts";
import { SavedObjects } from "../../../../lib/explain/causes/saved.ts";
import { explain } from "../../../../lib/explain/findings/explain.ts";
import { maskerOf } from "../../../../lib/masker/masker.ts";
import { assess } from "../../../../lib/status/assess.ts";
import { readSources } from "../../../../lib/status/sources/read.ts";

/**
 * An incident, staged on Kubernetes 1.34 beside kube-controller-manager, cert-manager, and Flux's source and kustomize
 * controllers, and then trimmed. A script wrote the Pods' status.
 */
export function recorded(name: string) {
  const text = readFileSync(new URL(`recorded/${name}.jsonl`, import.meta.url), "utf8");
  return text
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
}

export const RECORDED_AT = Date.parse("2027-01-01T07:11:00Z");

/** By `Kind/name`. */
export function among(objects, name: string) {
  return objects.find(({ kind, metadata }) => `${kind}/${metadata.name}` === name);
}

export async function explainAmong(objects, name: string, now = RECORDED_AT, logs = undefined) {
  const saved = new SavedObjects(objects, logs);
  const object = among(objects, name);
  const [source] = await readSources([object], (references) => saved.get(references));
  const item = assess({ object, source }, now);
  const maskerFor = (each) => maskerOf({ object: each, redact: [] });
  const diagnosis = await diagnose(item, saved, { now, maskerFor, details: true });
  const explanation = explain(item, { now, diagnosis, saved: true });
  const linesOf = (wanted: string) => explanation.findings.find((each) => each.name === wanted)?.lines;
  return {
    ...explanation,
    state: item.assessment.state,
    kinds: explanation.causes.map(({ kind }) => kind).join(" "),
    linesOf,
  };
}
