import type { Command } from "commander";
import { messageOf, oneLine } from "../../lib/kube/errors.ts";
import { printable } from "../output/printable.ts";
import { flushed, writeErr } from "../output/streams.ts";

/** The command line is wrong. It exits 2. */
export class UsageError extends Error {}

// What a shell reports for kubectl, which SIGPIPE ends. Zero would tell a pipeline that a cut-off `wait` passed.
const CLOSED_PIPE = 141;
let errorExitCode = 1;
let exitCode = 0;

/** For a command to which 1 means something other than an error, such as `diff`. */
export function withErrorExitCode(command: Command, code: number): Command {
  return command.hook("preAction", () => {
    errorExitCode = code;
  });
}

/** The one place where outcomes merge. `errorExitCode` outranks all; of the rest, the lowest is to be acted on first. */
export function setExitCode(code: number): void {
  const codes = [exitCode, code].filter((each) => each > 0);
  if (codes.length > 0) exitCode = codes.includes(errorExitCode) ? errorExitCode : Math.min(...codes);
  process.exitCode = exitCode;
}

/** Prints one line and sets the exit code. A command may go on afterwards, as kubectl does past a missing object. */
export function reportError(error: unknown): void {
  writeErr(`error: ${printable(oneLine(messageOf(error)))}\n`);
  setExitCode(error instanceof UsageError ? 2 : errorExitCode);
}

/** The one way out. It waits for buffered output, and for nothing else. */
export function exit(): void {
  void flushed().then(() => process.exit());
}

export function guardProcess(): void {
  process.stdout.on("error", (error: NodeJS.ErrnoException) => {
    if (error.code === "EPIPE") process.exitCode = CLOSED_PIPE;
    else reportError(new Error(`cannot write the output: ${error.message}`));
    process.exit();
  });
  // With stderr gone there is nowhere to complain, and the result on stdout still counts.
  process.stderr.on("error", () => {});
  process.on("uncaughtException", (error) => {
    reportError(error);
    process.exit();
  });
}
