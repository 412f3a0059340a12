import { closest, distance } from "fastest-levenshtein";
import { KubeError } from "../errors.ts";
import { resourceName } from "../resource.ts";
import type { Catalog, CatalogEntry } from "./catalog.ts";

type TypeMatch = { entries: CatalogEntry[]; versionPinned: boolean };

/**
 * kubectl's reading of TYPE: a category, else `NAME.VERSION.GROUP`, else `NAME[.GROUP]`. A name is a
 * plural, singular or Kind before it is a short name, and a group may be cut short.
 */
export function matchType({ entries }: Catalog, text: string): TypeMatch | undefined {
  const lower = text.toLowerCase();
  const members = preferredVersions(entries.filter(({ categories }) => categories.includes(lower)));
  if (members.length > 0) return { entries: members, versionPinned: false };
  const [name = "", ...rest] = lower.split(".");
  const atVersion = rest.length > 1 ? entries.filter(({ version }) => version === rest[0]) : [];
  const pinned = findByName(atVersion, name, rest.slice(1).join("."));
  const found = pinned ?? findByName(entries, name, rest.join("."));
  return found && { entries: [found], versionPinned: found === pinned };
}

function findByName(entries: CatalogEntry[], name: string, group: string): CatalogEntry | undefined {
  const candidates = [
    ...entries.filter(({ plural, singular, kind }) => [plural, singular, kind.toLowerCase()].includes(name)),
    ...entries.filter(({ shortNames }) => shortNames.includes(name)),
  ];
  if (!group) return candidates[0];
  return (
    candidates.find((entry) => entry.group === group) ??
    candidates.find((entry) => entry.group.startsWith(group))
  );
}

export function preferredVersions(entries: CatalogEntry[]): CatalogEntry[] {
  const first = new Map<string, CatalogEntry>();
  for (const entry of entries) if (!first.has(resourceName(entry))) first.set(resourceName(entry), entry);
  return [...first.values()];
}

export function unknownType({ entries, broken }: Catalog, text: string): KubeError {
  const lower = text.toLowerCase();
  const nearest = closest(lower, [
    "",
    ...entries.flatMap((entry) => [entry.plural, entry.singular, resourceName(entry)]),
  ]);
  const fix =
    nearest && lower.length > 3 && distance(lower, nearest) <= 2
      ? `did you mean "${nearest}"?`
      : "see `kubectl api-resources`, and check that its CRD is installed";
  return typeError(`the server has no resource type "${text}"`, fix, broken);
}

export function typeError(what: string, fix: string, broken: string[]): KubeError {
  const note = broken.length > 0 ? ` (not answering: ${broken.join(", ")})` : "";
  return new KubeError(`${what}${note}: ${fix}`, { status: 404, reason: "UnknownType" });
}
