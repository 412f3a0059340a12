import type { Command, Option } from "commander";
import { printable } from "../output/printable.ts";
import { findOption, normalizeArguments, splitOption } from "./arguments.ts";
import { Session } from "./session.ts";

type Candidate = [word: string, description?: string];
type Completion = Candidate[] | "files";

// Cobra's directives, which kubectl hands on to the shell.
const FILES = ":0";
const NO_FILES = ":4";
// Someone is waiting at a prompt.
const REQUEST_TIMEOUT = "5s";

/** The lines that kubectl expects for the typed words, the last of which is unfinished. It never fails. */
export async function complete(program: Command, words: string[]): Promise<string[]> {
  const partial = words.at(-1) ?? "";
  const candidates = await completeWord(program, words.slice(0, -1), partial).catch(() => []);
  if (candidates === "files") return [FILES];
  return [
    ...candidates.map((parts) => parts.flatMap((part) => (part ? printable(part) : [])).join("\t")),
    NO_FILES,
  ];
}

async function completeWord(program: Command, before: string[], partial: string): Promise<Completion> {
  const typed = normalizeArguments(program, before);
  const command = program.commands.find((candidate) => typed.includes(candidate.name()));
  const [name, attached] = splitOption(partial);
  const joined = attached?.startsWith("=") ? findOption([program, command], name) : undefined;
  // Normalizing joins each value to its option, so an option that stands last and alone still wants one.
  const last = findOption([program, command], typed.at(-1) ?? "");
  const waiting = last?.required ? last : undefined;
  const { operands, unknown } = program.parseOptions(waiting ? typed.slice(0, -1) : typed);
  const args = [...operands, ...(command?.parseOptions(unknown).operands ?? [])].slice(1);
  const session = new Session({ requestTimeout: REQUEST_TIMEOUT, ...program.opts() });

  if (waiting) return completeValue(session, waiting, partial);
  if (joined) return completeValue(session, joined, attached?.slice(1) ?? "");
  if (partial.startsWith("-")) return startingWith(partial, flagsOf(program, command));
  if (!command) return startingWith(partial, commandsOf(program));
  const argument =
    command.registeredArguments[args.length] ?? command.registeredArguments.find(({ variadic }) => variadic);
  if (!argument) return [];
  const { objectWords } = await import("./completion-words.ts");
  return plain(partial, argument.argChoices ?? (await objectWords(session, args, partial)));
}

async function completeValue(session: Session, option: Option, partial: string): Promise<Completion> {
  if (option.argChoices) return plain(partial, option.argChoices);
  if (/<(file|path|folder|dir)/i.test(option.flags)) return "files";
  const { optionWords } = await import("./completion-words.ts");
  return plain(partial, await optionWords(session, option));
}

function commandsOf(program: Command): Candidate[] {
  const help = program.createHelp();
  return help
    .visibleCommands(program)
    .map((command) => [command.name(), help.subcommandDescription(command)]);
}

function flagsOf(program: Command, command: Command = program): Candidate[] {
  const help = program.createHelp();
  return [...help.visibleOptions(command), ...help.visibleGlobalOptions(command)].flatMap(
    ({ long, short, description }) =>
      [long, short].flatMap((flag): Candidate[] => (flag ? [[flag, description]] : [])),
  );
}

function plain(partial: string, words: string[]): Candidate[] {
  return [...new Set(words)].filter((word) => word.startsWith(partial)).map((word) => [word]);
}

function startingWith(partial: string, candidates: Candidate[]): Candidate[] {
  return candidates.filter(([word]) => word.startsWith(partial));
}
