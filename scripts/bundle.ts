import type { BuildOptions } from "esbuild";

/** What every bundle shares. Names are kept, for stack traces. */
export const BUNDLE: BuildOptions = {
  bundle: true,
  format: "esm",
  platform: "node",
  target: "node20.19",
  // The packages' ES builds: unused code drops out, and `import()` of a CommonJS one would give only `default`.
  mainFields: ["module", "main"],
  alias: { yaml: "./node_modules/yaml/browser/index.js" },
  minifySyntax: true,
  minifyWhitespace: true,
  // Node prints the whole source line of an uncaught error.
  lineLimit: 200,
  // The notices file has the licences in full.
  legalComments: "none",
  logLevel: "warning",
};
