// What the live view asks before each of its writes. The actions are those of the commands, and no key forces one.
import { capitalised, kubectl, listed } from "../../../lib/text/words.ts";
import { type Action, clauses, perform } from "../../actions/action.ts";
import { pauseAction } from "../../actions/pause/pause.ts";
import { letThrough, resumeAction } from "../../actions/pause/resume.ts";
import { refusal } from "../../actions/refusal.ts";
import { triggerAction } from "../../actions/trigger/request.ts";
import { undoAction } from "../../actions/undo/undo.ts";
import { userName } from "../../actions/user.ts";
import type { ClusterReader } from "../../cluster/reader.ts";
import type { ClusterWatch, Followed } from "../../cluster/watch.ts";
import { keptRevisionsOf } from "../../history/kept.ts";
import { serverNow } from "../../kubectl/clock.ts";
import { signedText } from "../../output/values.ts";
import { heading } from "../../render/status.ts";
import type { Proposal, Write } from "./screen.ts";

// A question takes its room from the table.
const VALUE_LIMIT = 30;
const MAX_CHANGES = 2;

/** `changes` stands for the diff that the command would print. */
type Prepared = { action: Action; changes?: string[] };

export async function propose(cluster: ClusterWatch, command: Write, row: Followed): Promise<Proposal> {
  const name = heading(row, true);
  // A row may hold only an outline of its object, from which no write could be planned.
  const item = await cluster.withHistory(row.key);
  if (!item) throw new Error(`${name} is gone, or cannot be read`);
  const { action, changes = [] } = await PREPARE[command](cluster.reader, item);
  const { object } = action.item;
  const shown = action.plan(object);
  if (typeof shown === "string") throw new Error(`${name} ${shown}`);
  if (shown.risks.length > 0) {
    const forced = kubectl(`reconcile ${command}`, object, "--force");
    throw new Error(`${shown.risks.join("; ")}. To do it anyway: ${forced}`);
  }
  const sentences = [...changes, ...shown.caveats.map(capitalised)].map((sentence) => `${sentence}. `);
  return {
    question: `${sentences.join("")}${capitalised(command)} ${name}?`,
    async run() {
      const { done } = await perform(await cluster.reader.session.client(), action, {
        announce({ caveats }) {
          if (caveats.every((caveat) => shown.caveats.includes(caveat))) return;
          throw refusal(object, "it has changed since the question, so nothing was written; try again");
        },
      });
      return `${name} ${done}`;
    },
  };
}

const PREPARE: Record<Write, (reader: ClusterReader, item: Followed) => Promise<Prepared>> = {
  trigger: async (_, item) => ({ action: triggerAction([item]) }),

  async pause(reader, item) {
    const user = await userName(await reader.session.client());
    return { action: await pauseAction(reader, [item], { user, time: new Date(serverNow()).toISOString() }) };
  },

  async resume(reader, item) {
    const waiting = letThrough(item, await keptRevisionsOf(reader, item));
    const paths = [...(waiting?.changes.map(({ path }) => path) ?? []), ...(waiting?.redacted ?? [])];
    const changes = clauses(
      paths.length > 0 && `This lets through the edit of ${listed(paths, MAX_CHANGES)}`,
      waiting?.verdict === "unknown" && "Which edits wait is not known",
    );
    return { action: resumeAction([item]), changes };
  },

  async undo(reader, item) {
    const action = await undoAction(reader, item);
    const changes = action.undo.changes.map((change) => `${change.path} ${signedText(change, VALUE_LIMIT)}`);
    const rest = changes.length > MAX_CHANGES ? ", which undo --dry-run shows" : "";
    return { action, changes: [listed(changes, MAX_CHANGES) + rest] };
  },
};
