import { existsSync } from "node:fs";
import { resolve } from "node:path";

/** A path in the folder of other projects' files, which is kept outside this repository. */
export function corpus(path) {
  const root = resolve(process.env.CORPUS_DIR ?? "../shared/corpus");
  if (!existsSync(root)) throw new Error(`there is no corpus at ${root}; set CORPUS_DIR`);
  return resolve(root, path);
}
