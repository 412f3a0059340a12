import { Command, CommanderError } from "commander";
import { approveCommand } from "./approve/command.ts";
import { crdsCommand } from "./crds/command.ts";
import { diffCommand } from "./diff/command.ts";
import { doctorCommand } from "./doctor/command.ts";
import { explainCommand } from "./explain/command.ts";
import { historyCommand } from "./history/command.ts";
import { injectCommand } from "./inject/command.ts";
import { normalizeArguments } from "./kubectl/arguments.ts";
import { UsageError } from "./kubectl/exit.ts";
import { loadProfiles } from "./kubectl/profiles-file.ts";
import { addStandardFlags } from "./kubectl/standard-flags.ts";
import { VERSION } from "./kubectl/version.ts";
import { writeOut } from "./output/streams.ts";
import { pauseCommand } from "./pause/command.ts";
import { resumeCommand } from "./resume/command.ts";
import { statusCommand } from "./status/command.ts";
import { triggerCommand } from "./trigger/command.ts";
import { undoCommand } from "./undo/command.ts";
import { waitCommand } from "./wait/command.ts";
import { watchCommand } from "./watch/command.ts";

/** In the order of the help. Each keeps its heavy code behind `await import()`, since all load on every run. */
const COMMANDS: Record<string, () => Command> = {
  status: statusCommand,
  diff: diffCommand,
  explain: explainCommand,
  history: historyCommand,
  trigger: triggerCommand,
  pause: pauseCommand,
  resume: resumeCommand,
  undo: undoCommand,
  approve: approveCommand,
  wait: waitCommand,
  watch: watchCommand,
  crds: crdsCommand,
  inject: injectCommand,
  doctor: doctorCommand,
};

/** With the name of a command, it has only that one, as defining them all is a twelfth of a short run. */
export function createProgram(only = ""): Command {
  const program = new Command("kubectl reconcile")
    .description("Shows what an operator has applied, what still waits, and why.")
    .version(VERSION, "--version", "print the version")
    .configureHelp({ showGlobalOptions: true })
    // Errors are thrown and reported like any other, without the help that commander would add.
    .configureOutput({ writeOut, writeErr: () => {} })
    .exitOverride()
    .hook("preAction", (root) => loadProfiles(root.opts().profiles))
    .option("--profiles <file>", "your own operator profiles (default: ~/.kube/reconcile-profiles.yaml)");
  addStandardFlags(program);
  const chosen = Object.entries(COMMANDS).filter(([name]) => name === only || !Object.hasOwn(COMMANDS, only));
  for (const [, create] of chosen) program.addCommand(create().copyInheritedSettings(program));
  return program;
}

/** A command throws to fail, and calls `setExitCode` for any other outcome than 0. */
export async function runProgram(args: string[]): Promise<void> {
  const program = createProgram(args[0]);
  try {
    const words = args.length > 0 ? normalizeArguments(program, args) : ["--help"];
    await program.parseAsync(words, { from: "user" });
  } catch (error) {
    if (!(error instanceof CommanderError)) throw error;
    if (error.exitCode === 0) return;
    const message =
      error.code === "commander.help" ? "name a command" : error.message.replace(/^error: /, "");
    const command = program.commands.find((candidate) => candidate.name() === program.args[0]);
    const help = [program.name(), command?.name(), "--help"].filter(Boolean).join(" ");
    throw new UsageError(`${message.replace(/\.$/, "")}; see \`${help}\``);
  }
}
