import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import test from "ava";
import { kubeFolder, programCandidates } from "../../../lib/kube/config/paths.ts";

const WINDOWS = { PATH: 'C:\\a;.;"C:\\b c"', PATHEXT: ".EXE;.CMD" };

for (const [command, platform, env, expected] of [
  ["login", "linux", { PATH: "/a::.:bin:/b" }, ["/a/login", "/b/login"]],
  ["/x/../login", "linux", { PATH: "/a" }, ["/login"]],
  ["az", "win32", WINDOWS, ["C:\\a\\az.exe", "C:\\a\\az.cmd", "C:\\b c\\az.exe", "C:\\b c\\az.cmd"]],
  ["D:/sdk/az.cmd", "win32", WINDOWS, ["D:\\sdk\\az.cmd", "D:\\sdk\\az.cmd.exe", "D:\\sdk\\az.cmd.cmd"]],
] as const) {
  test(`on ${platform}, ${command} is looked for where Go looks, and never in the current folder`, (t) => {
    t.deepEqual(programCandidates(command, env, platform), [...expected]);
  });
}

test("on Windows the home folder is the first with a kubeconfig, else the first that exists", (t) => {
  const root = mkdtempSync(join(tmpdir(), "homes-"));
  t.teardown(() => rmSync(root, { recursive: true }));
  const env = { HOME: join(root, "absent"), HOMEDRIVE: root, HOMEPATH: "/drive", USERPROFILE: root };
  mkdirSync(join(root, "drive/.kube"), { recursive: true });
  t.is(kubeFolder(env, "win32"), join(root, ".kube"));
  writeFileSync(join(root, "drive/.kube/config"), "");
  t.is(kubeFolder(env, "win32"), join(root, "drive/.kube"));
});
