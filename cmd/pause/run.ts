import { listed } from "../../lib/text/words.ts";
import { dryRunSuffix, type WriteFlags } from "../actions/flags.ts";
import { selectToWrite, viewsByObject, writeEach } from "../actions/objects.ts";
import { newPauseNote } from "../actions/pause/note.ts";
import { planPause } from "../actions/pause/plan-pause.ts";
import { writeSwitch } from "../actions/pause/switch.ts";
import { ClusterReader } from "../cluster/reader.ts";
import { spansNamespaces } from "../cluster/select.ts";
import type { Session } from "../kubectl/session.ts";
import { noteClauses, printLine } from "../output/print.ts";
import { heading } from "../render/status.ts";

type PauseFlags = WriteFlags & { reason?: string };

export async function pause(session: Session, args: string[], flags: PauseFlags): Promise<void> {
  const reader = new ClusterReader(session, flags);
  const { targets, asked } = await selectToWrite(reader, args, flags, "paused");
  const client = await session.client();
  const pauseNote = await newPauseNote(client, flags.reason);
  const caveats = await writeEach([...viewsByObject(asked).values()], async (views) => {
    const [view] = views;
    const schema = await reader.schema(view.type);
    const options = { note: pauseNote, schema, force: flags.force };
    const plan = await writeSwitch(client, view, (object) => planPause(views, object, options), flags.dryRun);
    const name = heading({ object: view.object }, spansNamespaces(targets));
    const { state, why } = view.assessment;
    const already = `is already paused${state === "Paused" ? ` ${why}` : ""}`;
    const result = plan ? `paused by ${listed(plan.paths)}${dryRunSuffix(flags.dryRun)}` : already;
    printLine(`${name} ${result}`);
    return plan?.caveats ?? [];
  });
  noteClauses(caveats.flat());
}
