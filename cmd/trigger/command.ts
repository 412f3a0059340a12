import { Command } from "commander";
import { checkWaitFlags, stepNames, withDryRun, withPacing } from "../actions/flags.ts";
import { exitCodes, timeoutOption } from "../actions/wait/flags.ts";
import { examples, withInspection } from "../kubectl/common-flags.ts";
import { withSelection } from "../kubectl/selection-flags.ts";
import { lazyAction } from "../kubectl/session.ts";

export function triggerCommand(): Command {
  const command = withDryRun(
    withInspection(withSelection(new Command("trigger"))),
    "say what would be triggered, and change nothing",
  )
    .summary("ask the operator to reconcile now")
    .description(
      "Asks the operator to reconcile now, by an annotation: its own where that is known, else ours.",
    )
    .option("--all", "every object of the type")
    .option("--step <name>", "run only this step, even one that never resyncs (repeatable)", stepNames)
    .option("--wait", "succeed only when work begun after this request has")
    .option(
      "--with-source",
      "for Flux: have the source fetch too; with --wait, succeed only once that revision is applied",
    );
  return withPacing(command)
    .addOption(timeoutOption())
    .option("--force", "annotate even where that would do harm, or nothing")
    .addHelpText("after", exitCodes())
    .addHelpText(
      "after",
      examples({
        "Reconcile one object, and wait for the result": "trigger bucket/photos --wait",
        "Is my commit live?": "trigger kustomization/web --with-source --wait",
        "Go through a fleet, and stop if it starts to fail": "trigger helmreleases --all -A --paced",
        "See what a selector would trigger, and by which annotation": "trigger buckets -l app=web --dry-run",
      }),
    )
    .hook("preAction", checkWaitFlags)
    .action(lazyAction(async () => (await import("./run.ts")).trigger));
}
