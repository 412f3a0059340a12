import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import test from "ava";
import { slug } from "github-slugger";
import { marked } from "marked";

const filesIn = (folders: string[], name: RegExp): string[] =>
  folders
    .flatMap((folder) => readdirSync(folder, { recursive: true }).map((file) => join(folder, file)))
    .filter((file) => name.test(file) && !file.includes("/target/"));

const PAGES = ["README.md", "CHANGELOG.md", ...filesIn(["docs", "examples"], /\.md$/)];

function tokensOf(page: string, ...types: string[]) {
  const found = [];
  marked.walkTokens(marked.lexer(readFileSync(page, "utf8")), (token) => {
    if (types.includes(token.type)) found.push(token);
  });
  return found;
}

function linksOf(page: string): string[] {
  return tokensOf(page, "link", "image")
    .filter(({ href }) => !/^[a-z]+:/.test(href))
    .map(({ href }) => (href.startsWith("#") ? page + href : join(dirname(page), href)));
}

function leadsSomewhere(link: string): boolean {
  const [file, anchor] = link.split("#");
  if (!existsSync(file)) return false;
  return anchor === undefined || tokensOf(file, "heading").some(({ text }) => slug(text) === anchor);
}

test("every link leads to a file, and to a heading in it", (t) => {
  const links = PAGES.flatMap((page) => linksOf(page).map((link) => ({ page, link })));
  t.true(links.length > 100);
  t.deepEqual(
    links.filter(({ link }) => !leadsSomewhere(link)),
    [],
  );
});

test("every page can be reached from the README", (t) => {
  const reached = new Set(["README.md"]);
  for (const page of reached) {
    const files = linksOf(page).map((link) => link.split("#")[0]);
    for (const file of files.filter((one) => PAGES.includes(one))) reached.add(file);
  }
  t.deepEqual(
    PAGES.filter((page) => !reached.has(page)),
    [],
  );
});

test("every page that the code names exists", (t) => {
  const folders = ["cmd", "lib", "sidecar", "scripts", "clients", "examples", "deploy", ".ci"];
  const missing = filesIn(folders, /\.(tsx?|go|java|yaml)$|^\.ci\//).flatMap((file) =>
    (readFileSync(file, "utf8").match(/(?<![\w/])docs\/[\w/-]+\.(md|yaml)\b(#[\w-]+)?/g) ?? [])
      .filter((link) => !leadsSomewhere(link))
      .map((link) => `${file}: ${link}`),
  );
  t.deepEqual(missing, []);
});
