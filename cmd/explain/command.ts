import { Command, Option } from "commander";
import { examples, localOption, outputOption, withInspection } from "../kubectl/common-flags.ts";
import { withSelection } from "../kubectl/selection-flags.ts";
import { lazyAction } from "../kubectl/session.ts";

export function explainCommand(): Command {
  return withInspection(withSelection(new Command("explain")))
    .summary("say what is broken, why, and what to do next")
    .description(
      "With no argument: each root cause in the namespace once, worst first, with what it affects, what changed, and the next step.\n" +
        "With an object: the verdict on it, the evidence, the chain to its cause, and the next step.",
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
        "What is broken, and why": "explain -n shop",
        "The same for the whole cluster": "explain -A",
        "Why has my change not taken effect?": "explain bucket/photos -n prod",
        "Is something rewriting it? This needs no sidecar": "explain deployment/web --sample 10s",
        "Saved objects and Events, with no cluster": "explain --local -f incident.json kustomization/web",
      }),
    )
    .action(lazyAction(async () => (await import("./run.ts")).showExplanation));
}
