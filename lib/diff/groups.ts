import { covers, overlaps, parsePath } from "../json/path.ts";

/** The groups that edits at these paths touch. An edit that no group covers might matter to any of them. */
export function touchedGroups(groups: Record<string, string[]>, edits: string[]): string[] {
  const members = Object.entries(groups).map(([name, paths]) => ({ name, paths: paths.map(parsePath) }));
  const edited = members.length > 0 ? edits.map(parsePath) : [];
  const covered = edited.every((edit) =>
    members.some(({ paths }) => paths.some((path) => covers(path, edit))),
  );
  return members
    .filter(({ paths }) => !covered || paths.some((path) => edited.some((edit) => overlaps(path, edit))))
    .map(({ name }) => name);
}
