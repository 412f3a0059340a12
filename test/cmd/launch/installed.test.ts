import test from "ava";
import { execa } from "execa";
import { programs } from "../../harness/programs.ts";

/** Starts the npm package's plugin, and tells whether V8 was handed a code cache. */
async function getsCache(setUp: string): Promise<boolean> {
  const script = `${setUp};
    vm.Script = class { constructor(_source, { cachedData }) { console.log(Boolean(cachedData)); process.exit(); } };
    require(${JSON.stringify(programs.plugin)});`;
  return JSON.parse((await execa(process.execPath, ["--eval", script])).stdout);
}

test("only the Node that built the code cache is given it, since another may accept it and crash", async (t) => {
  t.true(await getsCache(""));
  t.false(await getsCache('Object.defineProperty(process, "version", { value: "v20.0.0" })'));
  t.false(await getsCache('process.execPath = "/bin/sh"'), "another build of the same version");
});
