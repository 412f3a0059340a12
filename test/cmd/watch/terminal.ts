import { fileURLToPath } from "node:url";
import xterm from "@xterm/headless";
import type { ExecutionContext } from "ava";
import { execa } from "execa";
import { eventually } from "../../harness/eventually.ts";
import { pluginCommand } from "../../harness/programs.ts";

const PRELOAD = new URL("pretend-terminal.mjs", import.meta.url).href;
const PRELOADING = {
  NODE_OPTIONS: `--import=${PRELOAD}`,
  BUN_OPTIONS: `--preload=${fileURLToPath(PRELOAD)}`,
};

/** Runs the built plugin on a terminal emulator of 80 by 24. */
export function inTerminal(t: ExecutionContext, args: string[], env: object) {
  const terminal = new xterm.Terminal({ cols: 80, rows: 24, convertEol: true, allowProposedApi: true });
  terminal.write("$ an earlier command\n");
  const child = execa(...pluginCommand(args), {
    env: { ...env, TERM: "xterm", TERMINAL_SIZE: "80x24", CI: "true", ...PRELOADING },
    // The only form that Node and Bun share.
    serialization: "json",
    ipc: true,
    // Ctrl-Z signals the whole process group. The kernel does not stop one that no shell could resume.
    detached: true,
    reject: false,
  });
  t.teardown(() => child.kill());
  const chunks: Buffer[] = [];
  child.stdout.on("data", (chunk) => chunks.push(chunk));
  for (const stream of [child.stdout, child.stderr]) stream.on("data", (chunk) => terminal.write(chunk));

  const text = (): string => {
    const { active } = terminal.buffer;
    const lines = Array.from({ length: terminal.rows }, (_, row) => active.getLine(active.baseY + row));
    return lines
      .map((line) => line.translateToString(true).trimEnd())
      .join("\n")
      .trimEnd();
  };
  return {
    text,
    written: () => Buffer.concat(chunks).toString(),
    type: (keys: string) => child.stdin.write(keys),
    kill: (signal: NodeJS.Signals) => child.kill(signal),
    resize(columns: number, rows: number) {
      terminal.resize(columns, rows);
      return child.sendMessage({ columns, rows });
    },
    shows: (pattern: RegExp) =>
      eventually(() => {
        if (pattern.test(text())) return text();
        throw new Error(`no ${pattern} on:\n${text()}`);
      }),
    /** The result, with the state that the terminal was left in. */
    async ended() {
      const { exitCode, stdout, ipcOutput } = await child;
      await new Promise((resolve) => terminal.write("", resolve));
      const modes = ipcOutput.map(({ raw }) => raw);
      return { exitCode, stdout, modes, raw: modes.at(-1), screen: text() };
    },
  };
}
