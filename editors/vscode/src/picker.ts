/** The work-item in the status bar, and switching to another. */

import * as vscode from "vscode";
import type { Focus } from "./focus";
import type { Id, WorkItem } from "./protocol";

const AXES = [0, 1, 2] as const;

const coordinates = (item: WorkItem, id: Id): string => id.slice(0, item.dimensions).join(", ");
const perAxis = (number: (axis: 0 | 1 | 2) => number): Id => AXES.map(number) as Id;
const lastId = (item: WorkItem): Id => perAxis((axis) => item.globalOffset[axis] + item.globalSize[axis] - 1);

/** Takes a global id, or a group and a local id with a slash between them. */
function parse(item: WorkItem, text: string): Id | undefined {
    const parts = text.split("/").map((part) =>
        part
            .replace(/[()]/g, " ")
            .trim()
            .split(/\s*,\s*|\s+/),
    );
    if (parts.length > 2 || parts.some((words) => words.length > 3 || words.some((word) => !/^\d+$/.test(word)))) {
        return undefined;
    }
    const [first = [], local] = parts.map((words) => words.map(Number));
    const [offset, last] = [item.globalOffset, lastId(item)];
    if (local?.some((number, axis) => number >= (item.enqueuedLocalSize[axis] ?? 0))) return undefined;
    const id = perAxis((axis) =>
        local
            ? offset[axis] + (first[axis] ?? 0) * item.enqueuedLocalSize[axis] + (local[axis] ?? 0)
            : (first[axis] ?? offset[axis]),
    );
    return AXES.every((axis) => offset[axis] <= id[axis] && id[axis] <= last[axis]) ? id : undefined;
}

type Choice = vscode.QuickPickItem & { id?: Id };

function choices(item: WorkItem, typed: string): Choice[] {
    const [noun, group] = item.isCuda ? ["thread", "block"] : ["work-item", "group"];
    const choice = (label: string, id: Id | undefined): Choice[] =>
        id ? [{ label, description: `global id ${coordinates(item, id)}`, id, alwaysShow: true }] : [];
    if (typed.trim()) {
        const range = `Global ids run from ${coordinates(item, item.globalOffset)} to ${coordinates(item, lastId(item))}`;
        const found = choice(`Switch to this ${noun}`, parse(item, typed));
        return found.length ? found : [{ label: `There is no such ${noun}`, description: range, alwaysShow: true }];
    }
    const [x, y, z] = item.globalId;
    const beside = (step: number): Id | undefined => parse(item, [x + step, y, z].join());
    return [
        ...choice(`Next ${noun}`, beside(1)),
        ...choice(`Previous ${noun}`, beside(-1)),
        ...choice(`Next ${group}`, beside(item.enqueuedLocalSize[0])),
        ...choice(`Previous ${group}`, beside(-item.enqueuedLocalSize[0])),
        ...choice(`First ${noun}`, item.globalOffset),
        ...choice(`Last ${noun}`, lastId(item)),
    ];
}

function pick(item: WorkItem): Promise<Id | undefined> {
    const picker = vscode.window.createQuickPick<Choice>();
    const [global, group, local] = [item.globalId, item.groupId, item.localId].map((id) => coordinates(item, id));
    picker.placeholder = `A global id such as ${global}, or ${item.isCuda ? "block / thread" : "group / local id"} such as ${group} / ${local}`;
    picker.items = choices(item, "");
    picker.onDidChangeValue((typed) => (picker.items = choices(item, typed)));
    picker.show();
    return new Promise<Id | undefined>((resolve) => {
        picker.onDidAccept(() => {
            const id = (picker.value.trim() ? choices(item, picker.value) : picker.selectedItems)[0]?.id;
            if (id) resolve(id);
        });
        picker.onDidHide(() => resolve(undefined));
    }).finally(() => void picker.dispose());
}

export function registerPicker(focus: Focus): vscode.Disposable[] {
    const bar = vscode.window.createStatusBarItem("gridstep.workItem", vscode.StatusBarAlignment.Left);
    [bar.name, bar.command] = ["Work-item", "gridstep.pickWorkItem"];
    const update = async (): Promise<void> => {
        const stop = focus.stop;
        const item = await stop?.ask<WorkItem>("gridstep/workItem").catch(() => undefined);
        // It stays during a step, so as not to flicker.
        if (stop !== focus.stop || (!stop && vscode.debug.activeDebugSession?.type === "gridstep")) return;
        if (!item?.name) return bar.hide();
        const size = item.globalSize.slice(0, item.dimensions).join(" × ");
        bar.text = `$(symbol-array) ${item.name}${item.isCuda ? "" : ` of ${size}`}`;
        bar.tooltip = `Kernel ${item.kernel}, group ${coordinates(item, item.groupId)}. Click to switch.`;
        bar.show();
    };
    return [
        bar,
        focus.onChange(update),
        vscode.debug.onDidTerminateDebugSession(() => bar.hide()),
        vscode.commands.registerCommand("gridstep.pickWorkItem", async () => {
            const item = await focus.demand().ask<WorkItem>("gridstep/workItem");
            if (!item.name) throw new Error("This is host code. Stop in a kernel to switch between its work-items.");
            const id = await pick(item);
            if (id) await focus.demand().ask("gridstep/switch", { id });
        }),
    ];
}
