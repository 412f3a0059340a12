// How much `--local` reads. docs/reference/saved-objects.md states these.

const MIB = 2 ** 20;

/** Objects take a few times their text's size in memory, and Node's heap is 2 GiB on a small laptop. */
export const MAX_FILE_BYTES = 256 * MIB;
/** The files that are parsed, and what is kept of logs. */
export const MAX_KEPT_BYTES = 512 * MIB;
/** Most of a must-gather is logs, which are only passed through. */
export const MAX_UNPACKED_BYTES = 4096 * MIB;
export const MAX_FILES = 500_000;
/** The end of each container's log. */
export const MAX_LOG_BYTES = 64 * 1024;

const PAST = {
  file: `it has over ${MAX_FILE_BYTES / MIB} MiB, the limit for one file`,
  kept: `the objects and logs come to over ${MAX_KEPT_BYTES / MIB} MiB, which is the limit`,
  unpacked: `it unpacks to over ${MAX_UNPACKED_BYTES / MIB / 1024} GiB, the limit for an archive`,
  files: `it has over ${MAX_FILES.toLocaleString("en")} files, which is the limit`,
};

export class TooLarge extends Error {
  constructor(limit: keyof typeof PAST) {
    super(`${PAST[limit]}; give -f a part, such as one namespace`);
  }
}
