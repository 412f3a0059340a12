import type { WriteFlags } from "../actions/flags.ts";
import { selectToWrite, viewsByObject, writeEach } from "../actions/objects.ts";
import { pauseAction } from "../actions/pause/pause.ts";
import { performer } from "../actions/performer.ts";
import { userName } from "../actions/user.ts";
import { ClusterReader } from "../cluster/reader.ts";
import { spansNamespaces } from "../cluster/select.ts";
import { serverNow } from "../kubectl/clock.ts";
import type { Session } from "../kubectl/session.ts";

type PauseFlags = WriteFlags & { reason?: string };

export async function pause(session: Session, args: string[], flags: PauseFlags): Promise<void> {
  const reader = new ClusterReader(session, flags);
  const client = await session.client();
  const [{ targets, asked }, user] = await Promise.all([
    selectToWrite(reader, args, flags, "paused"),
    userName(client),
  ]);
  const note = { user, time: new Date(serverNow()).toISOString(), reason: flags.reason };
  const perform = performer(client, flags, { namespaces: spansNamespaces(targets) });
  await writeEach([...viewsByObject(asked).values()], async (views) =>
    perform(await pauseAction(reader, views, note)),
  );
}
