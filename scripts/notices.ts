import { readdir, readFile } from "node:fs/promises";
import { join } from "node:path";
import type { Metafile } from "esbuild";

export const NOTICES_FILE = "THIRD-PARTY-NOTICES.txt";

/** The licence of every package that has code in these bundles, and then `others`. */
export async function licenceNotices(metafiles: Metafile[], others: string[] = []): Promise<string> {
  const folders = metafiles
    .flatMap(({ outputs }) => Object.values(outputs).flatMap(({ inputs }) => Object.keys(inputs)))
    .flatMap((file) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(file)?.[0] ?? []);
  const notices = await Promise.all([...new Set(folders)].sort().map(noticeOf));
  return ["kubectl-reconcile bundles code from these packages.\n", ...notices, ...others].join(
    `\n${"-".repeat(79)}\n`,
  );
}

async function noticeOf(folder: string): Promise<string> {
  const { name, version, license, author } = JSON.parse(await readFile(join(folder, "package.json"), "utf8"));
  const files = (await readdir(folder)).filter((file) => /^(licen[cs]e|copying|notice)/i.test(file));
  if (!license && files.length === 0) throw new Error(`${name} states no licence, so it cannot be bundled`);
  const texts = await Promise.all(files.map((file) => readFile(join(folder, file), "utf8")));
  const by = author ? `, by ${author.name ?? author}` : "";
  return [`${name} ${version} (${license ?? "see below"})${by}`, ...texts].join("\n\n");
}
