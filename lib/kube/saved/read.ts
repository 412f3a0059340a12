// Reads what `--local` is given: objects and logs, from files, folders and archives.

import { basename, extname } from "node:path";
import type { KubeObject } from "../../json/object.ts";
import { newlinesBefore } from "../manifests/parsed.ts";
import { cannotRead, EXTENSIONS, parseManifests } from "../manifests.ts";
import { decodeText, toUtf8 } from "../text.ts";
import { DistinctObjects } from "./distinct.ts";
import { type SavedFile, visitFiles } from "./files.ts";
import { impliedTypeOf, isPreferredVersion, logNameOf, mayBeCollectors } from "./layouts.ts";
import { MAX_KEPT_BYTES, MAX_LOG_BYTES, TooLarge } from "./limits.ts";
import { SavedLogs, takeDumpedLogs } from "./logs.ts";
import { lastBytes, type Sink, sniffing, wholeFile } from "./sinks.ts";
import { separateSharedUids } from "./uids.ts";

export type Saved = {
  objects: KubeObject[];
  logs: SavedLogs;
  /** The files in folders and archives that hold neither objects nor a container's log. */
  passedOver: string[];
  /** For those that seem to hold objects, and cannot be read. */
  errors: Error[];
};

/** How kubectl's JSON and YAML start. An audit log has a `kind` too, but on one line. */
const PRINTED_OBJECT = /^\uFEFF?(\{\r?\n\s*"(kind|apiVersion)":|apiVersion: )/;
/** Troubleshoot redacts line by line, and leaves this unquoted, which to YAML is an alias. */
const BARE_REDACTION = /^( *(?:- )?[\w./-]+: | *- )(\*{3}HIDDEN\*{3}.*)/gm;

export async function readSaved(paths: string[]): Promise<Saved> {
  const reading = new Reading();
  for (const path of new Set(paths)) await visitFiles(path, (file) => reading.sinkFor(file));
  const { logs, passedOver, errors } = reading;
  const objects = reading.objects.values();
  separateSharedUids(objects);
  return { objects, logs, passedOver, errors };
}

class Reading {
  readonly objects = new DistinctObjects();
  readonly logs = new SavedLogs();
  readonly passedOver: string[] = [];
  readonly errors: Error[] = [];
  #parsedBytes = 0;

  sinkFor({ name, isMember, size }: SavedFile): Sink {
    this.#keep(0);
    const objects = (): Sink => wholeFile(size, (bytes) => this.#read(name, toUtf8(bytes), isMember));
    if (!isMember || EXTENSIONS.includes(extname(name).toLowerCase())) return objects();
    const log = logNameOf(name);
    // A little more than is kept, so that the cut can fall between two lines.
    if (log) return lastBytes(MAX_LOG_BYTES + 1, (bytes) => this.logs.add(log, bytes));
    if (basename(name) === "logs.txt") {
      return wholeFile(size, (bytes) => {
        if (takeDumpedLogs(bytes, this.logs).length === 1) this.passedOver.push(name);
      });
    }
    return sniffing((head) => {
      if (PRINTED_OBJECT.test(head.toString())) return objects();
      this.passedOver.push(name);
      return undefined;
    });
  }

  #read(name: string, bytes: Buffer, isMember: boolean): void {
    const ranges = takeDumpedLogs(bytes, this.logs);
    this.#keep(ranges.reduce((sum, [start, end]) => sum + end - start, 0));
    try {
      const found = ranges.flatMap(([start, end]) =>
        parseManifests(quotingRedactions(decodeText(bytes.subarray(start, end))), name, {
          linesBefore: () => newlinesBefore(bytes, start),
          implied: impliedTypeOf(name),
        }),
      );
      const objects = isMember ? found.filter(isOfCluster) : found;
      for (const object of objects) this.objects.add(object, isPreferredVersion(name));
      const isEmptyList = found.length === 0 && bytes.includes("items");
      if (isMember && objects.length === 0 && !isEmptyList) this.passedOver.push(name);
    } catch (error) {
      if (!isMember) throw error;
      const isCollectors = mayBeCollectors(name) && /^\{\s*"metadata":/.test(bytes.toString("latin1", 0, 32));
      if (!isCollectors && bytes.includes("apiVersion") && bytes.includes("metadata"))
        this.errors.push(cannotRead(name, error));
      else this.passedOver.push(name);
    }
  }

  #keep(bytes: number): void {
    this.#parsedBytes += bytes;
    if (this.#parsedBytes + this.logs.bytes > MAX_KEPT_BYTES) throw new TooLarge("kept");
  }
}

function quotingRedactions(text: string): string {
  if (!text.includes("***HIDDEN***")) return text;
  return text.replace(BARE_REDACTION, (_line, key: string, value: string) => key + JSON.stringify(value));
}

/** A kustomization, a page of discovery and a support bundle's version.yaml have a kind too. */
function isOfCluster({ apiVersion, metadata, spec, status }: KubeObject): boolean {
  if (Object.keys(metadata).length > 0) return true;
  return !apiVersion.startsWith("troubleshoot.sh/") && (spec !== undefined || status !== undefined);
}
