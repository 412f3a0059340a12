import type { Command } from "commander";

export type SelectionFlags = {
  selector?: string;
  filename?: string[];
  recursive?: boolean;
  allNamespaces?: boolean;
};

/** Adds kubectl's ways to name objects. The action's first argument is then the words, as a `string[]`. */
export function withSelection(command: Command): Command {
  return withFiles(command)
    .argument("[objects...]", "TYPE [NAME...], or TYPE/NAME...; TYPE may be a category or a list such as a,b")
    .option("-l, --selector <selector>", "only objects with these labels, such as app=web")
    .option("-A, --all-namespaces", "look in every namespace");
}

export function withFiles(command: Command): Command {
  return command
    .option(
      "-f, --filename <path>",
      "the objects in a file, a folder, or - for standard input (repeatable)",
      (value, previous: string[] = []) => [...previous, ...value.split(",")],
    )
    .option("-R, --recursive", "with -f, read subfolders too");
}
