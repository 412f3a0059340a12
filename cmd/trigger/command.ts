import { Command, InvalidArgumentError, Option } from "commander";
import { examples, withInspection } from "../kubectl/common-flags.ts";
import { UsageError } from "../kubectl/exit.ts";
import { withSelection } from "../kubectl/selection-flags.ts";
import { sessionOf } from "../kubectl/session.ts";
import { exitCodes, timeoutOption } from "../wait/flags.ts";
import type { TriggerFlags } from "./run.ts";

export function triggerCommand(): Command {
  return withInspection(withSelection(new Command("trigger")))
    .summary("ask the operator to reconcile now")
    .description(
      "Asks the operator to reconcile now, by an annotation: its own where that is known, else ours.",
    )
    .option("--all", "every object of the type")
    .option("--step <name>", "run only this step, even one that never resyncs (repeatable)", stepNames)
    .option("--wait", "succeed only when work begun after this request has")
    .option(
      "--with-source",
      "for Flux: have the source fetch too; with --wait, succeed only once that revision is applied",
    )
    .addOption(timeoutOption())
    .option("--dry-run", "say what would be triggered, and change nothing")
    .addOption(strategy("server").implies({ dryRun: "server" }))
    .addOption(strategy("client").implies({ dryRun: true }).hideHelp())
    .addOption(strategy("none").hideHelp())
    .option("--force", "annotate even where no annotation is known to be harmless")
    .addHelpText("after", exitCodes())
    .addHelpText(
      "after",
      examples({
        "Reconcile one object, and wait for the result": "trigger bucket/photos --wait",
        "Is my commit live?": "trigger kustomization/web --with-source --wait",
        "See what a selector would trigger, and by which annotation": "trigger buckets -l app=web --dry-run",
      }),
    )
    .action(async (args: string[], flags: TriggerFlags, command: Command) => {
      if (!flags.wait && command.getOptionValueSource("timeout") === "cli") {
        throw new UsageError("--timeout limits --wait: give both, or neither");
      }
      const { trigger } = await import("./run.ts");
      await trigger(sessionOf(command), args, flags);
    });
}

/** An option with an optional value would take the object in `--dry-run bucket/photos` for that value. */
function strategy(name: string): Option {
  return new Option(`--dry-run=${name}`, "likewise, and have the server check the write");
}

function stepNames(text: string, previous: string[] = []): string[] {
  const names = text.split(",");
  if (names.every((name) => /^\w[\w.-]*$/.test(name))) return [...previous, ...names];
  throw new InvalidArgumentError("Give a step's name, as history shows it.");
}
