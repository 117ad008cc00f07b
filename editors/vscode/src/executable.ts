/** Finds gridstep. */

import * as fs from "node:fs";
import * as os from "node:os";
import * as path from "node:path";
import * as vscode from "vscode";

export function isExecutable(file: string): boolean {
    try {
        fs.accessSync(file, fs.constants.X_OK);
        return fs.statSync(file).isFile();
    } catch {
        return false;
    }
}

/** Throws an error that says how to get it. */
export function findGridstep(folder?: vscode.WorkspaceFolder): string {
    const given = vscode.workspace.getConfiguration("gridstep", folder).get("path", "");
    const root = folder?.uri.fsPath ?? "/";
    const name = given.replace(/^~(?=\/)/, os.homedir).replace("${workspaceFolder}", () => root) || "gridstep";
    // An editor that was started from the desktop often lacks cargo's folder.
    const folders = [...(process.env.PATH ?? "").split(path.delimiter), path.join(os.homedir(), ".cargo/bin")];
    const places = name.includes("/") ? [root] : folders.filter((folder) => path.isAbsolute(folder));
    const found = places.map((place) => path.resolve(place, name)).find(isExecutable);
    if (found === undefined) {
        throw new Error(
            given
                ? `The setting gridstep.path names ${name}, which is no executable. Correct or clear it.`
                : "gridstep was not found. Install it with `cargo install --path crates/gridstep` in its sources, " +
                      "or name it in the setting gridstep.path.",
        );
    }
    return found;
}
