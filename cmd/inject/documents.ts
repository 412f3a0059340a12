// A stream of manifests as text, so that the documents that `inject` does not change come out byte for byte.

import type { Json } from "../../lib/json/json.ts";
import type { KubeObject } from "../../lib/json/object.ts";
import { type ManifestFile, parseManifests } from "../../lib/kube/manifests.ts";
import { plainLines } from "../../lib/kube/text.ts";
import { printYaml } from "../../lib/kube/yaml.ts";
import { editYaml } from "./yaml-edit.ts";

type Document = {
  /** From its `---` line, if it has one, up to the next. It ends in a newline. */
  text: string;
  /** None for an empty document, and several for a List. */
  objects: KubeObject[];
};

const SEPARATOR = /^---(?=\s|$)/;

export function splitDocuments({ name, text }: ManifestFile): Document[] {
  const whole = plainLines(text);
  try {
    // Not the `m` flag, for which a line also starts after U+2028.
    return whole
      .split(/(?<=\n)(?=---(?:\s|$))/)
      .filter(Boolean)
      .flatMap((part) => {
        const objects = parseManifests(part, name);
        // kubectl reads a stream that starts like JSON as JSON to its end.
        return /^\s*\{/.test(part) ? documentsOf(objects) : { text: part.replace(/(?<!\n)$/, "\n"), objects };
      });
  } catch (error) {
    // The same error, with its line counted from the top of the file.
    parseManifests(whole, name);
    throw error;
  }
}

export function documentsOf(objects: KubeObject[]): Document[] {
  return objects.map((object) => ({ text: printYaml(object), objects: [object] }));
}

export function printDocuments(documents: Document[], replacements: Map<KubeObject, KubeObject[]>): string {
  return documents
    .flatMap((document) => textsOf(document, replacements))
    .map((text, index) => (index === 0 || SEPARATOR.test(text) ? text : `---\n${text}`))
    .join("");
}

function textsOf({ text, objects }: Document, replacements: Map<KubeObject, KubeObject[]>): string[] {
  if (!objects.some((object) => replacements.has(object))) return [text];
  const [first, ...rest] = objects.flatMap((object) => replacements.get(object) ?? [object]);
  if (!first) return [];
  const isList = objects.length > 1 || /^items:/m.test(text);
  return [isList ? printYaml(first) : editYaml(text, first as Json), ...rest.map(printYaml)];
}
