import test from "ava";
import { Command } from "commander";
import { normalizeArguments } from "../../../cmd/kubectl/arguments.ts";
import { withSelection } from "../../../cmd/kubectl/selection-flags.ts";
import { addStandardFlags } from "../../../cmd/kubectl/standard-flags.ts";

function read(line: string): object {
  const command = withSelection(new Command("show")).option("--track <type...>").option("--dry-run [mode]");
  const program = new Command().addCommand(command.action(() => {}).exitOverride());
  addStandardFlags(program);
  command.configureOutput({ writeErr: () => {} });
  program.parse(normalizeArguments(program, line.split(" ")), { from: "user" });
  return { ...command.optsWithGlobals(), ...(command.args.length > 0 && { args: command.args }) };
}

for (const [line, expected] of Object.entries({
  "-n show show a": { namespace: "show", args: ["a"] },
  "show -n=a=b": { namespace: "a=b" },
  "show -ARna": { allNamespaces: true, recursive: true, namespace: "a" },
  "show -Al a=b": { allNamespaces: true, selector: "a=b" },
  "show -A --all-namespaces=false -R=TRUE": { recursive: true },
  "show -l -n": { selector: "-n" },
  "show --namespace=": { namespace: "" },
  "show -f - -f=a,b": { filename: ["-", "a", "b"] },
  "show --as-group a --as-group=b,c": { asGroup: ["a", "b,c"] },
  "show --track a b": { track: ["a", "b"] },
  "show --dry-run=server": { dryRun: "server" },
  "show -- -A": { args: ["-A"] },
})) {
  test(`"${line}" is read as kubectl would read it`, (t) => {
    t.deepEqual(read(line), expected);
  });
}

test("a switch with a value that is no boolean is refused", (t) => {
  t.throws(() => read("show --recursive=maybe"), { message: /--recursive=maybe/ });
});
