import test from "ava";
import { build } from "esbuild";
import * as v from "valibot";
import { Scheme } from "../../../lib/operator/index.ts";

const WIDGET = { apiVersion: "example.com/v1", kind: "Widget" };
const Widget = v.object({ spec: v.object({ size: v.optional(v.number(), 1) }) });
const widget = (spec) => ({ ...WIDGET, metadata: { namespace: "prod", name: "w" }, spec });

test("an unregistered kind is left as it is, and so is another version of a registered one", async (t) => {
  const object = { ...widget({ size: "any" }), apiVersion: "example.com/v2" };
  t.is(await new Scheme().decode(object), object);
  t.is(await new Scheme().register(WIDGET, Widget).decode(object), object);
});

test("a registered kind gets the validator's output, and keeps its identity", async (t) => {
  t.deepEqual(await new Scheme().register(WIDGET, Widget).decode(widget({ other: 2 })), widget({ size: 1 }));
});

test("any Standard Schema validator will do, an asynchronous one too", async (t) => {
  const validate = async ({ spec }) => ({ value: { spec: { double: spec.size * 2 } } });
  const scheme = new Scheme().register(WIDGET, { "~standard": { version: 1, vendor: "test", validate } });
  t.deepEqual(await scheme.decode(widget({ size: 2 })), widget({ double: 4 }));
});

test("a misfit is named with its path, and without its value", async (t) => {
  await t.throwsAsync(new Scheme().register(WIDGET, Widget).decode(widget({ size: "hunter2" })), {
    message: "Widget prod/w does not fit its registered type at spec.size",
  });
});

test("a second type for one kind is an error that names the kind; the same type again is not", (t) => {
  const scheme = new Scheme().register(WIDGET, Widget).register(WIDGET, Widget);
  t.throws(() => scheme.register(WIDGET, v.object({})), {
    message: /^Widget \(example.com\/v1\) already has/,
  });
});

test("the library imports neither SQLite nor ink", async (t) => {
  const { metafile } = await build({
    entryPoints: ["lib/operator/index.ts"],
    bundle: true,
    packages: "external",
    platform: "node",
    write: false,
    metafile: true,
  });
  const imports = Object.values(metafile.inputs).flatMap(({ imports }) => imports.map(({ path }) => path));
  t.true(imports.includes("node:http"));
  t.deepEqual(
    imports.filter((path) => /^(better-sqlite3|ink|react|cmd|sidecar)\b/.test(path)),
    [],
  );
});
