import { capitalised } from "../../lib/status/words.ts";
import { load } from "../cluster/load.ts";
import { serverNow } from "../kubectl/clock.ts";
import type { InspectFlags } from "../kubectl/common-flags.ts";
import type { Session } from "../kubectl/session.ts";
import { isData, note, print, printData } from "../output/print.ts";
import { namesOf, statusItem, statusLines, worstFirst } from "../output/status.ts";

const MAX_NOTES = 5;

export async function showStatus(
  session: Session,
  args: string[],
  flags: InspectFlags & { headers: boolean },
): Promise<void> {
  const items = worstFirst((await load(session, args, flags)).found);
  const { output } = flags;
  if (isData(output)) await printData({ items: items.map(statusItem) }, output);
  else if (output === "name") print(namesOf(items));
  else if (items.length > 0) {
    const lines = statusLines(items, {
      now: serverNow(),
      wide: output === "wide",
      namespaces: flags.allNamespaces && items.some(({ object }) => object.metadata.namespace),
      width: process.stdout.isTTY ? process.stdout.columns : undefined,
    });
    print(lines.slice(flags.headers ? 0 : 1));
  }
  if (flags.local) return;
  // An untracked type is the ordinary case, and worth a line only under a table.
  const causes = output ? ["hidden", "unreadable"] : ["hidden", "unreadable", "untracked"];
  const reasons = new Set(
    items.flatMap(({ missingRecord }) =>
      missingRecord && causes.includes(missingRecord.cause) ? missingRecord.why : [],
    ),
  );
  for (const why of [...reasons].slice(0, MAX_NOTES))
    note(`${capitalised(why)}, so this is what the object alone shows.`);
}
