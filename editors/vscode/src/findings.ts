/** Findings in the Problems panel. They stay until the next session starts. */

import * as fs from "node:fs";
import * as vscode from "vscode";
import type { Finding, Location } from "./protocol";

const ROLES: Record<string, string> = {
    fault: "here",
    caller: "called from here",
    other: "the other access",
    also: "also here",
    origin: "the undefined value comes from here",
    call: "the host's call",
    "other-call": "the host's other call",
};

/** The editor counts UTF-16 units, where compilers count bytes. */
export function characterAt(text: string, bytes: number): number {
    return Buffer.from(text).subarray(0, bytes).toString().length;
}

function locate({ file, line, column, length, source = "" }: Location): vscode.Location | undefined {
    if (!file || !line || !fs.existsSync(file)) return undefined;
    const [start, end] =
        column && length
            ? [characterAt(source, column - 1), characterAt(source, column - 1 + length)]
            : [Math.max(source.search(/\S/), 0), source.length || Number.MAX_SAFE_INTEGER];
    return new vscode.Location(vscode.Uri.file(file), new vscode.Range(line - 1, start, line - 1, end));
}

/** It stands at the first of its lines that is in the workspace, since a library's mean little. */
function toDiagnostic(finding: Finding, fallback: vscode.Uri): [vscode.Uri, vscode.Diagnostic] {
    const places = finding.locations.flatMap((at) => {
        const [location, label] = [locate(at), at.label || (ROLES[at.role] ?? `${at.role} here`)];
        return location ? [new vscode.DiagnosticRelatedInformation(location, label)] : [];
    });
    const own = places.find((place) => vscode.workspace.getWorkspaceFolder(place.location.uri)) ?? places[0];
    const severity = vscode.DiagnosticSeverity[finding.severity === "error" ? "Error" : "Warning"];
    const text = [finding.message, ...finding.notes, ...(finding.help ? [`help: ${finding.help}`] : [])].join("\n");
    const diagnostic = new vscode.Diagnostic(own?.location.range ?? new vscode.Range(0, 0, 0, 0), text, severity);
    [diagnostic.source, diagnostic.code] = ["gridstep", finding.kind];
    diagnostic.relatedInformation = places.filter((place) => place !== own);
    return [own?.location.uri ?? fallback, diagnostic];
}

export function registerFindings(): vscode.Disposable[] {
    const [problems, known] = [vscode.languages.createDiagnosticCollection("gridstep"), new Set<string>()];
    const clear = (): void => {
        problems.clear();
        known.clear();
    };
    return [
        problems,
        vscode.commands.registerCommand("gridstep.clearFindings", clear),
        vscode.debug.registerDebugAdapterTrackerFactory("gridstep", {
            createDebugAdapterTracker: () => ({ onWillStartSession: clear }),
        }),
        vscode.debug.onDidReceiveDebugSessionCustomEvent(({ event, body, session }) => {
            const finding = body as Finding;
            if (event !== "gridstep/finding" || known.has(finding.id)) return;
            known.add(finding.id);
            const [file, diagnostic] = toDiagnostic(
                finding,
                vscode.Uri.file(String(session.configuration.program ?? session.name)),
            );
            problems.set(file, [...(problems.get(file) ?? []), diagnostic]);
        }),
    ];
}
