import { readFileSync } from "node:fs";
import type { Json } from "../../json/json.ts";
import { decodeText, plainLines } from "../text.ts";

/** The documents that are not empty. Every run reads a kubeconfig, so each parser is loaded only once it is needed. */
export async function readYaml(file: string): Promise<Json[]> {
  const text = plainLines(decodeText(readFileSync(file)));
  const printed = (await import("../yaml-printed.ts")).parsePrinted(text);
  return printed?.filter((each) => each !== null) ?? (await import("../yaml.ts")).parseYamlDocuments(text);
}
