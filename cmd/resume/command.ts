import { Command } from "commander";
import { checkWaitFlags, withPacing } from "../actions/flags.ts";
import { exitCodes, timeoutOption } from "../actions/wait/flags.ts";
import { examples } from "../kubectl/common-flags.ts";
import { lazyAction } from "../kubectl/session.ts";
import { withPauseFlags } from "../pause/command.ts";

export function resumeCommand(): Command {
  return withPacing(withPauseFlags(new Command("resume")))
    .alias("unpause")
    .summary("let the operator work on a paused object again")
    .description("Shows the edits that wait, and then turns off whatever pauses the object.")
    .addOption(timeoutOption())
    .addHelpText("after", exitCodes("ignored"))
    .addHelpText(
      "after",
      examples({
        "See what resuming would let through": "resume bucket/photos --dry-run",
        "Resume every paused object of a type": "resume kustomizations --all",
        "After an upgrade of the operator, a few at a time": "resume kafkas --all -A --paced",
      }),
    )
    .hook("preAction", checkWaitFlags)
    .action(lazyAction(async () => (await import("./run.ts")).resume));
}
