import { Command } from "commander";
import { examples, localOption, outputOption, withInspection } from "../kubectl/common-flags.ts";
import { withSelection } from "../kubectl/selection-flags.ts";
import { lazyAction } from "../kubectl/session.ts";

export function historyCommand(): Command {
  return withInspection(withSelection(new Command("history")))
    .summary("list an object's last revisions: who, when, and with what outcome")
    .description(
      "Lists an object's last revisions, newest first, with failures and gaps.\n" +
        "It needs a sidecar, except for Deployments, StatefulSets, DaemonSets, Rollouts and Flux objects.\n" +
        "With --since, it lists the changes to everything in the namespace, in one timeline.",
    )
    .addOption(outputOption("json", "yaml", "wide"))
    .option("--since <duration>", "one timeline of what changed in this time, such as 1h")
    .addOption(localOption())
    .addHelpText(
      "after",
      examples({
        "Who changed what": "history bucket/assets -n prod",
        "What changed in a namespace before an incident": "history --since 1h -n prod",
        "With every change, writer and hash": "history bucket/assets -o wide",
      }),
    )
    .action(lazyAction(async () => (await import("./run.ts")).showHistory));
}
