import type { KubeObject } from "../../json/object.ts";
import { type Masker, unmasked } from "../../masker/masker.ts";
import type { Assessed } from "../../status/assess.ts";
import type { ObjectReader } from "../../status/related.ts";
import { followLinks } from "./follow.ts";
import { type Cause, causeTree } from "./tree.ts";

export type Diagnosis = {
  /** The object itself, with its causes below it. Every message is masked. */
  tree: Cause;
  /** The warning Events about the object itself, latest first. */
  warnings: KubeObject[];
  /** Why the search may have missed something, as clauses. */
  unread: string[];
};

type DiagnoseOptions = { now: number; maskerFor(object: KubeObject): Masker };

/** Follows an object's problem through its children and references, to the deepest cause. */
export async function diagnose(
  subject: Assessed,
  reader: ObjectReader,
  { now, maskerFor }: DiagnoseOptions,
): Promise<Diagnosis> {
  const { start, warnings, unread } = await followLinks(subject, reader, now);
  // Values pass from an owner's spec to its children, and errors pass back up, so a message may quote any of them.
  const masked = (cause: Cause, above: Masker[]): Cause => {
    const maskers = cause.object ? [...above, maskerFor(cause.object)] : above;
    const below = cause.causes.flatMap(({ object }) => (object ? maskerFor(object) : []));
    const hide = (message: string): string =>
      [...maskers, ...below].reduce((text, mask) => mask.text(unmasked(text)), message);
    const { problem } = cause;
    return {
      ...cause,
      // The name of an object that does not exist comes from a spec or a message, where it may be redacted.
      id: problem?.code === "Absent" ? { ...cause.id, name: hide(cause.id.name) } : cause.id,
      problem: problem && {
        ...problem,
        message: hide(problem.message),
        action: problem.action && hide(problem.action),
      },
      causes: cause.causes.map((each) => masked(each, maskers)),
    };
  };
  return { tree: masked(causeTree(start), [subject.mask]), warnings, unread };
}
