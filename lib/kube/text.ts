import { getBOMEncoding } from "@exodus/bytes/encoding-lite.js";

/** UTF-8, or UTF-16 with a BOM, which is what `>` writes in Windows PowerShell. It throws on anything else. */
export function decodeText(bytes: Uint8Array): string {
  return new TextDecoder(getBOMEncoding(bytes) ?? "utf-8", { fatal: true }).decode(bytes);
}

/** For a file that is cut up before it is decoded. */
export function toUtf8(bytes: Buffer): Buffer {
  return getBOMEncoding(bytes)?.startsWith("utf-16") ? Buffer.from(decodeText(bytes)) : bytes;
}

/** With LF line ends, and without the BOMs that files joined by `cat` keep. */
export function plainLines(text: string): string {
  return text.replace(/\r\n?/g, "\n").replace(/^\uFEFF/gm, "");
}
