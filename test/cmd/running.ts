import type { ResultPromise } from "execa";
import { eventually } from "../harness/eventually.ts";

/** A command that is still running, with what it has printed so far. */
export function running(child: ResultPromise) {
  const printed = { stdout: "", stderr: "" };
  for (const name of ["stdout", "stderr"] as const) {
    child[name]?.on("data", (chunk) => {
      printed[name] += chunk;
    });
  }
  return {
    printed,
    done: child.then((result) => result),
    ended: () => child.exitCode !== null,
    stop: () => child.kill(),
    says: (pattern: RegExp) =>
      eventually(() => {
        const all = printed.stdout + printed.stderr;
        if (pattern.test(all)) return true;
        throw new Error(`no ${pattern} in:\n${all}`);
      }),
  };
}

/** Resolves once the request is written and its answer is being watched for. */
export async function triggering(s, words: string) {
  const command = running(s.run(`trigger ${words} --wait`));
  await command.says(/triggered by .*\n(.*\n)*\S+\/\S+( \(.*\))?: /);
  return command;
}

export const lastLine = ({ stderr }) => stderr.split("\n").at(-1);

export function fails(t, { exitCode, stderr }, pattern: RegExp): void {
  t.regex(stderr, pattern);
  t.is(exitCode, 1);
}
