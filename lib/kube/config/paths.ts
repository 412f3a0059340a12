// Where kubectl looks for its folder and for programs. Node's own rules differ from Go's, above all on Windows.
import { accessSync, constants, existsSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { join, posix, win32 } from "node:path";

/** `~/.kube`. On Windows, the first home folder with a kubeconfig wins, as Git Bash and domains each set their own. */
export function kubeFolder(env = process.env, platform = process.platform): string {
  const { HOME, HOMEDRIVE, HOMEPATH, USERPROFILE } = env;
  if (platform !== "win32") return join(HOME || homedir(), ".kube");
  const driveHome = HOMEDRIVE && HOMEPATH && HOMEDRIVE + HOMEPATH;
  const home =
    [HOME, driveHome, USERPROFILE].find((one) => one && existsSync(join(one, ".kube", "config"))) ??
    [HOME, USERPROFILE, driveHome].find((one) => one && existsSync(one));
  return join(home ?? homedir(), ".kube");
}

/** The file that a command names, as by Go's `exec.LookPath`. */
export function findProgram(command: string): string | undefined {
  return programCandidates(command, process.env, process.platform).find(isExecutable);
}

/** The current folder is never searched, since it may be a checkout of someone else's code. */
export function programCandidates(command: string, env: NodeJS.ProcessEnv, platform: string): string[] {
  const windows = platform === "win32";
  const path = windows ? win32 : posix;
  const folders = (env.PATH ?? "")
    .split(path.delimiter)
    .map((one) => (windows ? one.replaceAll('"', "") : one));
  const places =
    path.basename(command) === command
      ? folders.filter(path.isAbsolute).map((folder) => path.join(folder, command))
      : [path.normalize(command)];
  if (!windows) return places;
  const extensions = (env.PATHEXT || ".com;.exe;.bat;.cmd").toLowerCase().split(";").filter(Boolean);
  const endings = path.extname(command) ? ["", ...extensions] : extensions;
  return places.flatMap((place) => endings.map((ending) => place + ending));
}

function isExecutable(file: string): boolean {
  try {
    accessSync(file, constants.X_OK);
    return statSync(file).isFile();
  } catch {
    return false;
  }
}
