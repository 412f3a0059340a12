import { Command, InvalidArgumentError } from "commander";
import { withDryRun } from "../actions/flags.ts";
import { examples, withInspection } from "../kubectl/common-flags.ts";
import { withSelection } from "../kubectl/selection-flags.ts";
import { lazyAction } from "../kubectl/session.ts";

// The reason is shown in a column of `status`.
const MAX_REASON_LENGTH = 500;

/** The flags that `pause` and `resume` share. */
export function withPauseFlags(command: Command): Command {
  return withDryRun(withInspection(withSelection(command)), "say what would be done, and change nothing")
    .option("--all", "every object of the type")
    .option("--force", "go on although the switch is a guess, does harm, or may be set back");
}

export function pauseCommand(): Command {
  return withPauseFlags(new Command("pause"))
    .summary("stop the operator from working on an object")
    .description("Pauses objects by the operator's own switch or, for one with steps, by our annotation.")
    .option("--reason <text>", "why, for status and explain to show", reasonArgument)
    .addHelpText(
      "after",
      examples({
        "Hold one object, and tell others why": "pause bucket/photos --reason 'moving the data by hand'",
        "See what a selector would pause, and by which switch": "pause kustomizations -l app=web --dry-run",
      }),
    )
    .action(lazyAction(async () => (await import("./run.ts")).pause));
}

function reasonArgument(text: string): string {
  // `--reason --dry-run` would pause for real.
  if (text.startsWith("--")) throw new InvalidArgumentError("Give the reason before the next flag.");
  if (text.length <= MAX_REASON_LENGTH) return text;
  throw new InvalidArgumentError(`Keep it to ${MAX_REASON_LENGTH} characters.`);
}
