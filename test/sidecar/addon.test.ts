import { cpSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import test from "ava";
import { execa } from "execa";

const UNBUILT = ["better-sqlite3/package.json", "better-sqlite3/lib", "bindings", "file-uri-to-path"];

for (const [title, modules, cause] of [
  ["left out", [], /Cannot find package 'better-sqlite3'/],
  ["not built", UNBUILT, /Could not locate the bindings file/],
]) {
  test(`an SQLite addon that npm has ${title} ends the start with one line`, async (t) => {
    const cwd = mkdtempSync(join(tmpdir(), "addon-"));
    t.teardown(() => rmSync(cwd, { recursive: true }));
    for (const path of ["package.json", "dist", ...modules.map((name) => `node_modules/${name}`)]) {
      cpSync(path, join(cwd, path), { recursive: true });
    }
    const { exitCode, stderr } = await execa({
      cwd,
      env: { KUBECONFIG: join(cwd, "none") },
      reject: false,
    })`${process.execPath} dist/reconcile-sidecar.js --operator op --track widgets`;
    t.is(exitCode, 2);
    t.regex(stderr, /^reconcile-sidecar: the SQLite addon does not load .*: install again .*$/);
    t.regex(stderr, cause);
  });
}
