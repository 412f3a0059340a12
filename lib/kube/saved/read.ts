// Reads what `--local` is given: objects and logs, from files, folders and archives.

import { basename, extname } from "node:path";
import type { KubeObject } from "../../json/object.ts";
import { parseManifests } from "../manifests.ts";
import { decodeText } from "../text.ts";
import { type SavedFile, type Sink, visitFiles } from "./files.ts";
import { MAX_FILE_BYTES, TooLarge } from "./limits.ts";
import { SavedLogs, takeDumpedLogs } from "./logs.ts";

export type Saved = {
  objects: KubeObject[];
  logs: SavedLogs;
  /** The files in folders and archives that hold neither objects nor logs. */
  passedOver: string[];
};

export async function readSaved(paths: string[]): Promise<Saved> {
  const saved: Saved = { objects: [], logs: new SavedLogs(), passedOver: [] };
  const visit = ({ name, isMember }: SavedFile): Sink | undefined => {
    if (isMember && basename(name) === "logs.txt") return whole((bytes) => takeDumpedLogs(bytes, saved.logs));
    if (isMember && ![".json", ".yaml", ".yml"].includes(extname(name))) {
      saved.passedOver.push(name);
      return undefined;
    }
    return whole((bytes) => {
      for (const object of parseManifests(decodeText(bytes), name)) saved.objects.push(object);
    });
  };
  for (const path of new Set(paths)) await visitFiles(path, visit);
  return saved;
}

function whole(use: (bytes: Buffer) => void): Sink {
  const chunks: Buffer[] = [];
  let size = 0;
  return {
    write(chunk) {
      size += chunk.length;
      if (size > MAX_FILE_BYTES) throw new TooLarge("file");
      chunks.push(chunk);
    },
    end: () => use(Buffer.concat(chunks.splice(0))),
  };
}
