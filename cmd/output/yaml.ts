import { Document, Scalar, visit } from "yaml";
import { PRINTED_YAML } from "../../lib/kube/yaml.ts";
import { escapeLines } from "./printable.ts";

/** YAML that kubectl reads back the same, and that is safe to show in a terminal. */
export function toYaml(value: unknown, { sorted = false } = {}): string {
  const document = new Document(value, { ...PRINTED_YAML, sortMapEntries: sorted });
  visit(document, {
    Scalar(_, node) {
      if (typeof node.value === "string" && escapeLines(node.value) !== node.value)
        node.type = Scalar.QUOTE_DOUBLE;
    },
  });
  return escapeLines(document.toString({ lineWidth: 0 }));
}
