// The only file that loads ink and React.
import { constants } from "node:os";
import { Box, type Key, render, Text, useInput } from "ink";
import type { ReactElement } from "react";
import type { Screen } from "./screen.ts";

export type Terminal = { redraw(): void; close(): Promise<void> };

type TerminalOptions = {
  lines(size: { columns: number; lines: number }): string[];
  screen: Pick<Screen, "press" | "type">;
  quit(): void;
};

const ENTER_ALTERNATE_SCREEN = "\u001b[?1049h";
const LEAVE_ALTERNATE_SCREEN = "\u001b[?1049l\u001b[?25h";
const HIDE_CURSOR = "\u001b[?25l";
const CLEAR = "\u001b[2J\u001b[H";
const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

const KEYS: Partial<Record<keyof Key, string>> = {
  upArrow: "up",
  downArrow: "down",
  leftArrow: "left",
  pageUp: "pageUp",
  pageDown: "pageDown",
  home: "home",
  end: "end",
  return: "enter",
  escape: "escape",
  backspace: "backspace",
  // Most terminals send this for the backspace key.
  delete: "backspace",
};
const CONTROL_KEYS: Record<string, string> = { u: "clear", p: "up", n: "down", b: "pageUp", f: "pageDown" };

/** Draws on the alternate screen, and gives the terminal back as it was however the process ends. */
export function openTerminal(options: TerminalOptions): Terminal {
  const { stdin, stdout } = process;
  // ink ends a frame with a newline, which would scroll a full screen.
  const view = (): ReactElement => (
    <View
      {...options}
      suspend={suspend}
      frame={options.lines({ columns: stdout.columns || 80, lines: Math.max((stdout.rows || 24) - 1, 1) })}
    />
  );
  const leave = (): void => void stdout.write(LEAVE_ALTERNATE_SCREEN);
  // In raw mode the terminal sends no signal for Ctrl-Z. The call to kill returns once the shell resumes the job.
  const suspend = (): void => {
    leave();
    stdin.setRawMode(false);
    process.kill(0, "SIGTSTP");
    stdin.setRawMode(true);
    stdout.write(ENTER_ALTERNATE_SCREEN + HIDE_CURSOR);
    repaint();
  };
  const onSignal = (signal: (typeof SIGNALS)[number]): void => {
    process.exitCode = 128 + constants.signals[signal];
    options.quit();
  };

  stdout.write(ENTER_ALTERNATE_SCREEN + CLEAR);
  const output = ofEndlessHeight(stdout);
  const ink = render(view(), { stdout: output, exitOnCtrlC: false, patchConsole: false });
  // A resize leaves the old frame rewrapped, where ink can no longer erase it.
  const repaint = (): void => {
    ink.rerender(<View {...options} suspend={suspend} frame={[]} />);
    stdout.write(CLEAR);
    ink.rerender(view());
  };
  stdout.on("resize", repaint);
  process.on("exit", leave);
  for (const signal of SIGNALS) process.on(signal, onSignal);
  ink.waitUntilExit().catch(() => options.quit());

  let open = true;
  let due: NodeJS.Immediate | undefined;
  return {
    // One frame for all the keys that came during the last, or a held key would go on moving after its release.
    redraw() {
      clearImmediate(due);
      due = setImmediate(() => open && ink.rerender(view()));
    },
    async close() {
      open = false;
      const exited = ink.waitUntilExit();
      ink.unmount();
      stdout.off("resize", repaint);
      try {
        await exited;
      } finally {
        process.off("exit", leave);
        for (const signal of SIGNALS) process.off(signal, onSignal);
        leave();
      }
    },
  };
}

type ViewProps = TerminalOptions & { frame: string[]; suspend(): void };

function View({ frame, screen, quit, suspend }: ViewProps): ReactElement {
  useInput((input, key) => {
    const name = Object.entries(KEYS).find(([flag]) => key[flag as keyof Key])?.[1];
    if (key.ctrl ? input === "c" : input.includes("\u0003")) quit();
    else if (key.ctrl && input === "z" && process.platform !== "win32") suspend();
    else if (name) screen.press(name);
    else if (key.ctrl) screen.press(CONTROL_KEYS[input] ?? "");
    else screen.type(input);
  });
  return (
    <Box flexDirection="column">
      {frame.map((line, index) => (
        <Text key={index}>{line || " "}</Text>
      ))}
    </Box>
  );
}

/** When a window shrinks below its last frame, ink clears the terminal, and the user's scrollback with it. */
function ofEndlessHeight(stdout: NodeJS.WriteStream): NodeJS.WriteStream {
  return new Proxy(stdout, {
    get(target, key) {
      const value = key === "rows" ? Number.MAX_SAFE_INTEGER : Reflect.get(target, key);
      return typeof value === "function" ? value.bind(target) : value;
    },
  });
}
