import type { Change } from "../diff/diff.ts";
import type { JsonObject } from "../json/json.ts";
import type { Attempt } from "../record/record.ts";
import type { Edit } from "../status/edits.ts";
import type { OpenStep } from "../status/steps.ts";
import { capitalised, revisionName, sentence } from "../text/words.ts";

/** `label` is such as `applied generation 1`. A workload's kept template has a `revision`, and no generation. */
export type Side = { label: string; generation?: number; hash?: string; revision?: number; view: JsonObject };

export type HalfApplied = { generation?: number; outcome: Attempt["outcome"]; changes: Change[] };

/** What `diff` shows: of waiting edits, of two revisions, or of a manifest. All of it is masked. */
export type Difference = {
  verdict: "none" | "changes" | "unknown";
  from?: Side;
  to?: Side;
  changes: Edit[];
  /** Paths whose values are kept nowhere, and may differ. */
  redacted: string[];
  halfApplied: HalfApplied[];
  /** The groups of the rules that the changes touch. */
  groups: string[];
  /** The steps that have to run for them. */
  steps: OpenStep[];
  /** Sentences. With `unknown`, the first says why. */
  notes: string[];
};

/** `word` is such as `applied` or `current`. */
export function sideOf(
  word: string,
  { generation, hash }: Pick<Side, "generation" | "hash">,
  view: JsonObject,
): Side {
  return { label: `${word} ${revisionName(generation, "content")}`, generation, hash, view };
}

export function differenceOf(verdict: Difference["verdict"], parts: Partial<Difference>): Difference {
  return { verdict, changes: [], redacted: [], halfApplied: [], groups: [], steps: [], notes: [], ...parts };
}

/** `why` is a clause. */
export function cannotTell(why: string): Difference {
  return differenceOf("unknown", { notes: [sentence(capitalised(why))] });
}
