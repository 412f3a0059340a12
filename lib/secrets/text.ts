import { assignedSpans } from "./assignments.ts";
import { kindOfName, mayNameCredential } from "./names.ts";
import { type Span, shapedSpans, wordSpans } from "./patterns.ts";
import { HIDDEN, HIDDEN_NEW } from "./shapes.ts";
import { yamlSpans } from "./yaml-text.ts";

/** No shape is this short, and an assignment needs one of these signs. */
const TOO_PLAIN = /^[\w./-]{0,18}$/;

/** Where a text holds credentials. `name` is that of the field that holds the text. */
export function secretSpans(text: string, name = ""): Span[] {
  if (TOO_PLAIN.test(text)) return [];
  if (/^\w[\w-]*$/.test(text)) return wordSpans(text);
  const asYaml = mayNameCredential(text) && isYaml(text);
  const yaml = asYaml ? yamlSpans(text) : { spans: [], judged: new Set<number>() };
  // It is too large to be read, and it does name a credential.
  if (!yaml) return [[0, text.length]];
  const { spans, judged } = yaml;
  return [...spans, ...assignedSpans(text, judged), ...shapedSpans(text, /hook/i.test(name))];
}

/** One line such as "token: request failed" is more likely a message, but a password or a key may be any words. */
function isYaml(text: string): boolean {
  if (text.includes("\n")) return text.includes(":") || text.includes("- ");
  const [, key] = /^([\w.-]{1,64}): (?![A-Z][a-z]+ value\b|Forbidden|Too long)/.exec(text) ?? [];
  return (
    key !== undefined &&
    kindOfName(key) === "secret" &&
    !/^(?:secret|token|credential)s?$|^authorization$/i.test(key)
  );
}

/** Gives what is shown in the place of a credential. */
export type Hide = (secret: string) => string;

/** Replaces the spans, which may overlap. */
export function hideSpans(text: string, spans: Span[], hide: Hide = () => HIDDEN): string {
  if (spans.length === 0) return text;
  let [masked, done] = ["", -1];
  for (const [start, end] of spans.sort((a, b) => a[0] - b[0])) {
    // A pattern that ends at a space would take the first word of the mark for a credential.
    if (end <= start + (text.startsWith(HIDDEN_NEW, start) ? HIDDEN_NEW.length : 0)) continue;
    const shown = hide(text.slice(start, end));
    if (start > done) masked += text.slice(Math.max(done, 0), start) + shown;
    done = Math.max(done, end);
  }
  return done < 0 ? text : masked + text.slice(done);
}
