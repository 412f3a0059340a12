import type { KubeObject } from "../../json/object.ts";
import type { Masker } from "../../masker/masker.ts";
import { scrubbedBy } from "../../masker/server.ts";
import type { Assessed } from "../../status/assess.ts";
import type { ObjectReader } from "../../status/related.ts";
import type { Root } from "./advice.ts";
import { type Changed, readChanged } from "./changed.ts";
import { readLog, readOwners } from "./details.ts";
import { eventCount, eventWords, lastSeen } from "./events.ts";
import { followLinks, type GraphNode, type SearchOptions } from "./follow.ts";
import { failsSilently } from "./kinds/examine.ts";
import { unresolvedWarnings } from "./problem.ts";
import { readWhole } from "./references.ts";
import { type Cause, causeTree, isChainStuck, mainChain, rootCause } from "./tree.ts";

const MAX_WARNINGS = 3;

/** All its text is masked. */
export type Diagnosis = {
  /** The object itself, with its causes below it. */
  tree: Cause;
  /** The end of the tree's first branch. */
  root: Root;
  /** The latest warning Events about the object itself that are not known to be resolved. */
  warnings: { words: string; count: number; at: number }[];
  changed?: Changed;
  /** The workload of its operator, where the object waits for that and it runs. */
  operator?: KubeObject;
  /** Why the search may have missed something, as clauses. */
  unread: string[];
};

export type DiagnoseOptions = SearchOptions & {
  maskerFor(object: KubeObject): Masker;
  /** Follow only this one of the object's branches, by its position. */
  branch?: number;
};

/** Follows an object's problem through its children and references, to the deepest cause. */
export async function diagnose(
  given: Assessed,
  reader: ObjectReader,
  options: DiagnoseOptions,
): Promise<Diagnosis> {
  const { details, maskerFor, branch } = options;
  // An outline has neither the values that masking must know, nor its field managers.
  const whole = given.outline && !failsSilently(given.object) && (await readWhole(given.object, reader));
  const subject = whole ? { ...given, object: whole, mask: maskerFor(whole) } : given;
  const [{ start, nodes, operator, unread }, events] = await Promise.all([
    followLinks(subject, reader, options),
    details ? reader.warnings(subject.object) : undefined,
  ]);
  const all = causeTree(start);
  const found = branch ? { ...all, causes: all.causes.slice(branch, branch + 1) } : all;
  const last = rootCause(found);
  const seen = nodes.flatMap(({ object }) => object ?? []);
  // An object that is missing has no owners. The name may be wrong in the one that asks for it.
  const asker = last.problem?.code === "Absent" ? mainChain(found).at(-2)?.object : undefined;
  const from = asker ?? (last.problem && last.object);
  const above = from ? await readOwners(from, seen, reader) : [];
  // The advice needs the annotations, which an outline lacks.
  const top =
    details && above.length > 0 ? [await readWhole(above.at(-1) ?? subject.object, reader)] : above.slice(-1);
  const owners = [...above.slice(0, -1), ...top];

  // Values pass from an owner's spec to its children, and errors pass back up, so a message may quote any of them.
  const quotable = new Set([
    ...withoutTwins(nodes),
    ...mainChain(found).flatMap(({ object }) => object ?? []),
    ...owners,
  ]);
  quotable.delete(subject.object);
  const hide = scrubbedBy(subject.mask, ...[...quotable].map(maskerFor));
  const tree = masked(found, hide);
  const root: Root = { cause: rootCause(tree), asker, owners };
  const warnings = unresolvedWarnings(subject, events?.objects ?? [])
    .slice(0, MAX_WARNINGS)
    .map((event) => ({ words: hide(eventWords(event)), count: eventCount(event), at: lastSeen(event) }));
  if (!details) return { tree, root, warnings, operator, unread };

  const [{ log, unread: noLog }, changed] = await Promise.all([
    readLog(root.cause, reader, hide),
    isChainStuck(tree) ? readChanged(mainChain(tree), root, reader, options) : undefined,
  ]);
  return {
    tree,
    root: { ...root, log },
    warnings,
    changed,
    operator,
    unread: noLog ? [...unread, hide(noLog)] : unread,
  };
}

/** The pods that one template made hold the same values, so one stands for them all. */
function withoutTwins(nodes: GraphNode[]): KubeObject[] {
  const distinct = new Map<unknown, KubeObject>();
  for (const { object } of nodes) {
    const labels = object?.kind === "Pod" ? object.metadata.labels : undefined;
    if (object)
      distinct.set(labels?.["pod-template-hash"] ?? labels?.["controller-revision-hash"] ?? object, object);
  }
  return [...distinct.values()];
}

function masked(cause: Cause, hide: (text: string) => string): Cause {
  const { id, problem, causes } = cause;
  return {
    ...cause,
    // The name of an object that does not exist comes from a spec or a message, where it may be redacted.
    id: problem?.code === "Absent" ? { ...id, name: hide(id.name) } : id,
    problem: problem && {
      ...problem,
      message: hide(problem.message),
      action: problem.action && hide(problem.action),
      correct: problem.correct && hide(problem.correct),
    },
    causes: causes.map((each) => masked(each, hide)),
  };
}
