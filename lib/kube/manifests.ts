import { readdir, readFile, stat } from "node:fs/promises";
import { extname, join } from "node:path";
import { buffer } from "node:stream/consumers";
import { type Document, isScalar, LineCounter, parseAllDocuments, visit } from "yaml";
import { field, isObject, type Json, parseJson } from "../json/json.ts";
import type { KubeObject } from "../json/object.ts";
import { codeOf, messageOf } from "./errors.ts";
import { decodeText } from "./text.ts";
import { KUBECTL_YAML, plainLines } from "./yaml.ts";

export type ManifestFile = { name: string; text: string };
type ManifestOptions = { recursive?: boolean };

type Parsed = { value: Json; line: number };

const EXTENSIONS = [".yaml", ".yml", ".json"];

/** The objects in files, folders and standard input (`-`), in order, with each List unpacked. */
export async function readManifests(paths: string[], options?: ManifestOptions): Promise<KubeObject[]> {
  return (await readManifestFiles(paths, options)).flatMap(({ name, text }) => parseManifests(text, name));
}

export async function readManifestFiles(
  paths: string[],
  { recursive }: ManifestOptions = {},
): Promise<ManifestFile[]> {
  const files: ManifestFile[] = [];
  for (const path of new Set(paths)) {
    let name = path === "-" ? "standard input" : path;
    try {
      if (path === "-") files.push({ name, text: decodeText(await buffer(process.stdin)) });
      else
        for (name of await expand(path, recursive))
          files.push({ name, text: decodeText(await readFile(name)) });
    } catch (cause) {
      throw cannotRead(name, cause);
    }
  }
  return files;
}

/** Its message names the file already. */
export class FileError extends Error {}

export function cannotRead(name: string, cause: unknown): FileError {
  if (cause instanceof FileError) return cause;
  const problem = READ_PROBLEMS[codeOf(cause) ?? ""] ?? messageOf(cause);
  return new FileError(`cannot read ${name}: ${problem}`, { cause });
}

const READ_PROBLEMS: Record<string, string> = {
  ENOENT: "no such file or folder",
  EACCES: "permission denied",
  ERR_ENCODING_INVALID_ENCODED_DATA: "it is not UTF-8 text; save it as UTF-8",
};

async function expand(path: string, recursive?: boolean): Promise<string[]> {
  if (!(await stat(path)).isDirectory()) return [path];
  const files = await filesIn(path, recursive);
  if (files.length > 0) return files;
  throw new Error(
    `the folder has no ${EXTENSIONS.join(", ")} file${recursive ? "" : "; -R looks in subfolders"}`,
  );
}

async function filesIn(folder: string, recursive?: boolean): Promise<string[]> {
  const entries = (await readdir(folder, { withFileTypes: true })).sort((a, b) => (a.name < b.name ? -1 : 1));
  const files: string[] = [];
  for (const entry of entries) {
    const path = join(folder, entry.name);
    if (entry.isDirectory()) files.push(...(recursive ? await filesIn(path, true) : []));
    else if (EXTENSIONS.includes(extname(path))) files.push(path);
  }
  return files;
}

/** `source` names the text in errors. An object needs a kind and an apiVersion, but no name. */
export function parseManifests(text: string, source: string): KubeObject[] {
  const documents = parseJsonStream(text) ?? parseYaml(text, source);
  return documents.flatMap(({ value, line }) =>
    value === null ? [] : toObjects(value, `${source}, line ${line}`),
  );
}

/** One JSON object, or several in a row as `jq` prints them. Anything else is left for YAML to judge. */
function parseJsonStream(text: string): Parsed[] | undefined {
  if (!/^\s*\{/.test(text)) return undefined;
  const documents: Parsed[] = [];
  let [depth, start, line, quoted] = [0, 0, 1, false];
  for (let at = 0; at < text.length; at++) {
    const character = text[at];
    if (character === "\\") at++;
    else if (character === '"') quoted = !quoted;
    else if (!quoted && character === "{") depth++;
    else if (!quoted && character === "}" && --depth === 0) {
      const part = text.slice(start, at + 1);
      try {
        documents.push({ value: parseJson(part), line: line + newlines(part.slice(0, part.indexOf("{"))) });
      } catch {
        return undefined;
      }
      line += newlines(part);
      start = at + 1;
    }
  }
  return text.slice(start).trim() ? undefined : documents;
}

function newlines(text: string): number {
  return text.split("\n").length - 1;
}

function parseYaml(text: string, source: string): Parsed[] {
  const lineCounter = new LineCounter();
  return parseAllDocuments(plainLines(text), { ...KUBECTL_YAML, lineCounter }).map((document) => {
    const [error] = document.errors;
    const { line } = lineCounter.linePos(error?.pos[0] ?? document.contents?.range[0] ?? 0);
    try {
      if (error) throw error;
      followKubectlAliases(document);
      // Far above what manifests use, and still a quick refusal of aliases nested to explode.
      return { value: document.toJS({ maxAliasCount: 10_000 }), line };
    } catch (cause) {
      throw new FileError(`${source}, line ${line}: ${messageOf(cause)}`, { cause });
    }
  });
}

/** An anchor may not contain itself, and a merge key overrides the keys above it, whatever YAML says. */
function followKubectlAliases(document: Document): void {
  visit(document, {
    Alias(_key, alias, ancestors) {
      const inside = ancestors.find((node) => "anchor" in node && node.anchor === alias.source);
      if (inside && alias.resolve(document) === inside)
        throw new Error(`the anchor &${alias.source} contains itself`);
    },
    Pair(_key, { key }) {
      if (!isScalar(key) || !key.addToJSMap) return;
      const merge = key.addToJSMap;
      key.addToJSMap = (context, map, sources) => {
        const merged = {};
        merge(context, merged, sources);
        Object.defineProperties(map, Object.getOwnPropertyDescriptors(merged));
      };
    },
  });
}

function toObjects(value: Json, where: string): KubeObject[] {
  if (!isObject(value))
    throw new FileError(`${where}: expected a Kubernetes object, with apiVersion and kind`);
  const { apiVersion, kind, items } = value;
  if (typeof kind !== "string" || !kind) throw new FileError(`${where}: the object has no kind`);
  if (kind === "List" || (kind.endsWith("List") && items !== undefined)) {
    if (!Array.isArray(items ?? [])) throw new FileError(`${where}: the items of a ${kind} should be a list`);
    // The items of a typed list, such as a PodList, do not say what they are.
    const implied = kind === "List" ? {} : { apiVersion, kind: kind.slice(0, -"List".length) };
    return ((items ?? []) as Json[]).flatMap((item, index) =>
      toObjects(isObject(item) ? ({ ...implied, ...item } as Json) : item, `${where}, item ${index + 1}`),
    );
  }
  if (typeof apiVersion !== "string" || !apiVersion)
    throw new FileError(`${where}: the ${kind} has no apiVersion`);
  const metadata = value.metadata ?? {};
  if (!isObject(metadata)) throw new FileError(`${where}: the metadata of the ${kind} should be a mapping`);
  for (const key of ["name", "namespace"]) {
    if (typeof (field(metadata, key) ?? "") !== "string") {
      throw new FileError(`${where}: metadata.${key} of the ${kind} is not read as text; quote it`);
    }
  }
  return [{ ...value, apiVersion, kind, metadata }];
}
