import { existsSync } from "node:fs";
import { rm } from "node:fs/promises";
import { build } from "esbuild";

const programs = {
  "kubectl-reconcile": "cmd/main.ts",
  "kubectl_complete-reconcile": "cmd/complete.ts",
  "reconcile-sidecar": "sidecar/main.ts",
};

await rm("dist", { recursive: true, force: true });
for (const [name, entry] of Object.entries(programs).filter(([, entry]) => existsSync(entry))) {
  await build({
    entryPoints: { [name]: entry },
    outdir: "dist",
    chunkNames: `${name}/[name]-[hash]`,
    bundle: true,
    splitting: true,
    format: "esm",
    platform: "node",
    target: "node20.19",
    external: ["better-sqlite3", "ink", "react"],
    // Bundled CommonJS packages call `require` for Node's own modules.
    banner: {
      js: 'import { createRequire as __createRequire } from "node:module"; const require = __createRequire(import.meta.url);',
    },
  });
}
