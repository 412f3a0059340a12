import { joinApiVersion } from "../../json/object.ts";
import type { KubeClient } from "../client.ts";
import type { ResourceType } from "../resource.ts";
import { type Catalog, type CatalogEntry, fetchCatalog, toType } from "./catalog.ts";
import { catalogFile, readCatalog, writeCatalog } from "./catalog-cache.ts";
import { matchType, preferredVersions, typeError, unknownType } from "./type-names.ts";

/** Finds resource types by name. What it has cached is fetched again before any name is called unknown. */
export class Discovery {
  readonly #client: KubeClient;
  readonly #file?: string;
  #catalog?: Catalog;
  #fetching?: Promise<Catalog>;

  /** `cacheDir` is kubectl's `--cache-dir`. Without it nothing is kept on disk. */
  constructor(client: KubeClient, { cacheDir }: { cacheDir?: string } = {}) {
    this.#client = client;
    this.#file = cacheDir ? catalogFile(cacheDir, client.server) : undefined;
    this.#catalog = this.#file ? readCatalog(this.#file, client.server) : undefined;
  }

  /** One type, or all the members of a category. */
  async resolve(text: string): Promise<ResourceType[]> {
    const match = await this.#find(
      (catalog) => matchType(catalog, text),
      (catalog) => unknownType(catalog, text),
    );
    return match.entries.map(toType);
  }

  async forKind(apiVersion: string, kind: string): Promise<ResourceType> {
    const entry = await this.#find(
      ({ entries }) => entries.find((entry) => entry.kind === kind && joinApiVersion(entry) === apiVersion),
      ({ broken }) =>
        typeError(
          `the server has no kind "${kind}" in ${apiVersion}`,
          "check the apiVersion, and that its CRD is installed",
          broken,
        ),
    );
    return toType(entry);
  }

  /** Every type, at its preferred version. */
  async all(): Promise<CatalogEntry[]> {
    return preferredVersions((this.#catalog ?? (await this.refresh())).entries);
  }

  refresh(): Promise<Catalog> {
    this.#fetching ??= this.#fetch().finally(() => {
      this.#fetching = undefined;
    });
    return this.#fetching;
  }

  async #fetch(): Promise<Catalog> {
    this.#catalog = await fetchCatalog(this.#client);
    if (this.#file) writeCatalog(this.#file, this.#client.server, this.#catalog);
    return this.#catalog;
  }

  async #find<T>(pick: (catalog: Catalog) => T | undefined, miss: (catalog: Catalog) => Error): Promise<T> {
    const cached = this.#catalog && pick(this.#catalog);
    if (cached) return cached;
    const catalog = await this.refresh();
    const found = pick(catalog);
    if (found) return found;
    throw miss(catalog);
  }
}
