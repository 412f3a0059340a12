import type { BuildOptions, Plugin } from "esbuild";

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

/** Each `import()` becomes a file of its own, which only a run that needs it reads. */
export const SPLIT_BUNDLE: BuildOptions = {
  ...BUNDLE,
  splitting: true,
  // Bundled CommonJS packages call `require` for Node's own modules.
  banner: {
    js: 'import { createRequire as __createRequire } from "node:module"; const require = __createRequire(import.meta.url);',
  },
};

/** With DEV=true, which a user may have set for anything, ink would look for React's developer tools. */
export const inkWithoutDevMode: Plugin = {
  name: "ink-without-dev-mode",
  setup(build) {
    build.onLoad({ filter: /[\\/]ink[\\/]build[\\/]devtools\.js$/ }, () => ({ contents: "" }));
    build.onLoad({ filter: /[\\/]ink[\\/]build[\\/]utils\.js$/ }, () => ({
      contents: "export const isDev = () => false;",
    }));
  },
};
