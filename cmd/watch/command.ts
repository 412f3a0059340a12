import { Command, Option } from "commander";
import { durationArgument } from "../actions/wait/flags.ts";
import { examples, outputOption, problemsOption, withInspection } from "../kubectl/common-flags.ts";
import { withSelection } from "../kubectl/selection-flags.ts";
import { lazyAction } from "../kubectl/session.ts";

export function watchCommand(): Command {
  return withInspection(withSelection(new Command("watch")))
    .summary("follow objects live, or find loops and fights")
    .description(
      "Follows objects live, worst first; piped, it prints a line per change. With no argument: the same as status.",
    )
    .addOption(
      new Option("--summary [duration]", "watch for this long, then list the loops and fights")
        .preset("10s")
        .argParser(durationArgument),
    )
    .addOption(problemsOption().conflicts("summary"))
    .option("--plain", "print a line per change, even on a terminal")
    .addOption(outputOption("json"))
    .addHelpText(
      "after",
      examples({
        "What is broken, anywhere in the cluster": "watch -A --problems",
        "Keep a log of a rollout": "watch deployments -l app=web | tee rollout.log",
        "Find what is written over and over, with or without a sidecar": "watch buckets -A --summary 10s",
      }),
    )
    .action(lazyAction(async () => (await import("./run.ts")).watch));
}
