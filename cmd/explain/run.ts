import { diagnose } from "../../lib/explain/causes/diagnose.ts";
import { explain } from "../../lib/explain/findings/explain.ts";
import { unfolded, withCause } from "../../lib/explain/incidents/row.ts";
import { parseDuration } from "../../lib/json/duration.ts";
import { messageOf } from "../../lib/kube/errors.ts";
import type { Busy } from "../../lib/loops/activity.ts";
import type { Assessed } from "../../lib/status/assess.ts";
import type { Loaded } from "../cluster/load.ts";
import { requireNamespace } from "../cluster/namespace.ts";
import { ClusterReader } from "../cluster/reader.ts";
import type { SampleOptions } from "../cluster/sample.ts";
import { namesNothing } from "../cluster/select.ts";
import { survey } from "../cluster/survey.ts";
import { surveyNamed } from "../cluster/survey-named.ts";
import type { InspectFlags } from "../kubectl/common-flags.ts";
import { setExitCode, UsageError } from "../kubectl/exit.ts";
import type { Session } from "../kubectl/session.ts";
import { isData, note, paragraphs, print, printData } from "../output/print.ts";
import { printSections } from "../render/sections.ts";
import { worstFirst } from "../render/status.ts";
import { type Explained, incidentItem, incidentLines } from "./incidents.ts";
import { noProblems } from "./no-problems.ts";
import { explanationItem, explanationLines } from "./print.ts";
import { type Search, type Surveyed, searchAmong, withCauses } from "./search.ts";
import { sayingOnce } from "./select.ts";

type ExplainFlags = InspectFlags & { sample?: string };

// Each takes a log and a few other requests, and nobody reads further.
const MAX_DETAILED = 50;

export async function showExplanation(session: Session, args: string[], flags: ExplainFlags): Promise<void> {
  const durationMs = flags.sample === undefined ? undefined : sampleDuration(flags.sample);
  if (namesNothing(args, flags) && !flags.local) {
    if (durationMs)
      throw new UsageError("--sample watches what you name, as in `explain deployments --sample 10s`");
    const reader = new ClusterReader(session, { ...flags, history: false });
    const surveyed = { ...(await survey(reader, flags)), reader };
    if (surveyed.items.length === 0 && !flags.allNamespaces) await requireNamespace(session);
    // The answer is not whole, so a script must not take it for one.
    if (surveyed.unread.length > 0) setExitCode(1);
    return showIncidents(surveyed, flags, flags.allNamespaces ? undefined : await session.namespace());
  }
  const surveyed = await surveyNamed(session, args, { ...flags, history: true });
  // Files with pods or Events were saved from a namespace. Others are objects that someone wants to know about.
  const isDump = surveyed.saved?.objects.some(({ kind }) => kind === "Pod" || kind === "Event");
  if (isDump && args.length === 0 && surveyed.rows.length > 1) return showIncidents(surveyed, flags);
  // Files with no argument have their children in JSON too.
  const isAll = flags.local && args.length === 0 && isData(flags.output);
  const rows = isAll ? withChildren(surveyed) : worstFirst(surveyed.rows);
  // Ages count from when the objects were read, and not from the end of a sample.
  const search = await searchAmong(surveyed, flags);
  const sampling = durationMs && rows.length > 0 ? sample(surveyed, { ...flags, durationMs }) : [];
  const explained = await Promise.all(
    rows.map((row) => explainRow(row, search, { saved: flags.local, durationMs, busy: sampling })),
  );
  if (isData(flags.output)) {
    const data = explained.map(({ item, explanation }) => explanationItem(item, explanation));
    return printData({ items: data }, flags.output);
  }
  printSections(
    sayingOnce(explained).map(({ item, explanation }) => [
      item,
      explanationLines(explanation, search.options.now),
    ]),
    explained.length > 1,
  );
}

async function showIncidents(surveyed: Surveyed, flags: ExplainFlags, home?: string): Promise<void> {
  const { incidents, search } = await withCauses(surveyed, flags);
  const { now } = search.options;
  const explained = await Promise.all(
    incidents.map(async (rows, index) => ({
      rows,
      ...(await explainRow(rows[0], search, { saved: flags.local, details: index < MAX_DETAILED })),
    })),
  );
  if (incidents.length > MAX_DETAILED)
    note(`Logs and changes were read only for the first ${MAX_DETAILED} causes.`);
  if (isData(flags.output)) {
    const all = flags.local
      ? await Promise.all(withChildren(surveyed).map((row) => explainRow(row, search, { saved: true })))
      : explained;
    const items = all.map(({ item, explanation }) => explanationItem(item, explanation));
    return printData({ incidents: explained.map((each) => incidentItem(each, now)), items }, flags.output);
  }
  print(paragraphs(explained.map((each) => incidentLines(each, { now, home }))));
  if (incidents.length === 0) note(noProblems(surveyed.rows, surveyed.items.length, home));
}

type RowOptions = {
  saved?: boolean;
  details?: boolean;
  durationMs?: number;
  busy?: Busy[] | Promise<Busy[]>;
};

/** `item` has the health that `status` gives. The verdict is about the object's own word, and names its causes apart. */
async function explainRow(
  row: Assessed & { branch?: number },
  { objects, options }: Search,
  { saved, details = true, durationMs, busy = [] }: RowOptions,
): Promise<Omit<Explained, "rows"> & { item: Assessed }> {
  const { now } = options;
  const own = unfolded(row, options);
  const [diagnosis, sampled] = await Promise.all([
    diagnose(own, objects, { ...options, details, branch: row.branch }),
    busy,
  ]);
  const { kind, metadata } = row.object;
  const found = sampled.find(
    (each) => each.kind === kind && each.name === metadata.name && each.namespace === metadata.namespace,
  );
  const sample = durationMs ? { durationMs, busy: found } : undefined;
  const explanation = explain(own, { now, diagnosis, saved, sample });
  return { item: withCause(row, diagnosis, now), diagnosis, explanation };
}

function withChildren({ rows, items }: Surveyed): Assessed[] {
  const roots = new Set(rows.map(({ object }) => object));
  return worstFirst([...rows, ...items.filter(({ object }) => !roots.has(object))]);
}

function sampleDuration(text: string): number {
  try {
    const durationMs = parseDuration(text);
    if (durationMs < 1000) throw new Error("it takes at least 1s to see a loop");
    return durationMs;
  } catch (error) {
    throw new UsageError(`--sample: ${messageOf(error)}`);
  }
}

async function sample({ reader, targets }: Omit<Loaded, "found">, options: SampleOptions): Promise<Busy[]> {
  const { sampleActivity } = await import("../cluster/sample.ts");
  return reader ? (await sampleActivity(reader, targets, options)).busy : [];
}
