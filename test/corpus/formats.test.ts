import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import test from "ava";
import { canonicalJson } from "../../lib/diff/hash.ts";
import { parseJson } from "../../lib/json/json.ts";
import { corpus } from "./corpus.ts";

const vectors = readdirSync(corpus("jcs/input"));

test("the corpus has the six RFC 8785 vectors", (t) => t.is(vectors.length, 6));

for (const name of vectors) {
  test(`the RFC 8785 vector ${name} holds`, (t) => {
    const read = (folder) => readFileSync(join(corpus("jcs"), folder, name), "utf8");
    t.is(canonicalJson(parseJson(read("input"))), read("output"));
  });
}
