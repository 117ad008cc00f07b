/** What VS Code calls to start the extension. */

import type * as vscode from "vscode";
import { registerCompiling } from "./compiling";
import { registerFindings } from "./findings";
import { Focus } from "./focus";
import { registerLaunching } from "./launching";
import { registerPicker } from "./picker";
import { registerViews } from "./views";

export function activate(context: vscode.ExtensionContext): void {
    const focus = new Focus();
    context.subscriptions.push(
        ...focus.register(),
        ...registerLaunching(context.workspaceState),
        ...registerPicker(focus),
        ...registerViews(focus, context.extensionUri),
        ...registerFindings(),
        ...registerCompiling(),
    );
}
