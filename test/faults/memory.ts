import { readFileSync } from "node:fs";

/** The process's peak resident memory, in MiB. */
export const peakOf = (pid) =>
  Number(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, "utf8"))[1]) / 1024;

/** The CPU time that it has used, in seconds. Unlike the time of a call, it does not depend on the machine's load. */
export function cpuOf(pid) {
  const fields = readFileSync(`/proc/${pid}/stat`, "utf8").split(") ")[1].split(" ");
  return (Number(fields[11]) + Number(fields[12])) / 100;
}
