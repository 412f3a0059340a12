import type { KubeObject } from "../../json/object.ts";
import type { Lookup, ObjectReader, Reference } from "../related.ts";
import type { Source } from "./judge.ts";
import { fluxSourceOf, sourceOf } from "./source.ts";

type GetObjects = ObjectReader["get"];

/** The source of each object that has one, in the same order. All are asked for together. */
export async function readSources(objects: KubeObject[], get: GetObjects): Promise<(Source | undefined)[]> {
  const sources = await lookUpEach(objects.map(sourceOf), get);
  const charts = sources.map((source) =>
    source?.result === "found" ? fluxSourceOf(source.object) : undefined,
  );
  const repositories = await lookUpEach(charts, get);
  return sources.map((source, index) => source && { ...source, source: repositories[index] });
}

async function lookUpEach(
  references: (Reference | undefined)[],
  get: GetObjects,
): Promise<(Lookup | undefined)[]> {
  const wanted = references.filter((reference) => reference !== undefined);
  const found = (wanted.length > 0 ? await get(wanted) : []).values();
  return references.map((reference) => reference && found.next().value);
}
