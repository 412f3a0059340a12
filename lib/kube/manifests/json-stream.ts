import { parseJson } from "../../json/json.ts";
import { nextLine, type Parsed, TextError } from "./parsed.ts";
import { refuseForeignLine } from "./pasted.ts";

/** YAML in braces is written by hand, so a longer text that is not JSON is broken JSON. */
const MAX_FLOW_YAML = 2 ** 20;
const JSON_START = /^\s*(\[\s*)?\{\s*"/;

/** One JSON value, or several in a row as `jq` prints them. Anything else is left for YAML to judge. */
export function parseJsonStream(text: string): Parsed[] | undefined {
  if (!/^\s*[{[]/.test(text)) return undefined;
  try {
    return [{ value: parseJson(text), at: text.search(/\S/) }];
  } catch {
    return parseEach(text);
  }
}

function parseEach(text: string): Parsed[] | undefined {
  const documents: Parsed[] = [];
  const visible = /\S/g;
  for (let found = visible.exec(text); found; found = visible.exec(text)) {
    const at = found.index;
    const end = endOfValue(text, at);
    try {
      documents.push({ value: parseJson(text.slice(at, end)), at });
    } catch (cause) {
      const isYaml = text.length <= MAX_FLOW_YAML || !JSON_START.test(text) || text.includes("\n---");
      if (isYaml && (end !== undefined || !JSON_START.test(text.slice(at)))) return undefined;
      for (let line = at; line < text.length; line = nextLine(text, line))
        if (text[line] !== " ") refuseForeignLine(text, line);
      if (end === undefined && "{[".includes(found[0]))
        throw new TextError(text.trimEnd().length, "the JSON ends too soon, so the file may be cut short");
      // The parser's own message quotes the text.
      const [, offset = 0] = /at position (\d+)/.exec(String(cause)) ?? [];
      throw new TextError(at + Number(offset), "this is not valid JSON");
    }
    visible.lastIndex = end ?? text.length;
  }
  return documents;
}

/** Just past the bracket that closes the one at `start`. */
function endOfValue(text: string, start: number): number | undefined {
  const [open, close] = text[start] === "[" ? "[]" : "{}";
  let [depth, quoted] = [0, false];
  for (let at = start; at < text.length; at++) {
    const character = text[at];
    if (character === "\\") at++;
    else if (character === '"') quoted = !quoted;
    else if (!quoted && character === open) depth++;
    else if (!quoted && character === close && --depth === 0) return at + 1;
  }
  return undefined;
}
