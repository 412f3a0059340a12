import chalk from "chalk";
import { paragraphs, print } from "../output/print.ts";
import { printable } from "../output/printable.ts";
import type { TrackedObject } from "./diff.ts";
import { heading } from "./status.ts";

/** One object's lines stand alone. Several, or one that two operators track, each get a heading. */
export function printSections(sections: [TrackedObject, string[]][], several: boolean): void {
  const namespaces = spansNamespaces(sections.map(([subject]) => subject));
  const headed = ([subject, lines]: [TrackedObject, string[]]): string[] =>
    several || subject.tracker?.shared
      ? [chalk.underline(printable(`# ${heading(subject, namespaces)}`)), ...lines]
      : lines;
  print(paragraphs(sections.map(headed)));
}

export function spansNamespaces(subjects: TrackedObject[]): boolean {
  return new Set(subjects.map(({ object }) => object.metadata.namespace)).size > 1;
}
