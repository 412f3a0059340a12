// What the single executable runs. Through a link named kubectl_complete-reconcile, it completes.
import { basename } from "node:path";
import { getRawAsset } from "node:sea";
import { CACHE_FILE, launch, SCRIPT_FILE } from "./script.ts";

const asset = (name: string): Buffer => Buffer.from(getRawAsset(name) as ArrayBuffer);

const completing = basename(process.argv0).startsWith("kubectl_complete");
launch(completing ? "complete" : "plugin", asset(SCRIPT_FILE), asset(CACHE_FILE));
