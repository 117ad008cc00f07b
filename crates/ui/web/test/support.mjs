// Starts the real server in a folder of its own, and Chromium.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { chromium } from "playwright-core";

export const TARGET = path.resolve(import.meta.dirname, "../../../..", process.env.CARGO_TARGET_DIR ?? "target");
export const GRIDSTEP = process.env.GRIDSTEP ?? path.join(TARGET, "debug/gridstep");

export async function serve(files) {
    const parent = fs.mkdtempSync(path.join(os.tmpdir(), "gridstep-ui-"));
    const folder = path.join(parent, "my kernels é");
    fs.mkdirSync(folder);
    for (const [name, text] of Object.entries(files)) fs.writeFileSync(path.join(folder, name), text);
    const env = { ...process.env, GRIDSTEP_HOME: path.join(TARGET, "tmp/ui-home") };
    const server = spawn(GRIDSTEP, ["ui"], { cwd: folder, env, stdio: ["ignore", "pipe", "inherit"] });
    const [address] = String(await once(server.stdout, "data")).match(/http:\S+/);
    const close = async () => {
        server.kill();
        await once(server, "exit");
        fs.rmSync(parent, { recursive: true });
    };
    return { address, folder, close, read: (name) => fs.readFileSync(path.join(folder, name), "utf8") };
}

export function startBrowser() {
    const executablePath = execFileSync("sh", ["-c", "command -v chromium"], { encoding: "utf8" }).trim();
    return chromium.launch({ executablePath, args: ["--disable-gpu"] });
}
