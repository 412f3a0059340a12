// What krew demands of a manifest: its internal/index/validation, and the index's validate-krew-manifest.
import * as v from "valibot";

const text = v.pipe(v.string(), v.nonEmpty());

export const krewManifest = v.strictObject({
  apiVersion: v.literal("krew.googlecontainertools.github.com/v1alpha2"),
  kind: v.literal("Plugin"),
  // It has to match the file's name in an index, and gives the command its name.
  metadata: v.strictObject({ name: v.literal("reconcile") }),
  spec: v.strictObject({
    version: v.pipe(v.string(), v.regex(/^v(0|[1-9]\d*)\.(0|[1-9]\d*)\.(0|[1-9]\d*)(-[\w.-]+)?$/)),
    shortDescription: v.pipe(text, v.regex(/^[^\r\n]+$/)),
    description: v.optional(text),
    homepage: v.optional(text),
    caveats: v.optional(text),
    platforms: v.pipe(
      v.array(
        v.strictObject({
          selector: v.strictObject({
            matchLabels: v.strictObject({
              os: v.picklist(["linux", "darwin", "windows"]),
              arch: v.picklist(["amd64", "arm64"]),
            }),
          }),
          uri: text,
          sha256: v.pipe(v.string(), v.regex(/^[a-f0-9]{64}$/)),
          bin: text,
        }),
      ),
      v.nonEmpty(),
      v.check(
        (all) =>
          new Set(all.map(({ selector }) => Object.values(selector.matchLabels).join())).size === all.length,
        "two selectors overlap",
      ),
    ),
  }),
});
