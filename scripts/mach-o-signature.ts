// Bun rewrites its runtime to put the plugin inside, and some of its releases then left a signature that macOS kills.
// This checks what any system can: that the signature covers the whole file, and that each page has its hash.
// The layouts are those of Apple's mach-o/loader.h and kern/cs_blobs.h.
import { createHash } from "node:crypto";

const HEADER_SIZE = 32;
const LC_SEGMENT_64 = 0x19;
const LC_CODE_SIGNATURE = 0x1d;
const EMBEDDED_SIGNATURE = 0xfade0cc0;
const CODE_DIRECTORY = 0xfade0c02;
const HASH_TYPES: Record<number, string> = { 1: "sha1", 2: "sha256" };

/** What is wrong with a 64-bit executable's signature, as a clause, if anything is. */
export function signatureFault(file: Buffer): string | undefined {
  const command = loadCommands(file).find((at) => file.readUInt32LE(at) === LC_CODE_SIGNATURE);
  if (command === undefined) return "it is not signed";
  const [start, size] = [file.readUInt32LE(command + 8), file.readUInt32LE(command + 12)];
  if (start + size !== file.length) return "its signature does not end where the file does";
  const signature = file.subarray(start);
  if (signature.readUInt32BE(0) !== EMBEDDED_SIGNATURE) return "there is no signature where its header says";
  const directories = Array.from({ length: signature.readUInt32BE(8) }, (_, index) =>
    signature.subarray(signature.readUInt32BE(16 + 8 * index)),
  ).filter((blob) => blob.readUInt32BE(0) === CODE_DIRECTORY);
  if (directories.length === 0) return "its signature has no code directory";
  return directories.map((directory) => pageFault(directory, file.subarray(0, start))).find(Boolean);
}

/** The executable with no signature, as `codesign --remove-signature` leaves it. */
export function withoutSignature(file: Buffer): Buffer {
  const commands = loadCommands(file);
  const command = commands.at(-1) ?? 0;
  if (file.readUInt32LE(command) !== LC_CODE_SIGNATURE)
    throw new Error("the executable's last load command is not its signature");
  const commandSize = file.readUInt32LE(command + 4);
  const unsigned = Buffer.from(file.subarray(0, file.readUInt32LE(command + 8)));
  unsigned.fill(0, command, command + commandSize);
  unsigned.writeUInt32LE(commands.length - 1, 16);
  unsigned.writeUInt32LE(file.readUInt32LE(20) - commandSize, 20);
  // The signature was the end of the last segment, __LINKEDIT, which must end where the file does.
  const segment = commands.findLast((at) => file.readUInt32LE(at) === LC_SEGMENT_64) ?? 0;
  unsigned.writeBigUInt64LE(BigInt(unsigned.length) - file.readBigUInt64LE(segment + 40), segment + 48);
  return unsigned;
}

function loadCommands(file: Buffer): number[] {
  const offsets: number[] = [];
  for (let at = HEADER_SIZE; offsets.length < file.readUInt32LE(16); at += file.readUInt32LE(at + 4))
    offsets.push(at);
  return offsets;
}

function pageFault(directory: Buffer, code: Buffer): string | undefined {
  const hashesAt = directory.readUInt32BE(16);
  const pages = directory.readUInt32BE(28);
  const signedBytes = directory.readUInt32BE(32);
  const hashSize = directory.readUInt8(36);
  const algorithm = HASH_TYPES[directory.readUInt8(37)];
  const pageSize = 2 ** directory.readUInt8(39);
  if (!algorithm) return "its signature uses an unknown hash";
  if (signedBytes !== code.length || pages !== Math.ceil(code.length / pageSize))
    return `its signature covers ${signedBytes} of ${code.length} bytes, in ${pages} pages`;
  for (let page = 0; page < pages; page++) {
    const hash = createHash(algorithm).update(code.subarray(page * pageSize, (page + 1) * pageSize));
    const at = hashesAt + page * hashSize;
    if (!hash.digest().equals(directory.subarray(at, at + hashSize)))
      return `page ${page} of ${pages} does not have its signed hash`;
  }
  return undefined;
}
