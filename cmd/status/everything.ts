import { OwnerTree } from "../../lib/status/owner-tree.ts";
import { findEverything } from "../cluster/everything.ts";
import { ClusterReader, type Inspected } from "../cluster/reader.ts";
import { serverNow } from "../kubectl/clock.ts";
import type { InspectFlags } from "../kubectl/common-flags.ts";
import type { Session } from "../kubectl/session.ts";
import { note } from "../output/print.ts";

/** The rows of `status` with no argument. A type that cannot be read is no error, unless none can. */
export async function loadEverything(session: Session, flags: InspectFlags): Promise<Inspected[]> {
  const reader = new ClusterReader(session, flags);
  const everything = await findEverything(reader, flags);
  const { found, errors } = await reader.inspect(everything.targets);
  await reader.sidecars.warnOfUnreadableLeases();
  if (errors.length === everything.targets.length) throw errors[0];
  const unread = everything.unread(errors);
  if (unread) note(unread);

  const tree = new OwnerTree<Inspected>();
  for (const item of found) tree.add(item);
  const now = serverNow();
  return found
    .filter((item) => tree.rootOf(item) === item)
    .map((item) => tree.folded(item, now))
    .filter((item) => everything.shows(item, now));
}
