/** The panels that show an expression across the work-items, or a buffer. `webview/` draws them. */

import type { DebugProtocol } from "@vscode/debugprotocol";
import * as vscode from "vscode";
import type { Focus, Stop } from "./focus";
import type { Answer, Content, FromView, ListedBuffer, Query, Survey, ToView } from "./protocol";

/** What a command gets from the menu of the Variables view. */
type Clicked = { variable?: DebugProtocol.Variable } | undefined;

/** Stops that follow each other faster than this, in milliseconds, are not waited on by a view's query. */
const SETTLING_TIME = 150;

/** The user's text reaches the page only in messages, and never in this markup. */
function page(webview: vscode.Webview, root: vscode.Uri): string {
    const address = (file: string): string => webview.asWebviewUri(vscode.Uri.joinPath(root, file)).toString();
    return `<!doctype html><html lang="en"><head><meta charset="utf-8">
        <meta http-equiv="Content-Security-Policy"
            content="default-src 'none'; style-src ${webview.cspSource}; script-src ${webview.cspSource}">
        <link rel="stylesheet" href="${address("media/view.css")}">
        </head><body><script src="${address("dist/view.js")}"></script></body></html>`;
}

async function answer(stop: Stop, { kind, expression, range, offset }: Query): Promise<Answer> {
    try {
        return kind === "across"
            ? { survey: await stop.ask<Survey>("gridstep/each", { expression, range }) }
            : { content: await stop.ask<Content>("gridstep/buffer", { buffer: expression, offset }) };
    } catch (error) {
        return { error: (error as Error).message };
    }
}

function title({ kind, expression }: Query): string {
    return kind === "across" ? `${expression} across work-items` : `Buffer ${expression}`;
}

function open(focus: Focus, root: vscode.Uri, query: Query): void {
    const [viewColumn, options] = [vscode.ViewColumn.Two, { enableScripts: true, retainContextWhenHidden: true }];
    const panel = vscode.window.createWebviewPanel(
        "gridstep",
        title(query),
        { viewColumn, preserveFocus: true },
        options,
    );
    const { webview } = panel;
    const post = (message: ToView): void => void webview.postMessage(message);
    let [timer, asked]: [NodeJS.Timeout | undefined, number] = [undefined, 0];
    const refresh = async (): Promise<void> => {
        const [stop, own] = [focus.stop, ++asked];
        if (!stop)
            return post({ staleness: `The program ${vscode.debug.activeDebugSession ? "is running" : "has ended"}.` });
        const outcome = await answer(stop, query);
        if (own === asked && stop === focus.stop) post({ query, ...outcome });
    };
    const refreshSoon = (): void => {
        clearTimeout(timer);
        timer = setTimeout(() => panel.visible && void refresh(), SETTLING_TIME);
    };
    let wasVisible = true;
    const subscriptions = vscode.Disposable.from(
        focus.onChange(refreshSoon),
        panel.onDidChangeViewState(() => {
            if (!wasVisible) refreshSoon();
            wasVisible = panel.visible;
        }),
        webview.onDidReceiveMessage(async (message: FromView) => {
            if ("switchTo" in message) return focus.stop?.ask("gridstep/switch", { id: message.switchTo });
            query = { ...query, ...message.ask };
            panel.title = title(query);
            return refresh();
        }),
    );
    panel.onDidDispose(() => {
        clearTimeout(timer);
        asked++;
        subscriptions.dispose();
    });
    webview.html = page(webview, root);
}

/** The selection, or else the word at the cursor. */
function textAtCursor(): string {
    const editor = vscode.window.activeTextEditor;
    const range = editor?.selection.isEmpty
        ? editor.document.getWordRangeAtPosition(editor.selection.active)
        : editor?.selection;
    return (range && editor?.document.getText(range)) ?? "";
}

async function pickBuffer(stop: Stop): Promise<string | undefined> {
    const { buffers } = await stop.ask<{ buffers: ListedBuffer[] }>("gridstep/buffers");
    const items = buffers.map(({ number, noun, size, created, arguments: uses }) => {
        const label = [...new Set(uses.map(([, name]) => name))].join(", ") || noun;
        return { label, description: `#${number}: ${size} bytes, created ${created}`, name: `#${number} (${label})` };
    });
    const other = { label: "A pointer or an array…", name: "" };
    const picked = await vscode.window.showQuickPick([...items, other], { placeHolder: "The buffer to show" });
    if (picked !== other) return picked?.name;
    return vscode.window.showInputBox({
        prompt: "A pointer or an array, such as (uchar4 *) out",
        value: textAtCursor(),
    });
}

export function registerViews(focus: Focus, root: vscode.Uri): vscode.Disposable[] {
    const command = (
        name: string,
        kind: Query["kind"],
        ask: (stop: Stop) => Thenable<string | undefined>,
    ): vscode.Disposable =>
        vscode.commands.registerCommand(name, async (clicked: Clicked) => {
            // The editor's menu passes its file.
            const given = clicked instanceof vscode.Uri ? textAtCursor() : clicked?.variable?.evaluateName;
            const expression = given || (await ask(focus.demand()));
            if (expression) open(focus, root, { kind, expression, range: "", offset: 0 });
        });
    const prompt = "An expression to evaluate in each work-item";
    return [
        command("gridstep.showAcross", "across", () => vscode.window.showInputBox({ prompt, value: textAtCursor() })),
        command("gridstep.showBuffer", "buffer", pickBuffer),
    ];
}
