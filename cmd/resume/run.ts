import { contentOf } from "../../lib/history/undo/restore.ts";
import { equalJson } from "../../lib/json/json.ts";
import type { KubeObject } from "../../lib/json/object.ts";
import type { KubeClient } from "../../lib/kube/client.ts";
import { dryRunSuffix, type WriteFlags } from "../actions/flags.ts";
import { selectToWrite, viewsByObject, writeEach } from "../actions/objects.ts";
import { refusal } from "../actions/patch.ts";
import { letThrough, planResume } from "../actions/pause/plan-resume.ts";
import { type SwitchPlan, writeSwitch } from "../actions/pause/switch.ts";
import { ClusterReader, type InCluster } from "../cluster/reader.ts";
import { spansNamespaces } from "../cluster/select.ts";
import { serverNow } from "../kubectl/clock.ts";
import type { Session } from "../kubectl/session.ts";
import { note, noteClauses, print, printLine } from "../output/print.ts";
import { diffLines } from "../render/diff.ts";
import { heading } from "../render/status.ts";

export async function resume(session: Session, args: string[], flags: WriteFlags): Promise<void> {
  const { targets, asked } = await selectToWrite(new ClusterReader(session, flags), args, flags, "resumed");
  const client = await session.client();
  const namespaces = spansNamespaces(targets);
  const caveats = await writeEach([...viewsByObject(asked).values()], async (views) => {
    // An operator without steps may honour a switch that one with steps does not.
    const first = views.find(({ record }) => !record?.declared) ?? views[0];
    const name = heading({ object: first.object }, namespaces);
    const planned = planResume(first, first.object, flags);
    for (const view of views) {
      const waiting = planned && letThrough(view, planned);
      if (waiting?.verdict === "unknown") note(`${name}: which edits wait is not known. ${waiting.notes[0]}`);
      else if (waiting) print([...diffLines(view, waiting, serverNow(), { namespaces }), ""]);
    }
    const plan = await writeResume(client, first, flags);
    printLine(`${name} ${plan ? `resumed${dryRunSuffix(flags.dryRun)}` : "is not paused"}`);
    return plan?.caveats ?? [];
  });
  noteClauses(caveats.flat());
}

/** Refuses if the object was edited after it was read, as that edit would be let through unseen. */
export function writeResume(
  client: KubeClient,
  item: InCluster,
  flags: Pick<WriteFlags, "force" | "dryRun">,
): Promise<SwitchPlan | undefined> {
  const planFor = (object: KubeObject): SwitchPlan | undefined => {
    const plan = planResume(item, object, flags);
    if (!plan || equalJson(contentOf(object), contentOf(item.object))) return plan;
    throw refusal(object, "it was edited after it was read, so it stays paused; try again");
  };
  return writeSwitch(client, item, planFor, flags.dryRun);
}
