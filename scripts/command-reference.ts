// The pages of docs/reference/commands, made from the commands' own flags and help.
import type { Command, Help } from "commander";
import { createProgram } from "../cmd/program.ts";

export const COMMAND_REFERENCE = "docs/reference/commands";

const NOTICE = "<!-- Written by `npm run docs`. To change it, edit the command's help. -->";

/** Each page's text, by the name of its file. */
export function commandPages(): Map<string, string> {
  const program = createProgram();
  const help = program.createHelp();
  const commands = help.visibleCommands(program).filter((command) => command.name() !== "help");
  const index = [
    "# Commands",
    prose(program.description()),
    table(
      ["Command", "Use it to"],
      commands.map((command) => [`[${command.name()}](${command.name()}.md)`, prose(command.summary())]),
    ),
    "## Flags of every command",
    flags(program, help),
  ];
  const pages = commands.map((command): [string, string] => [
    `${command.name()}.md`,
    page(sectionsOf(command, help)),
  ]);
  return new Map([["README.md", page(index)], ...pages]);
}

function sectionsOf(command: Command, help: Help): string[] {
  return [
    `# kubectl reconcile ${command.name()}`,
    prose(command.description()),
    fenced("text", help.commandUsage(command)),
    ...help
      .visibleArguments(command)
      .map((one) => `\`${help.argumentTerm(one)}\`: ${prose(help.argumentDescription(one))}.`),
    "## Flags",
    flags(command, help),
    "It also takes the [flags of every command](README.md#flags-of-every-command).",
    ...addedSections(command),
  ];
}

function flags(command: Command, help: Help): string {
  const rows = help
    .visibleOptions(command)
    .map((option) => [`\`${help.optionTerm(option)}\``, prose(help.optionDescription(option))]);
  return table(["Flag", "Meaning"], rows);
}

/** What the help prints after the flags, such as `Examples:` and its indented lines. */
function addedSections(command: Command): string[] {
  let printed = "";
  const writeOut = (text: string): void => {
    printed += text;
  };
  command.configureOutput({ writeOut }).configureHelp({ formatHelp: () => "" });
  command.outputHelp();
  const sections = printed.trim().split(/\n\n+(?=\S)/);
  return sections.filter(Boolean).flatMap((section) => {
    const [, title, body] = /^(\S.*):\n( [\s\S]*)/.exec(section) ?? [];
    if (!body) return prose(section);
    return [`## ${title}`, fenced(title === "Examples" ? "sh" : "text", body.replace(/^ {2}/gm, ""))];
  });
}

function page(sections: string[]): string {
  return `${[NOTICE, ...sections].join("\n\n")}\n`;
}

function table(heading: string[], rows: string[][]): string {
  return [heading, heading.map(() => "---"), ...rows]
    .map((cells) => `| ${cells.map((cell) => cell.replaceAll("|", "\\|")).join(" | ")} |`)
    .join("\n");
}

function fenced(language: string, text: string): string {
  return `\`\`\`${language}\n${text.trimEnd()}\n\`\`\``;
}

function prose(text: string): string {
  return text.replace(/[<*~]/g, "\\$&");
}
