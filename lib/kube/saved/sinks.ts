// Ways to take a file's bytes as they come.

import { MAX_FILE_BYTES, TooLarge } from "./limits.ts";

export type Sink = {
  /** It needs only this many of the last bytes. */
  tail?: number;
  /** False when it needs no more. */
  write(chunk: Buffer): boolean;
  end(): void;
};

const HEAD_BYTES = 64;

export function wholeFile(expected: number | undefined, use: (bytes: Buffer) => void): Sink {
  if ((expected ?? 0) > MAX_FILE_BYTES) throw new TooLarge("file");
  let bytes = Buffer.allocUnsafe(expected ?? 0);
  let size = 0;
  return {
    write(chunk) {
      const needed = size + chunk.length;
      if (needed > MAX_FILE_BYTES) throw new TooLarge("file");
      if (needed > bytes.length) bytes = Buffer.concat([bytes], Math.min(2 * needed, MAX_FILE_BYTES));
      size += chunk.copy(bytes, size);
      return true;
    },
    end: () => use(bytes.subarray(0, size)),
  };
}

export function lastBytes(tail: number, use: (bytes: Buffer) => void): Sink {
  let bytes: Buffer = Buffer.alloc(0);
  return {
    tail,
    write(chunk) {
      bytes = (chunk.length < tail ? Buffer.concat([bytes, chunk]) : chunk).subarray(-tail);
      return true;
    },
    end: () => use(bytes),
  };
}

/** Lets the file's first bytes decide which sink gets it, if any. */
export function sniffing(choose: (head: Buffer) => Sink | undefined): Sink {
  let head: Buffer | undefined = Buffer.alloc(0);
  let chosen: Sink | undefined;
  const decide = (bytes: Buffer): boolean => {
    head = undefined;
    chosen = choose(bytes.subarray(0, HEAD_BYTES));
    return chosen?.write(bytes) ?? false;
  };
  return {
    write(chunk) {
      if (!head) return chosen?.write(chunk) ?? false;
      head = Buffer.concat([head, chunk]);
      return head.length < HEAD_BYTES || decide(head);
    },
    end() {
      if (head) decide(head);
      chosen?.end();
    },
  };
}
