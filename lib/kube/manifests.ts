import { readdir, readFile, stat } from "node:fs/promises";
import { extname, join } from "node:path";
import { buffer } from "node:stream/consumers";
import { field, isObject, type Json } from "../json/json.ts";
import type { KubeObject } from "../json/object.ts";
import { codeOf, messageOf } from "./errors.ts";
import { parseJsonStream } from "./manifests/json-stream.ts";
import { newlinesBefore, TextError } from "./manifests/parsed.ts";
import { withLikelyCause } from "./manifests/pasted.ts";
import { parseYamlStream } from "./manifests/yaml-stream.ts";
import { decodeText, plainLines } from "./text.ts";

export type ManifestFile = { name: string; text: string };
type ManifestOptions = { recursive?: boolean };

export const EXTENSIONS = [".yaml", ".yml", ".json"];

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
  Z_BUF_ERROR: "the archive is cut short; copy it again",
  Z_DATA_ERROR: "the archive is damaged; copy it again",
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

type ParseOptions = {
  /** Places the text in a longer file. */
  linesBefore?(): number;
  /** The type of the objects that name none. */
  implied?: Pick<KubeObject, "apiVersion" | "kind">;
};

/** `source` names the text in errors. An object needs a kind and an apiVersion, but no name. */
export function parseManifests(
  saved: string,
  source: string,
  { linesBefore = () => 0, implied }: ParseOptions = {},
): KubeObject[] {
  const text = plainLines(saved);
  const place = (at: number): string => `${source}, line ${linesBefore() + newlinesBefore(text, at) + 1}`;
  try {
    const documents = parseJsonStream(text) ?? parseYamlStream(text);
    return documents.flatMap(({ value, at }) => {
      const where = (): string => place(at);
      if (value === null) return [];
      if (!implied || field(value, "kind")) return toObjects(value, where);
      const items = field(value, "items");
      return itemsOf([items === undefined ? value : (items ?? [])].flat(), implied, where);
    });
  } catch (cause) {
    if (!(cause instanceof TextError)) throw cause;
    const { at, message } = withLikelyCause(text, cause);
    throw new FileError(`${place(at)}: ${message}`, { cause });
  }
}

/** `where` counts lines, so it is asked only for an error. */
function toObjects(value: Json, where: () => string): KubeObject[] {
  const refusal = (problem: string): FileError => new FileError(`${where()}: ${problem}`);
  // A support bundle keeps custom resources in a bare list, as `jq .items` prints them.
  if (Array.isArray(value)) return itemsOf(value, {}, where);
  if (!isObject(value)) throw refusal("expected a Kubernetes object, with apiVersion and kind");
  const { apiVersion, kind, items } = value;
  if (typeof kind !== "string" || !kind) throw refusal("the object has no kind");
  if (kind === "List" || (kind.endsWith("List") && items !== undefined)) {
    const list = items ?? [];
    if (!Array.isArray(list)) throw refusal(`the items of a ${kind} should be a list`);
    // The items of a typed list, such as a PodList, do not say what they are.
    return itemsOf(list, kind === "List" ? {} : { apiVersion, kind: kind.slice(0, -"List".length) }, where);
  }
  if (typeof apiVersion !== "string" || !apiVersion) throw refusal(`the ${kind} has no apiVersion`);
  const metadata = value.metadata ?? {};
  if (!isObject(metadata)) throw refusal(`the metadata of the ${kind} should be a mapping`);
  for (const key of ["name", "namespace"]) {
    if (typeof (field(metadata, key) ?? "") !== "string")
      throw refusal(`metadata.${key} of the ${kind} is not read as text; quote it`);
  }
  return [{ ...value, apiVersion, kind, metadata }];
}

function itemsOf(items: Json[], implied: object, where: () => string): KubeObject[] {
  return items.flatMap((item, index) =>
    toObjects(isObject(item) ? { ...implied, ...item } : item, () => `${where()}, item ${index + 1}`),
  );
}
