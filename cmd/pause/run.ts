import { listed } from "../../lib/status/words.ts";
import { ClusterReader } from "../cluster/reader.ts";
import { spansNamespaces } from "../cluster/select.ts";
import type { Session } from "../kubectl/session.ts";
import { noteClauses, printLine } from "../output/print.ts";
import { heading } from "../output/status.ts";
import { dryRunSuffix, type WriteFlags } from "../write/flags.ts";
import { selectToWrite, viewsByObject, writeEach } from "../write/objects.ts";
import { newPauseNote } from "./note.ts";
import { planPause } from "./plan.ts";
import { writeSwitch } from "./switch.ts";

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
