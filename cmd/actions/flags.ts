import { type Command, InvalidArgumentError, Option } from "commander";
import type { InspectFlags } from "../kubectl/common-flags.ts";
import { UsageError } from "../kubectl/exit.ts";
import { durationArgument } from "./wait/flags.ts";

/** `true` sends nothing. */
export type DryRun = true | "server";

export type WriteFlags = InspectFlags & { all?: boolean; force?: boolean; dryRun?: DryRun };

export type PacedFlags = { paced?: boolean; assumeDoneAfter?: number; timeout: number; force?: boolean };

export function withDryRun(command: Command, description: string): Command {
  return command
    .option("--dry-run", description)
    .addOption(strategy("server").implies({ dryRun: "server" }))
    .addOption(strategy("client").implies({ dryRun: true }).hideHelp())
    .addOption(strategy("none").hideHelp());
}

/** An option with an optional value would take the object in `--dry-run bucket/photos` for that value. */
function strategy(name: string): Option {
  return new Option(`--dry-run=${name}`, "likewise, and have the server check the write");
}

/** What kubectl adds to the line that reports a write. */
export function dryRunSuffix(dryRun: DryRun | undefined): string {
  return dryRun ? ` (${dryRun === "server" ? "server " : ""}dry run)` : "";
}

export function checkWaitFlags(command: Command): void {
  const { wait, paced, dryRun, assumeDoneAfter } = command.opts();
  if (!paced && assumeDoneAfter !== undefined)
    throw new UsageError("--assume-done-after is for --paced: give both, or neither");
  if (!wait && !paced && command.getOptionValueSource("timeout") === "cli") {
    const flags = command.options.flatMap(({ long }) =>
      long === "--wait" || long === "--paced" ? long : [],
    );
    throw new UsageError(`--timeout limits ${flags.join(" or ")}: give both, or neither`);
  }
  if (wait && dryRun) throw new UsageError("--dry-run requests nothing, so there is nothing to --wait for");
}

export function stepNames(text: string, previous: string[] = []): string[] {
  const names = text.split(",");
  if (names.every((name) => /^\w[\w.-]*$/.test(name))) return [...previous, ...names];
  throw new InvalidArgumentError("Give a step's name, as history shows it.");
}

export function withPacing(command: Command): Command {
  return command
    .option("--paced", "a few objects at a time, waiting up to --timeout for each; stop when too many fail")
    .option(
      "--assume-done-after <duration>",
      "with --paced: count an object as done once its healthy status has not changed for this long",
      durationArgument,
    );
}
