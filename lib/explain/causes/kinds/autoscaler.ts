// Why a HorizontalPodAutoscaler has no metrics. Its message names the fault, which lies in another object.
import { text } from "../../../status/signals.ts";
import { quoted } from "../../../text/words.ts";
import type { Examination, Examined } from "./examination.ts";

export function examineAutoscaler({ object: { spec }, problem }: Examined): Examination {
  if (!problem) return {};
  const resource = /missing request for ([\w./-]+)/.exec(problem.message)?.[1];
  const target = `${text(spec, "scaleTargetRef", "kind")?.toLowerCase()}/${text(spec, "scaleTargetRef", "name")}`;
  const action = resource
    ? `give each container of ${quoted(target)} a ${quoted(resource)} request`
    : /from resource metrics API/.test(problem.message)
      ? "see that metrics-server is installed and answers: kubectl get apiservice/v1beta1.metrics.k8s.io"
      : undefined;
  return { problem: { ...problem, action } };
}
