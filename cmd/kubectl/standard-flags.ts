import type { Command } from "commander";

/** On the program, so that each is accepted before or after the command. They fill a `ConnectionFlags`. */
export function addStandardFlags(program: Command): void {
  program
    .option("-n, --namespace <name>", "the namespace (default: the context's)")
    .option("--kubeconfig <file>", "the kubeconfig to use, instead of KUBECONFIG")
    .option("--kuberc <file>", "the kuberc that says which credential plugins may run")
    .option("--context <name>", "the kubeconfig context to use")
    .option("--cluster <name>", "the kubeconfig cluster to use")
    .option("--user <name>", "the kubeconfig user to use")
    .option("-s, --server <url>", "the address of the API server")
    .option("--token <token>", "a bearer token")
    .option("--as <user>", "a user to impersonate")
    .option("--as-group <group>", "a group to impersonate (repeatable)", collect)
    .option("--as-uid <uid>", "a uid to impersonate")
    .option("--certificate-authority <file>", "the authority that signed the server's certificate")
    .option("--client-certificate <file>", "a client certificate")
    .option("--client-key <file>", "the client certificate's key")
    .option("--insecure-skip-tls-verify", "do not check the server's certificate")
    .option("--tls-server-name <name>", "the name to expect in the server's certificate")
    .option("--disable-compression", "do not ask for compressed answers")
    .option("--request-timeout <duration>", "limit for one request (default: 60s; 0: none)")
    .option("--cache-dir <folder>", "where to cache discovery (default: ~/.kube/cache)");
}

/** The parser of a repeatable option. */
export function collect(value: string, previous: string[] = []): string[] {
  return [...previous, value];
}
