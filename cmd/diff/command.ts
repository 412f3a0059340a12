import { Command, Option } from "commander";
import {
  examples,
  generationArgument,
  localOption,
  outputOption,
  withInspection,
} from "../kubectl/common-flags.ts";
import { withErrorExitCode } from "../kubectl/exit.ts";
import { withSelection } from "../kubectl/selection-flags.ts";
import { lazyAction } from "../kubectl/session.ts";

export function diffCommand(): Command {
  return withInspection(withSelection(withErrorExitCode(new Command("diff"), 2)))
    .summary("show the edits that the operator has yet to apply")
    .description(
      "Shows the edits that the operator has yet to apply. With no argument: every tracked kind.\n" +
        "A Deployment, StatefulSet, DaemonSet or Rollout needs no sidecar; its revisions stand for generations.\n" +
        "Exits 0 when nothing waits, 1 for changes, and 2 when it cannot tell. Honours KUBECTL_EXTERNAL_DIFF.",
    )
    .addOption(outputOption("unified", "json", "yaml", "name", "wide"))
    .addOption(new Option("-u, --unified", "the same as -o unified").implies({ output: "unified" }))
    .option("--from <generation>", "compare from this generation in history", generationArgument)
    .option(
      "--to <generation>",
      "compare up to this generation (default: the current one)",
      generationArgument,
    )
    .addOption(
      new Option("--preview", "show what applying the -f manifests would change, by a dry run").conflicts([
        "from",
        "to",
        "local",
      ]),
    )
    .option("--field-manager <name>", "with --preview, apply server-side as this manager")
    .addOption(localOption())
    .addHelpText(
      "after",
      examples({
        "What waits for one object": "diff bucket/photos -n prod",
        "What a stuck rollout changes, with no sidecar": "diff deployment/web",
        "What changed between two generations, as a YAML diff": "diff bucket/photos --from 2 --to 5 -u",
        "What a manifest would change, and which groups it would touch": "diff --preview -f bucket.yaml",
      }),
    )
    .action(lazyAction(async () => (await import("./run.ts")).showDiff));
}
