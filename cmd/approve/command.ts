import { Command } from "commander";
import { checkWaitFlags, stepNames, withDryRun } from "../actions/flags.ts";
import { exitCodes, timeoutOption } from "../actions/wait/flags.ts";
import { examples, withInspection } from "../kubectl/common-flags.ts";
import { withSelection } from "../kubectl/selection-flags.ts";
import { lazyAction } from "../kubectl/session.ts";

export function approveCommand(): Command {
  return withDryRun(
    withInspection(withSelection(new Command("approve"))),
    "show what would run, and change nothing",
  )
    .summary("let held steps run")
    .description("Shows the steps that are held, and why, and then lets them run with their present values.")
    .option("--all", "every object of the type")
    .option("--step <name>", "only this step (repeatable)", stepNames)
    .option("--skip", "count the steps as done, and do not run them")
    .option("--wait", "succeed only once the steps are done")
    .addOption(timeoutOption())
    .option("--force", "replace an approval that the sidecar has not acted on yet")
    .addHelpText("after", exitCodes())
    .addHelpText(
      "after",
      examples({
        "Restart now, and not in the next window": "approve database/orders --wait",
        "Say that a step that must not be repeated is done": "approve database/orders --step seed --skip",
        "See what a manual rollout would run": "approve databases --all -A --dry-run",
      }),
    )
    .hook("preAction", checkWaitFlags)
    .action(lazyAction(async () => (await import("./run.ts")).approve));
}
