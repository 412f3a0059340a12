import { Command } from "commander";
import {
  examples,
  localOption,
  outputOption,
  problemsOption,
  withInspection,
} from "../kubectl/common-flags.ts";
import { withSelection } from "../kubectl/selection-flags.ts";
import { lazyAction } from "../kubectl/session.ts";

export function statusCommand(): Command {
  return withInspection(withSelection(new Command("status")))
    .summary("say what is applied and what is broken, worst first")
    .description(
      "Says whether each object's spec is applied and whether it is healthy, worst first.\n" +
        "With no argument: everything that a controller reconciles, with children folded into their owners.",
    )
    .addOption(outputOption("json", "yaml", "wide", "name"))
    .addOption(localOption())
    .addOption(problemsOption())
    .option("--no-headers", "leave out the table's first line")
    .addHelpText(
      "after",
      examples({
        "What is broken, anywhere in the cluster": "status -A --problems",
        "Any type, with or without a sidecar": "status deployments -l app=web",
        "A saved object, with no cluster": "status --local -f bucket.yaml",
      }),
    )
    .action(lazyAction(async () => (await import("./run.ts")).showStatus));
}
