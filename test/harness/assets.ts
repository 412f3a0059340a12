import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import { mkdir, mkdtemp, rename, rm } from "node:fs/promises";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { execa } from "execa";

const REQUIRED = ["etcd", "kube-apiserver", "kubectl"];
const CONDA_PACKAGES = ["kubernetes-server=1.34", "kubernetes-client=1.34", "etcd"];
const ENVTEST_RELEASE = "envtest-v1.34.1";
// From envtest-releases.yaml in kubernetes-sigs/controller-tools.
const ENVTEST_SHA512: Record<string, string> = {
  "darwin-amd64":
    "d9e0464dc1708c36ab41147b5e364c8b8e201eafc14c299dcbe58ebeaa82c651b8e834647167a951ded8c6d08c616aadbae1673a54743f9c8fa15a278c78c0c0",
  "darwin-arm64":
    "43d7c10b74100d20044df7c73be03e26f8243a9cb7c1d3035e581ee7bb0c7ffcaf759b9e182186b5bb2f47d1608835414ca443181a02d9ecb6c9cf04b43e3809",
  "linux-amd64":
    "c5e7c237ae18a8c65d0df1214b864ecd19aa9ff4f1383dbd477c202546d778c0f74efe15750ec38f57d8de26ba17cd62f404446cdd3c975399a5d4589de35cdd",
  "linux-arm64":
    "bf13d2456183e66d084e28e1c9eed6a408fb77a06d8d1fd0461a7d9bc0c90b63d29ea67870b28f80d1f992acb026007d6f43987753c859c81d6a78bc1ca2c903",
};

/** A folder that holds etcd, kube-apiserver and kubectl. It installs them into a cache on first use. */
export async function kubeAssets(): Promise<string> {
  const given = process.env.KUBEBUILDER_ASSETS;
  if (given) return checked(resolve(given), "KUBEBUILDER_ASSETS");
  const cache = join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "kubectl-reconcile");
  const home = join(cache, "kubernetes-1.34");
  if (existsSync(home)) return checked(join(home, "bin"), "the cache, which you may delete,");
  await mkdir(cache, { recursive: true });
  // Each caller installs into a folder of its own, and the first to finish renames it into place.
  const scratch = await mkdtemp(join(cache, "installing-"));
  try {
    await rename(await install(scratch), home);
  } catch (error) {
    if (!existsSync(home)) throw error;
  } finally {
    await rm(scratch, { recursive: true, force: true });
  }
  return join(home, "bin");
}

function checked(folder: string, source: string): string {
  const missing = REQUIRED.filter((name) => !existsSync(join(folder, name)));
  if (missing.length > 0) throw new Error(`${source} at ${folder} lacks ${missing.join(", ")}`);
  return folder;
}

async function install(scratch: string): Promise<string> {
  console.error("Installing etcd, kube-apiserver and kubectl, once.");
  const installers: Record<string, (prefix: string) => Promise<unknown>> = {
    micromamba: (prefix) => installWithConda("micromamba", prefix),
    conda: (prefix) => installWithConda("conda", prefix),
    envtest: installEnvtest,
  };
  const failures = [];
  for (const [name, installer] of Object.entries(installers)) {
    try {
      await installer(join(scratch, name));
      checked(join(scratch, name, "bin"), name);
      return join(scratch, name);
    } catch (error) {
      failures.push(`${name}: ${(error as Error).message}`);
    }
  }
  throw new Error(
    `Cannot install a control plane. Set KUBEBUILDER_ASSETS to a folder with ${REQUIRED.join(", ")}.\n${failures.join("\n")}`,
  );
}

// The programs are static, so the environment survives being renamed.
function installWithConda(program: string, prefix: string): Promise<unknown> {
  const channel = ["--override-channels", "--channel", "conda-forge"];
  return execa(program, ["create", "--yes", "--quiet", "--prefix", prefix, ...channel, ...CONDA_PACKAGES]);
}

async function installEnvtest(prefix: string): Promise<void> {
  const platform = `${process.platform}-${process.arch === "x64" ? "amd64" : process.arch}`;
  const sha512 = ENVTEST_SHA512[platform];
  if (!sha512) throw new Error(`no archive is pinned for ${platform}`);
  const releases = "https://github.com/kubernetes-sigs/controller-tools/releases/download";
  await unpackArchive(
    `${releases}/${ENVTEST_RELEASE}/${ENVTEST_RELEASE}-${platform}.tar.gz`,
    sha512,
    join(prefix, "bin"),
  );
}

/** Unpacks the files under `controller-tools/envtest/`, but only from an archive with the right checksum. */
export async function unpackArchive(url: string, sha512: string, folder: string): Promise<void> {
  const response = await fetch(url);
  if (!response.ok) throw new Error(`${url} answered ${response.status}`);
  const archive = Buffer.from(await response.arrayBuffer());
  if (createHash("sha512").update(archive).digest("hex") !== sha512) {
    throw new Error(`${url} does not have the pinned checksum`);
  }
  await mkdir(folder, { recursive: true });
  await execa("tar", ["-xzf", "-", "-C", folder, "--strip-components=2"], { input: archive });
}
