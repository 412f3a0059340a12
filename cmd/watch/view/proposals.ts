// What the live view asks before each of its writes, and the write that follows a yes.
import { capitalised, kubectl, listed } from "../../../lib/text/words.ts";
import { newPauseNote } from "../../actions/pause/note.ts";
import { planPause } from "../../actions/pause/plan-pause.ts";
import { letThrough, planResume } from "../../actions/pause/plan-resume.ts";
import { writeSwitch } from "../../actions/pause/switch.ts";
import { caveatsOf, conventionOf, refusalOf, requestReconcile } from "../../actions/trigger/request.ts";
import { writeUndo } from "../../actions/undo/write.ts";
import type { ClusterWatch, Followed } from "../../cluster/watch.ts";
import { signedText } from "../../output/values.ts";
import { heading } from "../../render/status.ts";
import { writeResume } from "../../resume/run.ts";
import { rolledBack, undoPlanOf } from "../../undo/run.ts";
import type { Proposal, Write } from "./screen.ts";

// A question has four lines of the screen.
const VALUE_LIMIT = 30;
const MAX_CHANGES = 2;

export const PROPOSALS: Record<Write, (cluster: ClusterWatch, item: Followed) => Promise<Proposal>> = {
  async trigger({ reader }, item) {
    const refusal = refusalOf(item);
    if (refusal) throw needsForce("trigger", item, refusal);
    return {
      question: `${sentences(caveatsOf(item))}Trigger ${heading(item, true)}?`,
      async run() {
        await requestReconcile(await reader.session.client(), [item], {});
        return `${heading(item, true)} triggered by ${conventionOf(item).annotation}`;
      },
    };
  },

  async pause({ reader }, item) {
    const client = await reader.session.client();
    const [note, schema] = await Promise.all([newPauseNote(client), reader.schema(item.type)]);
    const plan = planPause([item], item.object, { note, schema });
    if (!plan) throw new Error(`${heading(item, true)} is already paused`);
    return {
      question: `${sentences(plan.caveats)}Pause ${heading(item, true)} by ${listed(plan.paths)}?`,
      async run() {
        const done = await writeSwitch(client, item, (object) => planPause([item], object, { note, schema }));
        return `${heading(item, true)} ${done ? "paused" : "is already paused"}`;
      },
    };
  },

  async resume({ reader }, item) {
    const plan = planResume(item, item.object, {});
    if (!plan) throw new Error(`${heading(item, true)} is not paused`);
    const waiting = letThrough(item, plan);
    const paths = [...(waiting?.changes.map(({ path }) => path) ?? []), ...(waiting?.redacted ?? [])];
    const edits = paths.length > 0 ? [`this lets through the edit of ${listed(paths, MAX_CHANGES)}`] : [];
    const unknown = waiting?.verdict === "unknown" ? ["which edits wait is not known"] : [];
    return {
      question: `${sentences([...edits, ...unknown, ...plan.caveats])}Resume ${heading(item, true)}?`,
      async run() {
        const done = await writeResume(await reader.session.client(), item, {});
        return `${heading(item, true)} ${done ? "resumed" : "is not paused"}`;
      },
    };
  },

  async undo(cluster, row) {
    const item = (await cluster.withHistory(row.key)) ?? row;
    const plan = await undoPlanOf(cluster.reader, item);
    if (plan.obstacles.length > 0) throw needsForce("undo", item, plan.obstacles.join("; "));
    const changes = plan.changes.map((change) => `${change.path} ${signedText(change, VALUE_LIMIT)}`);
    const rest = changes.length > MAX_CHANGES ? ", which undo --dry-run shows" : "";
    return {
      question: `${listed(changes, MAX_CHANGES)}${rest}. Undo ${heading(item, true)}?`,
      async run() {
        await writeUndo(await cluster.reader.session.client(), item, plan.restored);
        return `${heading(item, true)} ${[rolledBack(plan), ...plan.caveats].join("; ")}`;
      },
    };
  },
};

function needsForce(write: Write, { object }: Followed, why: string): Error {
  return new Error(`${why}. To do it anyway: ${kubectl(`reconcile ${write}`, object, "--force")}`);
}

function sentences(clauses: string[]): string {
  return clauses.map((clause) => `${capitalised(clause)}. `).join("");
}
