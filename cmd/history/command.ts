import { Command } from "commander";
import { examples, outputOption, withInspection } from "../kubectl/common-flags.ts";
import { withSelection } from "../kubectl/selection-flags.ts";
import { lazyAction } from "../kubectl/session.ts";

export function historyCommand(): Command {
  return withInspection(withSelection(new Command("history")))
    .summary("list an object's last revisions: who, when, and with what outcome")
    .description(
      "Lists an object's last revisions, newest first, with failures and gaps. It needs a sidecar.",
    )
    .addOption(outputOption("json", "yaml", "wide"))
    .addHelpText(
      "after",
      examples({
        "Who changed what": "history bucket/assets -n prod",
        "With every change, writer and hash": "history bucket/assets -o wide",
      }),
    )
    .action(lazyAction(async () => (await import("./run.ts")).showHistory));
}
