import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";

/** A root, an intermediate that it signed, and a certificate for loopback that the intermediate signed. */
export async function certificateChain(dir: string) {
  const file = (name: string): string => join(dir, name);
  const issue = (name: string, issuer: string | undefined, extension: string) =>
    execa("openssl", [
      ..."req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1".split(" "),
      ...[
        "-subj",
        `/CN=${name}`,
        "-addext",
        extension,
        "-out",
        file(`${name}.crt`),
        "-keyout",
        file(`${name}.key`),
      ],
      ...(issuer ? ["-CA", file(`${issuer}.crt`), "-CAkey", file(`${issuer}.key`)] : []),
    ]);
  await issue("root", undefined, "keyUsage=keyCertSign");
  await issue("intermediate", "root", "keyUsage=keyCertSign");
  await issue("leaf", "intermediate", "subjectAltName=DNS:localhost,DNS:chain.test,IP:127.0.0.1,IP:::1");
  writeFileSync(
    file("chain.crt"),
    Buffer.concat([readFileSync(file("leaf.crt")), readFileSync(file("intermediate.crt"))]),
  );
  return {
    root: file("root.crt"),
    intermediate: file("intermediate.crt"),
    cert: file("chain.crt"),
    key: file("leaf.key"),
  };
}
