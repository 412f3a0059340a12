import { Command } from "commander";
import {
  examples,
  type InspectFlags,
  localOption,
  outputOption,
  withInspection,
} from "../kubectl/common-flags.ts";
import { withSelection } from "../kubectl/selection-flags.ts";
import { sessionOf } from "../kubectl/session.ts";

export function statusCommand(): Command {
  return withInspection(withSelection(new Command("status")))
    .summary("say whether each object's spec is applied, worst first")
    .description(
      "Says whether each object's spec is applied, worst first. With no argument: every tracked kind.",
    )
    .addOption(outputOption("json", "yaml", "wide", "name"))
    .addOption(localOption())
    .option("--no-headers", "leave out the table's first line")
    .addHelpText(
      "after",
      examples({
        "Everything that sidecars track, in all namespaces": "status -A",
        "Any type, with or without a sidecar": "status deployments -l app=web",
        "A saved object, with no cluster": "status --local -f bucket.yaml",
      }),
    )
    .action(async (args: string[], flags: InspectFlags & { headers: boolean }, command: Command) => {
      const session = sessionOf(command);
      const { showStatus } = await import("./run.ts");
      await showStatus(session, args, flags);
    });
}
