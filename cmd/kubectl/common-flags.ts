import { type Command, InvalidArgumentError, Option } from "commander";
import type { MaskOptions } from "../../lib/masker/masker.ts";
import type { SelectionFlags } from "./selection-flags.ts";

export type InspectFlags = SelectionFlags &
  MaskOptions & {
    operator?: string;
    local?: boolean;
    output?: string;
  };

/** The flags of every command that reads records. */
export function withInspection(command: Command): Command {
  return command
    .option("--operator <name>", "only this operator, as NAME or NAMESPACE/NAME")
    .option("--show-secrets", "do not mask credential-like values");
}

export function localOption(): Option {
  return new Option("--local", "judge the objects in the -f files as they are, with no cluster").conflicts([
    "operator",
  ]);
}

export function problemsOption(): Option {
  return new Option("--problems", "only what needs attention");
}

export function outputOption(...formats: string[]): Option {
  return new Option("-o, --output <format>", "another output format").choices(formats);
}

export function generationArgument(text: string): number {
  if (/^[1-9]\d{0,14}$/.test(text)) return Number(text);
  throw new InvalidArgumentError("Give a generation, as in the GEN column of history.");
}

export function examples(lines: Record<string, string>): string {
  const entries = Object.entries(lines).map(([what, words]) => `  # ${what}\n  kubectl reconcile ${words}`);
  return `\nExamples:\n${entries.join("\n\n")}`;
}
