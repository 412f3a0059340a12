// The platforms that get an executable, each with the Bun runtime that goes into it.

export const BUN_VERSION = "1.5.0";

export type Platform = {
  /** In Go's names, as krew has them. */
  os: string;
  arch: string;
  /** In Bun's names. Its makers publish the runtime on npm as `@oven/TARGET`. */
  target: string;
  /** From `npm view @oven/TARGET@VERSION dist.integrity`. */
  integrity: string;
};

export const PLATFORMS: Platform[] = [
  {
    os: "darwin",
    arch: "amd64",
    target: "bun-darwin-x64",
    integrity:
      "sha512-89GflEv5byPV6J6z+Zxu0l6HOxoNp69bY1gDezNp9Cxjb1Oy+ZHf8+9XrOfEdPxgAItKGsQBzaJTGtHdFYEJRg==",
  },
  {
    os: "darwin",
    arch: "arm64",
    target: "bun-darwin-aarch64",
    integrity:
      "sha512-4TxAYZCfVYcbjWLSCJQHnSHy6MO+XcVeyntguKYiUZfuYsQAVb3M0urLb4e6GkUosL6r3hfbZUwvjKTiG3uNNQ==",
  },
  {
    os: "linux",
    arch: "amd64",
    target: "bun-linux-x64",
    integrity:
      "sha512-D42dKQKqEJGGJ7ECSHkF8BV2M/nTP6ZJPr1p1ph3LHo79R4WPicLRDewd9O7yLRnExExNmr033YebWE8INHAPg==",
  },
  {
    os: "linux",
    arch: "arm64",
    target: "bun-linux-aarch64",
    integrity:
      "sha512-2wuCl4uzDRyEcce91YcO/znzgCJPHNQ4tWp8tA24hreFW0jVlOwochNZ4ikPQ7rLFuh13ZpnWj766m3JcrVYhQ==",
  },
  {
    os: "windows",
    arch: "amd64",
    target: "bun-windows-x64",
    integrity:
      "sha512-9iCXtcNoh0fpbjttB6ee1m2nAJ2RNQSWbL4gW9DYW5NQfn61Twx/y3E3Ht5vlyD5eN3DKd5DaNJjkhy/IZ3+Fg==",
  },
];

/** `name` is like `linux-amd64`. */
export function platformNamed(name: string): Platform {
  const platform = PLATFORMS.find((one) => nameOf(one) === name);
  if (platform) return platform;
  throw new Error(`there is no executable for ${name}, only for ${PLATFORMS.map(nameOf).join(", ")}`);
}

export function thisPlatform(): Platform {
  return platformNamed(
    `${process.platform.replace("win32", "windows")}-${process.arch.replace("x64", "amd64")}`,
  );
}

export function nameOf({ os, arch }: Platform): string {
  return `${os}-${arch}`;
}

export function programFile(name: string, { os }: Platform): string {
  return os === "windows" ? `${name}.exe` : name;
}
