import type { Busy } from "../../loops/activity.ts";
import type { Assessed } from "../../status/assess.ts";
import type { Edit } from "../../status/edits.ts";
import { commandLine, kubectl } from "../../text/words.ts";
import type { Diagnosis } from "../causes/diagnose.ts";

export type ExplainOptions = {
  now: number;
  /** What its Events and the objects that it links to show. */
  diagnosis?: Diagnosis;
  /** The object is from a file, so its Events count however old they are. */
  saved?: boolean;
  /** What watching it for a while showed. */
  sample?: { durationMs: number; busy?: Busy };
};

/** What a finding looks at. `record` is absent if it belongs to an earlier object of the same name. */
export type FindingInput = Assessed & ExplainOptions;

export type Finding = {
  /** A word or two, which heads its lines. */
  label: string;
  /** `reported` by the operator, `inferred` by us, or `observed` in the cluster. */
  evidence: "reported" | "inferred" | "observed";
  /** A line above `changes`. */
  heading?: string;
  lines: string[];
  changes?: Edit[];
  /** Qualifies the verdict, when the state alone would mislead. A clause. */
  but?: string;
  /** A sentence to follow the verdict. */
  also?: string;
  next?: string;
};

export type Finder = (found: FindingInput) => Finding | undefined;

export const DOCTOR = "kubectl reconcile doctor";

/** The Lease does not name the operator's container, so this asks for all of them. */
export function operatorLogs({ tracker, diagnosis }: FindingInput): string | undefined {
  if (!tracker) return diagnosis?.operator && kubectl("logs", diagnosis.operator, "--all-containers");
  const { namespace, pod } = tracker.operator;
  // Whoever writes the Lease chooses the name. After `pod/`, kubectl cannot take it for a flag.
  return commandLine("kubectl", "logs", "-n", namespace, `pod/${pod}`, "--all-containers");
}
