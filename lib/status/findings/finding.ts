import type { KubeObject } from "../../diff/object.ts";
import type { Assessed } from "../assess.ts";
import type { Edit } from "../changes/edits.ts";
import type { Facts } from "../facts.ts";
import type { Busy } from "../loops/activity.ts";
import { commandLine } from "../words.ts";

export type ExplainOptions = {
  now: number;
  /** Core Events about the object. */
  events?: KubeObject[];
  /** What watching it for a while showed. */
  sample?: { durationMs: number; busy?: Busy };
};

/** What a finding looks at. `record` is of the object's own uid. */
export type FindingInput = Assessed & ExplainOptions & { record: Facts["record"] };

export type Finding = {
  /** A word or two, which heads its lines. */
  label: string;
  /** `reported` by the operator, `inferred` by us, or `observed` in the cluster. */
  evidence: "reported" | "inferred" | "observed";
  lines: string[];
  changes?: Edit[];
  /** Qualifies the verdict, when the state alone would mislead. A clause. */
  but?: string;
  /** A sentence to follow the verdict. */
  also?: string;
  next?: string;
};

export type Finder = (found: FindingInput) => Finding | undefined;

/** The pod's containers are not known here, so the operator's is among all of them. */
export function operatorLogs({ tracker }: Facts): string | undefined {
  if (!tracker) return undefined;
  const { namespace, pod } = tracker.operator;
  // The name is a Lease's free text. With the type before it, it cannot pass for a flag.
  return commandLine("kubectl", "logs", "-n", namespace, `pod/${pod}`, "--all-containers");
}
