import { Command, Option } from "commander";
import { examples, localOption, outputOption, withInspection } from "../kubectl/common-flags.ts";
import { withSelection } from "../kubectl/selection-flags.ts";
import { lazyAction } from "../kubectl/session.ts";

export function explainCommand(): Command {
  return withInspection(withSelection(new Command("explain")))
    .summary("say why an object is in its state, and what to do next")
    .description(
      "Gives the verdict on an object and the evidence for it, follows a failure to its cause, and gives one next step.",
    )
    .addOption(outputOption("json", "yaml"))
    .addOption(localOption())
    .addOption(
      new Option("--sample <duration>", "also watch for this long, to find a loop or a fight").conflicts(
        "local",
      ),
    )
    .addHelpText(
      "after",
      examples({
        "Why has my change not taken effect?": "explain bucket/photos -n prod",
        "Is something rewriting it? This needs no sidecar": "explain deployment/web --sample 10s",
        "Saved objects and Events, with no cluster": "explain --local -f incident.json kustomization/web",
      }),
    )
    .action(lazyAction(async () => (await import("./run.ts")).showExplanation));
}
