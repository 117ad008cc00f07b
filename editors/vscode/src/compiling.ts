/** The compiler's errors for an OpenCL C file, when it is saved. */

import { execFile } from "node:child_process";
import { realpathSync } from "node:fs";
import * as path from "node:path";
import * as vscode from "vscode";
import { findGridstep } from "./executable";
import { characterAt } from "./findings";

const TIME_LIMIT = 60_000;
const MESSAGE = /^(.+?):(\d+):(\d+): (?:fatal )?(error|warning|note): (.*)$/;
const INCLUSION = /^In file included from (.+):(\d+):$/;

/** Gives the log. It fails if gridstep could not ask the compiler. */
function compile(document: vscode.TextDocument, cwd: string): Promise<string> {
    const options = vscode.workspace.getConfiguration("gridstep", document).get<string[]>("buildOptions", []);
    const gridstep = findGridstep(vscode.workspace.getWorkspaceFolder(document.uri));
    return new Promise((resolve, reject) => {
        execFile(
            gridstep,
            ["compile", document.fileName, ...options],
            { cwd, timeout: TIME_LIMIT },
            (error, _, log) => {
                if (error && error.code !== 1) reject(new Error(log || error.message));
                else resolve(log);
            },
        );
    });
}

/** What is wrong in an included file is shown at the line that includes it. */
function diagnose(document: vscode.TextDocument, log: string, cwd: string): vscode.Diagnostic[] {
    const diagnostics: vscode.Diagnostic[] = [];
    const lineAt = (number: number): vscode.TextLine =>
        document.lineAt(Math.min(Math.max(number, 1), document.lineCount) - 1);
    const own = [document.fileName, realpathSync(document.fileName)];
    const isOwn = (file: string): boolean => own.includes(path.resolve(cwd, file));
    let includedAt = 1;
    for (const text of log.split("\n")) {
        const [, includer, number] = INCLUSION.exec(text) ?? [];
        if (includer && isOwn(includer)) includedAt = Number(number);
        const [, file, line, column, severity, message = ""] = MESSAGE.exec(text) ?? [];
        if (!file) continue;
        const elsewhere = new vscode.Location(
            vscode.Uri.file(path.resolve(cwd, file)),
            new vscode.Position(Math.max(Number(line) - 1, 0), 0),
        );
        const related = new vscode.DiagnosticRelatedInformation(elsewhere, message);
        if (severity === "note") {
            diagnostics.at(-1)?.relatedInformation?.push(related);
            continue;
        }
        const at = lineAt(Number(line));
        const start = new vscode.Position(at.lineNumber, characterAt(at.text, Number(column) - 1));
        const word = document.getWordRangeAtPosition(start) ?? new vscode.Range(start, start.translate(0, 1));
        const level = vscode.DiagnosticSeverity[severity === "error" ? "Error" : "Warning"];
        const diagnostic = new vscode.Diagnostic(isOwn(file) ? word : lineAt(includedAt).range, message, level);
        [diagnostic.source, diagnostic.relatedInformation] = ["clang", isOwn(file) ? [] : [related]];
        diagnostics.push(diagnostic);
    }
    return diagnostics;
}

export function registerCompiling(): vscode.Disposable[] {
    const [problems, said] = [vscode.languages.createDiagnosticCollection("gridstep-compiler"), new Set<string>()];
    const check = async (document: vscode.TextDocument): Promise<void> => {
        if (document.languageId !== "opencl" || document.uri.scheme !== "file") return;
        if (!vscode.workspace.getConfiguration("gridstep", document).get("compileOnSave"))
            return problems.delete(document.uri);
        const cwd = vscode.workspace.getWorkspaceFolder(document.uri)?.uri.fsPath ?? path.dirname(document.fileName);
        const version = document.version;
        try {
            const log = await compile(document, cwd);
            // A later save has a check of its own.
            if (document.version === version || document.isDirty)
                problems.set(document.uri, diagnose(document, log, cwd));
        } catch (error) {
            const { message } = error as Error;
            if (!said.has(message)) void vscode.window.showWarningMessage(message);
            said.add(message);
        }
    };
    return [
        problems,
        vscode.workspace.onDidSaveTextDocument(check),
        vscode.workspace.onDidCloseTextDocument((document) => problems.delete(document.uri)),
    ];
}
