/** Finds what to debug when there is no launch.json. */

import * as fs from "node:fs/promises";
import * as path from "node:path";
import * as vscode from "vscode";
import { isExecutable } from "./executable";

const MOST_ENTRIES = 20_000;
const SKIPPED = /^\.|^(?:node_modules|CMakeFiles|__pycache__|deps|incremental|venv)$/;
const NO_PROGRAM = /\.(?:so(?:\.\d+)*|o|a|node)$/;
/** The names of libraries and functions come early in an executable. */
const BYTES_SEARCHED = 1 << 20;
const SIGNS_OF_KERNELS = ["libOpenCL", "libgridstep", "libsycl", "clGetPlatformIDs"];

interface Program {
    file: string;
    hasKernels: boolean;
    modified: number;
}

async function examine(file: string): Promise<Program | undefined> {
    const handle = await fs.open(file);
    try {
        const { buffer, bytesRead } = await handle.read(Buffer.allocUnsafe(BYTES_SEARCHED));
        const start = buffer.subarray(0, bytesRead);
        if (start.toString("latin1", 0, 4) !== "\x7fELF") return undefined;
        const hasKernels = SIGNS_OF_KERNELS.some((sign) => start.includes(sign));
        return { file, hasKernels, modified: (await handle.stat()).mtimeMs };
    } finally {
        await handle.close();
    }
}

/** The likeliest first. Build folders are usually ignored by git, and so by the editor's own search. */
export async function findPrograms(root: string): Promise<Program[]> {
    const [folders, programs]: [string[], Program[]] = [[root], []];
    let seen = 0;
    for (const folder of folders) {
        for (const entry of await fs.readdir(folder, { withFileTypes: true }).catch(() => [])) {
            const file = path.join(folder, entry.name);
            if (++seen > MOST_ENTRIES || SKIPPED.test(entry.name)) continue;
            if (entry.isDirectory()) folders.push(file);
            else if (!NO_PROGRAM.test(entry.name) && isExecutable(file)) {
                const program = await examine(file).catch(() => undefined);
                if (program) programs.push(program);
            }
        }
        if (seen > MOST_ENTRIES) break;
    }
    return programs.sort((a, b) => Number(b.hasKernels) - Number(a.hasKernels) || b.modified - a.modified);
}

export async function pickProgram(root: string, programs: Program[]): Promise<string | undefined> {
    const items = programs.map(({ file, hasKernels }) => ({
        label: path.relative(root, file),
        description: hasKernels ? "uses the GPU" : "",
        file,
    }));
    const picked = await vscode.window.showQuickPick([...items, { label: "Browse…", file: "" }], {
        placeHolder: programs.length
            ? "The program to debug"
            : "No executable is in this folder. Build your host program with -g, or browse for it.",
    });
    if (picked?.file !== "") return picked?.file;
    const options = { defaultUri: vscode.Uri.file(root), title: "The program to debug" };
    return (await vscode.window.showOpenDialog(options))?.[0]?.fsPath;
}

/** Offers the processes that have loaded the virtual GPU. */
export async function pickProcess(): Promise<string | undefined> {
    const read = (pid: string, name: string): Promise<string> =>
        fs.readFile(`/proc/${pid}/${name}`, "utf8").catch(() => "");
    const items: vscode.QuickPickItem[] = [];
    for (const pid of (await fs.readdir("/proc")).filter((name) => /^\d+$/.test(name))) {
        if ((await read(pid, "maps")).includes("/libgridstep.so")) {
            items.push({ label: pid, description: (await read(pid, "cmdline")).replaceAll("\0", " ") });
        }
    }
    const placeHolder = items.length
        ? "The process to debug"
        : "No process uses gridstep. Start one with gridstep run.";
    return (await vscode.window.showQuickPick(items, { placeHolder, matchOnDescription: true }))?.label;
}
