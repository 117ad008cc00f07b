/** Follows the frame that the user has selected, for as long as the program is stopped. */

import type { DebugProtocol } from "@vscode/debugprotocol";
import * as vscode from "vscode";

const RESUMING = new Set(["continue", "next", "stepIn", "stepOut", "stepBack", "reverseContinue"]);
const WRITING = new Set(["setVariable", "setExpression", "writeMemory"]);

export class Stop {
    constructor(
        readonly session: vscode.DebugSession,
        private readonly frameId: number | undefined,
    ) {}

    async ask<Body>(request: string, parameters: object = {}): Promise<Body> {
        return (await this.session.customRequest(request, { frameId: this.frameId, ...parameters })) as Body;
    }
}

export class Focus {
    private readonly emitter = new vscode.EventEmitter<void>();
    /** Fires also when the user has changed a value. */
    readonly onChange = this.emitter.event;
    stop: Stop | undefined;

    register(): vscode.Disposable[] {
        return [
            vscode.debug.onDidChangeActiveStackItem((item) => {
                const isOurs = item?.session.type === "gridstep" && item instanceof vscode.DebugStackFrame;
                this.set(isOurs ? new Stop(item.session, item.frameId) : undefined);
            }),
            vscode.debug.onDidTerminateDebugSession(() => this.set(vscode.debug.activeStackItem && this.stop)),
            vscode.debug.registerDebugAdapterTrackerFactory("gridstep", {
                createDebugAdapterTracker: (session) => ({
                    onDidSendMessage: (message: DebugProtocol.Response & DebugProtocol.Event) => {
                        if (session !== this.stop?.session) return;
                        const { event, command, success } = message;
                        if (
                            ["continued", "stopped", "terminated"].includes(event) ||
                            (success && RESUMING.has(command))
                        ) {
                            this.set(undefined);
                        } else if (event === "invalidated" || WRITING.has(command)) this.emitter.fire();
                    },
                }),
            }),
        ];
    }

    /** For a command that needs a stop. */
    demand(): Stop {
        if (!this.stop) throw new Error("The program must be stopped for this. Set a breakpoint, or pause it.");
        return this.stop;
    }

    private set(stop: Stop | undefined): void {
        this.stop = stop;
        this.emitter.fire();
    }
}
