import chalk from "chalk";
import { printable } from "./printable.ts";
import type { Subject } from "./diff.ts";
import { paragraphs, print } from "./print.ts";
import { heading } from "./status.ts";

/** One object's lines stand alone. Several, or one that two operators track, each get a heading. */
export function printSections(sections: [Subject, string[]][], several = sections.length > 1): void {
  const namespaces = spansNamespaces(sections.map(([subject]) => subject));
  const headed = ([subject, lines]: [Subject, string[]]): string[] =>
    several || subject.tracker?.shared
      ? [chalk.underline(printable(`# ${heading(subject, namespaces)}`)), ...lines]
      : lines;
  print(paragraphs(sections.map(headed)));
}

export function spansNamespaces(subjects: Subject[]): boolean {
  return new Set(subjects.map(({ object }) => object.metadata.namespace)).size > 1;
}
