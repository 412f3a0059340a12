import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import test from "ava";
import { COMMAND_REFERENCE, commandPages } from "../../scripts/command-reference.ts";

test("the commands' reference is what `npm run docs` writes", (t) => {
  const committed = readdirSync(COMMAND_REFERENCE).map((name) => [
    name,
    readFileSync(join(COMMAND_REFERENCE, name), "utf8"),
  ]);
  t.deepEqual(Object.fromEntries(committed), Object.fromEntries(commandPages()));
});

test("each command's page has its flags and examples", (t) => {
  for (const [name, text] of commandPages()) {
    t.regex(text, /^\| `-h, --help` \|/m, name);
    if (name !== "README.md") t.regex(text, /^## Examples\n\n```sh\n# /m, name);
  }
});
