// The files in what someone was handed: a file, a folder, standard input or an archive. Nothing is extracted to disk.

import { closeSync, createReadStream, openSync, readdirSync, readSync, statSync } from "node:fs";
import { join } from "node:path";
import { pipeline } from "node:stream";
import { createGunzip } from "node:zlib";
import { cannotRead } from "../manifests.ts";
import { MAX_FILES, MAX_UNPACKED_BYTES, TooLarge } from "./limits.ts";
import type { Sink } from "./sinks.ts";

export type SavedFile = {
  name: string;
  /** It is in a folder or an archive, where not every file holds objects. */
  isMember: boolean;
  /** Unknown for a pipe or a compressed file. */
  size?: number;
};

type Visitor = (file: SavedFile) => Sink;

const GZIP_MAGIC = Buffer.from([0x1f, 0x8b]);
const OTHER_ARCHIVES = { zip: "504b0304", xz: "fd377a58", bz2: "425a68", zst: "28b52ffd" };
const TAR_MAGIC = { at: 257, text: "ustar" };
const TAR_BLOCK = 512;
const CHUNK_BYTES = 2 ** 20;

export async function visitFiles(path: string, visit: Visitor): Promise<void> {
  let count = 0;
  const counting: Visitor = (file) => {
    if (++count > MAX_FILES) throw new TooLarge("files");
    return visit(file);
  };
  const name = path === "-" ? "standard input" : path;
  try {
    if (path === "-") return await unpack({ name, isMember: false }, process.stdin, counting);
    const stats = statSync(path);
    if (stats.isDirectory()) return walk(path, counting);
    const file = { name, isMember: false, size: stats.isFile() ? stats.size : undefined };
    await unpack(file, createReadStream(path, { highWaterMark: CHUNK_BYTES }), counting);
  } catch (cause) {
    throw cannotRead(name, cause);
  }
}

/** A link to a folder is not followed, as it may lead in a circle. */
function walk(folder: string, visit: Visitor): void {
  for (const entry of readdirSync(folder, { withFileTypes: true }).sort((a, b) =>
    a.name < b.name ? -1 : 1,
  )) {
    const name = join(folder, entry.name);
    try {
      if (entry.isDirectory()) walk(name, visit);
      else {
        const stats = statSync(name, { throwIfNoEntry: false });
        if (!stats?.isFile()) continue;
        pour(name, stats.size, visit({ name, isMember: true, size: stats.size }));
      }
    } catch (cause) {
      throw cannotRead(name, cause);
    }
  }
}

function pour(path: string, size: number, sink: Sink): void {
  const descriptor = openSync(path, "r");
  try {
    for (let at = Math.max(0, size - (sink.tail ?? size)); at < size; ) {
      const chunk = Buffer.allocUnsafe(Math.min(CHUNK_BYTES, size - at));
      const length = readSync(descriptor, chunk, 0, chunk.length, at);
      if (length === 0 || !sink.write(chunk.subarray(0, length))) break;
      at += length;
    }
  } finally {
    closeSync(descriptor);
  }
  sink.end();
}

async function unpack(file: SavedFile, stream: AsyncIterable<Buffer>, visit: Visitor): Promise<void> {
  let [head, bytes] = await peek(stream);
  const [other] =
    Object.entries(OTHER_ARCHIVES).find(([, magic]) => head.toString("hex").startsWith(magic)) ?? [];
  if (other) throw new Error(`it is a .${other} archive; unpack it, and give -f the folder`);
  const isCompressed = head.subarray(0, GZIP_MAGIC.length).equals(GZIP_MAGIC);
  // An error in the pipeline reaches whoever reads its end.
  if (isCompressed)
    [head, bytes] = await peek(pipeline(bytes, createGunzip({ chunkSize: CHUNK_BYTES }), () => {}));
  const sink = head.toString("latin1", TAR_MAGIC.at).startsWith(TAR_MAGIC.text)
    ? await archiveSink(file.name, visit)
    : visit(isCompressed ? { ...file, size: undefined } : file);
  for await (const chunk of bytes) sink.write(chunk);
  sink.end();
}

/** The first block, and all of the stream again. */
async function peek(stream: AsyncIterable<Buffer>): Promise<[Buffer, AsyncIterable<Buffer>]> {
  const rest = stream[Symbol.asyncIterator]();
  let head: Buffer = Buffer.alloc(0);
  while (head.length < TAR_BLOCK) {
    const next = await rest.next();
    if (next.done) break;
    head = Buffer.concat([head, next.value]);
  }
  async function* all(): AsyncGenerator<Buffer> {
    yield head;
    yield* { [Symbol.asyncIterator]: () => rest };
  }
  return [head.subarray(0, TAR_BLOCK), all()];
}

/** The parser works within each `write`, so what a visitor or a sink throws comes out there. */
async function archiveSink(archive: string, visit: Visitor): Promise<Sink> {
  const { Parser } = await import("tar/parse");
  let unpacked = 0;
  const parser = new Parser({
    onwarn(_code, message) {
      throw new Error(`the archive is damaged or cut short (${message})`);
    },
    onReadEntry(entry) {
      // The header gives the size, so a bomb is refused before it is unpacked.
      if (unpacked + entry.size > MAX_UNPACKED_BYTES) throw new TooLarge("unpacked");
      const file = { name: join(archive, join("/", entry.path)), isMember: true, size: entry.size };
      const sink = entry.type === "File" ? visit(file) : undefined;
      if (sink) entry.on("end", () => sink.end()).on("data", (chunk) => sink.write(chunk));
      entry.resume();
    },
  });
  let hasEnded = false;
  parser.on("eof", () => {
    hasEnded = true;
  });
  return {
    write(chunk) {
      // The parser would keep whatever follows the archive's end.
      if (!hasEnded) parser.write(chunk);
      unpacked += chunk.length;
      if (unpacked > MAX_UNPACKED_BYTES) throw new TooLarge("unpacked");
      return true;
    },
    end: () => parser.end(),
  };
}
