// `npm run docs`: writes the commands' reference again.
import { mkdir, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { COMMAND_REFERENCE, commandPages } from "./command-reference.ts";

await rm(COMMAND_REFERENCE, { recursive: true, force: true });
await mkdir(COMMAND_REFERENCE, { recursive: true });
for (const [name, text] of commandPages()) await writeFile(join(COMMAND_REFERENCE, name), text);
