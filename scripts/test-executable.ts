// Builds this platform's executable, and runs the plugin's tests with it in place of the npm package's script.
//   npm run test:executable -- [ava's arguments, in place of the default files]
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { execa } from "execa";
import { buildExecutable, EXECUTABLE } from "./executable.ts";
import { thisPlatform } from "./platforms.ts";

const PLUGIN_TESTS = ["test/cmd"];

const folder = await mkdtemp(join(tmpdir(), "executable-"));
try {
  await buildExecutable(thisPlatform(), folder);
  const { exitCode = 1 } = await execa(
    "ava",
    process.argv.length > 2 ? process.argv.slice(2) : PLUGIN_TESTS,
    {
      env: { PLUGIN_EXECUTABLE: join(folder, EXECUTABLE) },
      stdio: "inherit",
      preferLocal: true,
      reject: false,
    },
  );
  process.exitCode = exitCode;
} finally {
  await rm(folder, { recursive: true, force: true });
}
