// What comes along when objects are copied from a terminal, a chat or a web page.

import { TextError } from "./parsed.ts";

type Sign = [line: RegExp, cause: string];

/** Some of these are valid YAML, which would be read as a field. */
const FOREIGN_LINES: Sign[] = [
  [/^(```|~~~)/, "this is a Markdown code fence; delete it, and its twin at the other end"],
  [
    /^(Error from server\b|error: |The connection to the server |Unable to connect to the server|[EW]\d{4} \d\d:\d\d:)/,
    "this is an error of kubectl's, so objects may be missing; delete the line to read the rest",
  ],
  [/^No resources found/, "this is a message of kubectl's; delete the line"],
  [/^Name: {2,}\S/, "this is the text of `kubectl describe`; save the objects with `kubectl get -o yaml`"],
  [/^NAME(SPACE)? {2,}[A-Z]/, "this is a table of `kubectl get`; save the objects with `-o yaml`"],
  [
    /^([$%❯➜] |PS [^>]*>|[A-Z]:\\[^>]*>|(\(\S+\) )?\[?[\w.-]+@[\w.-]+[^$#%]*[$#%]( |$)|\S*[$#%>] (kubectl|oc|k|cat) |(kubectl|oc) [a-z-])/,
    "this is a shell prompt or a command; delete the line",
  ],
  [
    /^([\w.]+:)?\u00a0/,
    "it has no-break spaces, as text from a web page may; replace them with plain spaces",
  ],
];

/** These can stand in a sound file, so they only explain an error. */
const HINTS: Sign[] = [
  [
    /(?<![^\n]) *\t[ \t]*(?:- |[\w-]+:)/,
    "this line is indented with a tab, which YAML does not allow; use spaces",
  ],
  [/(?<![^\n])[ \t]*\/[/*]/, "this is a comment, which JSON does not allow; delete it"],
  [/(?<![^\n])Warning: /, "this is a warning of kubectl's; delete the line"],
  [
    /(?<![^\n])(apiVersion|kind): \S+\n +[\w-]+:/,
    "this line is indented less than the next, as when a copy starts at its first letter; indent it like that one",
  ],
];

/** Enough for any prompt. A file of JSON may be one line. */
const LINE_START = 200;

/** For a line that is not indented, and so is part of no value. */
export function refuseForeignLine(text: string, at: number): void {
  const [line = ""] = text.slice(at, at + LINE_START).split("\n", 1);
  const found = FOREIGN_LINES.find(([pattern]) => pattern.test(line));
  if (found) throw new TextError(at, found[1]);
}

/** A parser names the line where it gave up, which may be the one after the cause. */
export function withLikelyCause(text: string, error: TextError): TextError {
  const lineStart = text.lastIndexOf("\n", error.at - 1) + 1;
  const from = lineStart > 1 ? text.lastIndexOf("\n", lineStart - 2) + 1 : 0;
  const near = text.slice(from, lineStart + 2 * LINE_START);
  for (const [pattern, cause] of HINTS) {
    const at = near.search(pattern);
    if (at >= 0 && from + at <= lineStart) return new TextError(from + at, cause, { cause: error });
  }
  return error;
}
