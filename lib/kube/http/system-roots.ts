import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import tls from "node:tls";

// Where Go looks: Debian and Alpine, Fedora, openSUSE, OpenELEC, RHEL, BSD.
const BUNDLES = [
  "/etc/ssl/certs/ca-certificates.crt",
  "/etc/pki/tls/certs/ca-bundle.crt",
  "/etc/ssl/ca-bundle.pem",
  "/etc/pki/tls/cacert.pem",
  "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem",
  "/etc/ssl/cert.pem",
];
const FOLDERS = ["/etc/ssl/certs", "/etc/pki/tls/certs"];
const CERTIFICATE = /-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g;

/** The authorities that kubectl trusts where its kubeconfig names none, and those in NODE_EXTRA_CA_CERTS. */
export function systemRoots(): string[] {
  const roots = ["darwin", "win32"].includes(process.platform) ? fromKeychain() : fromFiles();
  // An image may have no store at all.
  const base = roots.length > 0 ? roots : tls.rootCertificates;
  return [...new Set([...base, ...certificatesIn(process.env.NODE_EXTRA_CA_CERTS ?? "")])];
}

/** Node reads these stores from 22.15 on, and leaves out the public authorities that the system came with. */
function fromKeychain(): string[] {
  const { getCACertificates } = tls as { getCACertificates?: (type: "system") => string[] };
  return [...tls.rootCertificates, ...(getCACertificates?.("system") ?? [])];
}

function fromFiles(): string[] {
  const { SSL_CERT_FILE, SSL_CERT_DIR } = process.env;
  const bundles = (SSL_CERT_FILE ? [SSL_CERT_FILE] : BUNDLES).map(certificatesIn);
  const files = (SSL_CERT_DIR ? SSL_CERT_DIR.split(":") : FOLDERS).flatMap((folder) =>
    orNone(() => readdirSync(folder).map((name) => join(folder, name))),
  );
  return [...(bundles.find(({ length }) => length > 0) ?? []), ...files.flatMap(certificatesIn)];
}

function certificatesIn(file: string): string[] {
  return orNone(() => readFileSync(file, "latin1").match(CERTIFICATE) ?? []);
}

function orNone(read: () => string[]): string[] {
  try {
    return read();
  } catch {
    return [];
  }
}
