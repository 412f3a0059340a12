import type { Command, Option } from "commander";

/**
 * Rewrites the spellings that kubectl takes and commander does not: `-n=prod`, `-An prod`, `--flag=false`.
 * Each value is joined to its option, so that none is mistaken for an option by the other command level.
 */
export function normalizeArguments(program: Command, args: string[]): string[] {
  const rest = [...args];
  let result: string[] = [];
  let command: Command | undefined;
  for (let word = rest.shift(); word !== undefined; word = rest.shift()) {
    if (word === "--") return [...result, word, ...rest];
    const [name, attached] = splitOption(word);
    const option = findOption([program, command], name);
    if (!option) {
      command ??= program.commands.find((candidate) => candidate.name() === word);
      result.push(word);
      continue;
    }
    const flag = option.long ?? name;
    if (option.required || option.optional) {
      const value = attached?.replace(/^=/, "") ?? (option.required ? rest.shift() : undefined);
      // Commander gives a variadic option the following words only when its value stands apart.
      const apart = option.variadic || !option.long;
      result.push(...(value === undefined ? [flag] : apart ? [flag, value] : [`${flag}=${value}`]));
    } else if (attached === undefined || /^=(1|t|true)$/i.test(attached)) {
      result.push(flag);
    } else if (/^=(0|f|false)$/i.test(attached)) {
      result = result.filter((earlier) => earlier !== flag);
    } else if (attached.startsWith("=")) {
      result.push(word);
    } else {
      result.push(flag);
      rest.unshift(`-${attached}`);
    }
  }
  return result;
}

/** An option's name, and whatever follows it in the same word, `=` included. */
export function splitOption(word: string): [name: string, attached: string | undefined] {
  const [, name = "", attached] = /^(--[^=]+|-[^-])(.+)?$/s.exec(word) ?? [];
  return [name, attached];
}

export function findOption(commands: (Command | undefined)[], name: string): Option | undefined {
  return commands
    .flatMap((command) => command?.options ?? [])
    .find(({ short, long }) => name === short || name === long);
}
