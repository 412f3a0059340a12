import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import { appendFile, mkdir, mkdtemp, readFile, rename, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";

const TIERS = ["standard", "archive"];
const ACCOUNTS = ["alice", "ann", "bob"];
const ROLES = ["reader", "writer"];

/** The cloud will never accept this request, however often it is sent. */
export class InvalidRequest extends Error {}

/** Stands in for a cloud API: a bucket is a folder. Every call is a line in `.calls`. */
export class Cloud {
  readonly #root: string;

  constructor(root: string) {
    this.#root = root;
  }

  /** `undefined` when there is no such bucket. */
  async ownerOf(name: string): Promise<string | undefined> {
    return readFile(join(await this.#call("look", name), "owner"), "utf8").catch((error) => {
      if (error.code !== "ENOENT") throw error;
      return undefined;
    });
  }

  async create(name: string, owner: string): Promise<void> {
    const folder = await this.#call("create", name);
    // Renamed into place, so that a crash leaves no bucket without an owner.
    const draft = await mkdtemp(join(this.#root, ".draft-"));
    await writeFile(join(draft, "owner"), owner);
    await rename(draft, folder);
  }

  async setStorage(name: string, tier = "standard", retentionDays: number | bigint = 0): Promise<void> {
    const folder = await this.#call("storage", name);
    if (!TIERS.includes(tier))
      throw new InvalidRequest(`the cloud has no tier "${tier}": use standard or archive`);
    await writeFile(join(folder, "storage"), `${tier} ${retentionDays}\n`);
  }

  async setAccess(name: string, users: { name: string; role?: string }[] = []): Promise<void> {
    const folder = await this.#call("access", name);
    const lines = users.map(({ name, role = "reader" }) => {
      if (!ROLES.includes(role))
        throw new InvalidRequest(`the cloud has no role "${role}": use reader or writer`);
      if (!ACCOUNTS.includes(name)) throw new Error(`the cloud has no account "${name}" yet`);
      return `${name} ${role}\n`;
    });
    await writeFile(join(folder, "access"), lines.join(""));
  }

  /** Stands for slow work that overwrites data, and so must not be repeated without a reason. */
  async seed(name: string, objects = 0): Promise<void> {
    await writeFile(
      join(await this.#call("seed", name), "objects"),
      `${objects}
`,
    );
  }

  async isSeeded(name: string): Promise<boolean> {
    return existsSync(join(await this.#call("look", name), "objects"));
  }

  async setPassword(name: string, password: string): Promise<void> {
    const digest = createHash("sha256").update(password).digest("hex");
    await writeFile(
      join(await this.#call("password", name), "password"),
      `${digest}
`,
    );
  }

  async remove(name: string): Promise<void> {
    await rm(await this.#call("remove", name), { recursive: true, force: true });
  }

  async #call(verb: string, name: string): Promise<string> {
    if (!/^[a-z0-9][a-z0-9-]*$/.test(name)) throw new Error(`${JSON.stringify(name)} is not a bucket name`);
    await mkdir(this.#root, { recursive: true });
    await appendFile(join(this.#root, ".calls"), `${verb} ${name}\n`);
    return join(this.#root, name);
  }
}
