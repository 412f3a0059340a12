import { readFileSync } from "node:fs";
import test from "ava";
import { inRepo } from "./rig.ts";

const BLOCK = /^(?:<!-- from: (\S+) -->\n)?```(\w*)\n(.*?)^```$/gms;
const unindent = (code) => `\n${code.replace(/^[ \t]+/gm, "")}`;

// The commands in curl.md are run by `npm run test:interop`.
for (const guide of [
  "guides/go.md",
  "guides/java.md",
  "guides/typescript.md",
  "concepts/steps.md",
  "how-to/move-onto-steps.md",
]) {
  test(`all the code in ${guide} is in a tested example`, (t) => {
    for (const [, file, language, code] of readFileSync(inRepo(`docs/${guide}`), "utf8").matchAll(BLOCK)) {
      if (!file && language === "sh") continue;
      t.regex(file ?? "", /^examples\//, `this block needs a "<!-- from: FILE -->" line:\n${code}`);
      const source = readFileSync(inRepo(file), "utf8");
      t.true(unindent(source).includes(unindent(code)), `${file} no longer has:\n${code}`);
    }
  });
}
