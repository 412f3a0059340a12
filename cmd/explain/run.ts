import { explain } from "../../lib/explain/findings/explain.ts";
import { parseDuration } from "../../lib/json/duration.ts";
import { messageOf } from "../../lib/kube/errors.ts";
import type { Busy } from "../../lib/loops/activity.ts";
import { type Loaded, load, requireSelection } from "../cluster/load.ts";
import type { SampleOptions } from "../cluster/sample.ts";
import { serverNow } from "../kubectl/clock.ts";
import type { InspectFlags } from "../kubectl/common-flags.ts";
import { UsageError } from "../kubectl/exit.ts";
import type { Session } from "../kubectl/session.ts";
import { isData, printData } from "../output/print.ts";
import { printSections } from "../render/sections.ts";
import { worstFirst } from "../render/status.ts";
import { diagnoseInCluster, diagnoseSaved } from "./diagnose.ts";
import { explanationItem, explanationLines } from "./print.ts";
import { sayingOnce, withoutChildren } from "./select.ts";

export async function showExplanation(
  session: Session,
  args: string[],
  flags: InspectFlags & { sample?: string },
): Promise<void> {
  requireSelection("explain", args, flags);
  const durationMs = flags.sample === undefined ? undefined : sampleDuration(flags.sample);
  const loaded = await load(session, args, { ...flags, history: true });
  const items = worstFirst(loaded.found);
  // Ages count from when the objects were read, and not from the end of a sample.
  const now = serverNow();
  const { reader, saved } = loaded;
  const [diagnoses, busy] = await Promise.all([
    reader ? diagnoseInCluster(reader, items) : saved && diagnoseSaved(saved, items, flags),
    durationMs && items.length > 0 ? sample(loaded, { ...flags, durationMs }) : [],
  ]);
  const explained = items.map((item, index) => {
    const { kind, metadata } = item.object;
    const own = busy.find(
      (each) => each.kind === kind && each.name === metadata.name && each.namespace === metadata.namespace,
    );
    const options = {
      now,
      diagnosis: diagnoses?.[index],
      saved: flags.local,
      sample: durationMs ? { durationMs, busy: own } : undefined,
    };
    return { item, explanation: explain(item, options) };
  });
  if (isData(flags.output)) {
    const data = explained.map(({ item, explanation }) => explanationItem(item, explanation));
    return printData({ items: data }, flags.output);
  }
  const shown = sayingOnce(saved && args.length === 0 ? withoutChildren(explained) : explained);
  printSections(
    shown.map(({ item, explanation }) => [item, explanationLines(explanation, now)]),
    explained.length > 1,
  );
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

async function sample({ reader, targets }: Loaded, options: SampleOptions): Promise<Busy[]> {
  const { sampleActivity } = await import("../cluster/sample.ts");
  return reader ? (await sampleActivity(reader, targets, options)).busy : [];
}
