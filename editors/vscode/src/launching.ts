/** Starts the adapter, and makes F5 work without a launch.json. */

import * as path from "node:path";
import * as vscode from "vscode";
import { findGridstep, isExecutable } from "./executable";
import { findPrograms, pickProcess, pickProgram } from "./programs";

function rootOf(folder: vscode.WorkspaceFolder | undefined): string {
    const file = vscode.window.activeTextEditor?.document.uri;
    const own = folder ?? (file && vscode.workspace.getWorkspaceFolder(file)) ?? vscode.workspace.workspaceFolders?.[0];
    return own?.uri.fsPath ?? (file?.scheme === "file" ? path.dirname(file.fsPath) : process.cwd());
}

function configurationFor(program: string): vscode.DebugConfiguration {
    return { type: "gridstep", request: "launch", name: `${path.basename(program)} on gridstep`, program };
}

/** Says how to get it, if it is missing. */
async function hasGridstep(folder: vscode.WorkspaceFolder | undefined): Promise<boolean> {
    try {
        return Boolean(findGridstep(folder));
    } catch (error) {
        if (await vscode.window.showErrorMessage((error as Error).message, { modal: true }, "Open Settings")) {
            await vscode.commands.executeCommand("workbench.action.openSettings", "gridstep.path");
        }
        return false;
    }
}

export function registerLaunching(memory: vscode.Memento): vscode.Disposable[] {
    const choose = async (root: string): Promise<string | undefined> => {
        const program = await pickProgram(root, await findPrograms(root));
        if (program) await memory.update(root, program);
        return program;
    };

    /** The one named like the open file, or the last one chosen, or the only one. */
    const guess = async (root: string): Promise<string | undefined> => {
        const [programs, chosen] = [await findPrograms(root), memory.get<string>(root)];
        const stem = path.parse(vscode.window.activeTextEditor?.document.fileName ?? "").name;
        const likely = programs.filter((program) => program.hasKernels).map((program) => program.file);
        const namesake = likely.find((file) => path.basename(file) === stem);
        if (chosen && isExecutable(chosen) && (!namesake || path.basename(chosen) === stem)) return chosen;
        return namesake ?? (likely.length === 1 ? likely[0] : choose(root));
    };

    const resolver: vscode.DebugConfigurationProvider = {
        async resolveDebugConfiguration(folder, given) {
            if (!(await hasGridstep(folder))) return undefined;
            const root = rootOf(folder);
            if (given.request) return given.request === "launch" ? { cwd: root, ...given } : given;
            const program = await guess(root);
            return program === undefined ? undefined : { ...given, ...configurationFor(program), cwd: root };
        },
    };
    const lister: vscode.DebugConfigurationProvider = {
        async provideDebugConfigurations(folder) {
            const programs = (await findPrograms(rootOf(folder))).filter((program) => program.hasKernels);
            return programs.map((program) => configurationFor(program.file));
        },
    };
    return [
        vscode.debug.registerDebugConfigurationProvider("gridstep", resolver),
        vscode.debug.registerDebugConfigurationProvider(
            "gridstep",
            lister,
            vscode.DebugConfigurationProviderTriggerKind.Dynamic,
        ),
        vscode.debug.registerDebugAdapterDescriptorFactory("gridstep", {
            createDebugAdapterDescriptor: ({ workspaceFolder }) =>
                new vscode.DebugAdapterExecutable(findGridstep(workspaceFolder), ["dap"], {
                    cwd: rootOf(workspaceFolder),
                }),
        }),
        vscode.commands.registerCommand("gridstep.pickProgram", () => choose(rootOf(undefined))),
        vscode.commands.registerCommand("gridstep.pickProcess", pickProcess),
    ];
}
