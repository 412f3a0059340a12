import { Command } from "commander";
import { examples } from "../kubectl/common-flags.ts";
import { lazyAction } from "../kubectl/session.ts";
import { withPauseFlags } from "../pause/command.ts";

export function resumeCommand(): Command {
  return withPauseFlags(new Command("resume"))
    .alias("unpause")
    .summary("let the operator work on a paused object again")
    .description("Shows the edits that wait, and then turns off whatever pauses the object.")
    .addHelpText(
      "after",
      examples({
        "See what resuming would let through": "resume bucket/photos --dry-run",
        "Resume every paused object of a type": "resume kustomizations --all",
      }),
    )
    .action(lazyAction(async () => (await import("./run.ts")).resume));
}
