import { Command } from "commander";
import { checkWaitFlags, withDryRun } from "../actions/flags.ts";
import { exitCodes, timeoutOption } from "../actions/wait/flags.ts";
import { examples, generationArgument, outputOption, withInspection } from "../kubectl/common-flags.ts";
import { lazyAction } from "../kubectl/session.ts";

export function undoCommand(): Command {
  return withDryRun(withInspection(new Command("undo")), "show the diff, and change nothing")
    .summary("put back the last applied spec")
    .description(
      "Puts back the last applied spec, or the one before it if the current one is applied. " +
        "Without a sidecar, it puts back a workload's pod template.",
    )
    .argument("[objects...]", "TYPE/NAME, or TYPE NAME")
    .option(
      "--to <generation>",
      "put back this generation or revision, as history shows it",
      generationArgument,
    )
    .option("--force", "go on although the result may not be the spec that you want, or may not last")
    .option("--wait", "succeed only once the operator has applied it")
    .addOption(timeoutOption())
    .addOption(outputOption("yaml", "json").conflicts("wait"))
    .addHelpText("after", exitCodes())
    .addHelpText(
      "after",
      examples({
        "Take back a bad edit, and wait for the result": "undo deployment/web --wait",
        "See the object with an earlier spec": "undo bucket/photos --to 3 --dry-run -o yaml",
      }),
    )
    .hook("preAction", checkWaitFlags)
    .action(lazyAction(async () => (await import("./run.ts")).undo));
}
