// Ties the editors, the form and the results to the server.

import {
    type Checked,
    type Document,
    type Ended,
    type Finding,
    type Note,
    type Place,
    type Profiled,
    type Results,
    type Texts,
    type Timed,
    ask,
} from "./api";
import { DataView } from "./data";
import { attempt, byId, counted, make, quiet, refill, warn } from "./dom";
import { Editor } from "./editor";
import { type Edit, form } from "./form";
import { kernelLanguage, launchLanguage } from "./languages";
import { profile, workSizes } from "./measuring";
import * as panels from "./panels";
import { addTabs } from "./tabs";

/** In milliseconds, from the last key to compiling. */
const PAUSE = 350;

const files = addTabs(byId("editors"), { source: "Source", launch: "Launch file" });
const tabs = addTabs(byId("results"), {
    findings: "Findings",
    data: "Data",
    printed: "printf",
    profile: "Profile",
    sizes: "Work sizes",
    calls: "API log",
    device: "Device",
    host: "Host code",
});
const [source, launch] = [
    new Editor(files.source, kernelLanguage, checkSoon),
    new Editor(files.launch, launchLanguage, checkSoon),
];
const [data, picker] = [new DataView(tabs.data), byId<HTMLSelectElement>("files")];
const [runButton, stopButton] = [byId<HTMLButtonElement>("run"), byId<HTMLButtonElement>("stop")];
let [timer, checks, opened] = [0, 0, null as string | null];
/** Edits from the form follow one another, and a run follows them. */
let edits = Promise.resolve();

function say(text: string, className = "quiet"): void {
    Object.assign(byId("status"), { textContent: text, className });
}

function checkSoon(): void {
    checks++;
    clearTimeout(timer);
    timer = setTimeout(() => attempt(check()), PAUSE);
}

/** Tells whether the source compiles. */
async function check(): Promise<boolean> {
    clearTimeout(timer);
    const own = ++checks;
    const checked = await ask<Checked | { otherSource: Document }>("check", {
        launch: launch.document,
        source: source.document,
    });
    if ("otherSource" in checked) {
        if (source.isEdited) throw new Error(`Save ${source.document.path} before you name another source.`);
        source.open(checked.otherSource);
        return check();
    }
    if (own !== checks) return checked.kernels !== null;
    warn(checked.kernels || checked.diagnostics.length ? "" : checked.log);
    source.annotate(checked.diagnostics);
    launch.annotate([]);
    const errors = checked.diagnostics.filter(({ severity }) => severity === "error").length;
    say(checked.kernels ? "Compiles" : counted(errors || 1, "compile error"), checked.kernels ? "quiet" : "error");
    const isTyping =
        document.activeElement instanceof HTMLInputElement &&
        byId("form").contains(document.activeElement) &&
        byId("form").dataset.typed === "yes";
    if ((checked.kernels || !byId("form").hasChildNodes()) && !isTyping) refill(byId("form"), ...form(checked, edit));
    return checked.kernels !== null;
}

const edit: Edit = (...changes) => {
    const apply = async (): Promise<void> => {
        let text = launch.document.text;
        for (const [path, value] of changes) text = await ask<string>("edit", { text, path, value });
        launch.replace(text);
    };
    const applied = edits.then(apply);
    attempt(applied);
    edits = applied.catch(() => {});
};

async function save(): Promise<void> {
    // A field that is being typed in has yet to hand its value over.
    if (byId("form").dataset.typed === "yes")
        document.activeElement?.dispatchEvent(new Event("change", { bubbles: true }));
    await edits;
    for (const editor of [source, launch].filter((editor) => editor.needsSaving)) {
        const saved = editor.document;
        editor.markSaved({ ...saved, stamp: await ask<string>("save", saved) });
    }
}

async function start<Reply extends Ended>(purpose: string, details: object = {}): Promise<Reply> {
    await save();
    if (!(await check())) throw new Error("The source does not compile. Its errors are shown under their lines.");
    [runButton.disabled, stopButton.disabled] = [true, false];
    say("Running…");
    try {
        const reply = await ask<Reply>("run", { path: launch.document.path, purpose, ...details });
        say(
            reply.wasStopped ? "Stopped" : reply.hasFinished ? "Finished" : "Failed",
            reply.hasFinished ? "quiet" : "warning",
        );
        return reply;
    } catch (error) {
        say("Not run", "error");
        const [, line, message] = /\.toml:(\d+): (.*)/.exec(String(error)) ?? [];
        if (message) launch.annotate([{ line: Number(line), column: 1, severity: "error", message }]);
        throw error;
    } finally {
        [runButton.disabled, stopButton.disabled] = [false, true];
    }
}

function notesIn(editor: Editor, findings: Finding[]): Note[] {
    return findings.flatMap(({ kind, severity, message, places }) =>
        places.flatMap(({ file, line, column, length, label }, index) => {
            const text = index === 0 ? `${kind}: ${message}${label ? ` (${label})` : ""}` : label;
            return file === editor.document.path && line && text
                ? [{ line, column: column ?? 1, length: length ?? 1, severity, message: text }]
                : [];
        }),
    );
}

function goTo({ file, line }: Place): void {
    [source, launch].find((editor) => editor.document.path === file)?.goTo(line ?? 1);
}

async function run(): Promise<void> {
    const results = await start<Results>("check");
    const mismatches = results.mismatches.map(([line, message]): Finding => {
        return {
            kind: "expect",
            severity: "error",
            message,
            text: "",
            places: [{ file: launch.document.path, line, column: 1, length: 1, label: null }],
        };
    });
    const all = [...results.findings, ...mismatches];
    for (const editor of [source, launch]) editor.annotate(notesIn(editor, all));
    if (results.hasFinished)
        say(all.length ? counted(all.length, "finding") : "No findings", all.length ? "error" : "good");
    tabs.findings.title = all.length ? `Findings (${all.length})` : "Findings";
    refill(tabs.findings.panel, ...panels.findings(results, mismatches, goTo));
    refill(tabs.printed.panel, ...panels.printed(results));
    refill(tabs.calls.panel, ...panels.calls(results.calls));
    data.update(results.arrays);
    if (all.length || !results.hasFinished) tabs.findings.show();
    else if (!tabs.findings.panel.hidden && results.arrays.length) tabs.data.show();
    else if (!tabs.profile.panel.hidden) tabs.profile.onShown();
}

async function open(path: string | null): Promise<void> {
    if ((source.isEdited || launch.isEdited) && !confirm("Drop the changes that you have not saved?")) {
        picker.value = opened ?? "";
        return;
    }
    const texts = await ask<Texts>("open", { path });
    opened = path;
    source.open(texts.source);
    launch.open(texts.launch);
    document.title = `${texts.launch.path} · gridstep`;
    data.update([]);
    tabs.findings.title = "Findings";
    for (const tab of [tabs.findings, tabs.printed, tabs.calls])
        refill(tab.panel, quiet("Run the launch to fill this in."));
    refill(byId("form"));
    await check();
}

async function begin(): Promise<void> {
    const { files: names, first } = await ask<{ files: string[]; first: string | null }>("files");
    const all = [...new Set([...(first ? [first] : []), ...names])];
    picker.append(...all.map((name) => make("option", { value: name }, name)));
    picker.hidden = all.length === 0;
    attempt(open(all[0] ?? null));
    const devices = await ask<{ names: string[]; text: string }>("devices");
    refill(tabs.device.panel, ...panels.devices(devices.text));
    refill(
        tabs.sizes.panel,
        ...workSizes(devices.names, (device, sizes) => start<Timed>("sizes", { device, sizes }), attempt),
    );
}

async function showHost(): Promise<void> {
    await save();
    const { text, files: needed } = await ask<{ text: string; files: string[] }>("host", {
        path: launch.document.path,
    });
    const note = needed.length
        ? `It reads ${needed.join(" and ")}, which \`gridstep launch --emit-host\` writes beside it.`
        : "This program does the same launch.";
    refill(tabs.host.panel, quiet(note), make("pre", {}, text));
}

async function showProfile(): Promise<void> {
    refill(
        tabs.profile.panel,
        make("button", { ariaLabel: "Count", onclick: () => attempt(count()) }, "Run and count"),
    );
    const count = async (): Promise<void> =>
        refill(tabs.profile.panel, ...profile(await start<Profiled>("profile"), source));
    if (!runButton.disabled) await count();
}

for (const tab of Object.values(tabs)) tab.panel.tabIndex = 0;
tabs.host.onShown = () => attempt(showHost());
tabs.profile.onShown = () => attempt(showProfile());
picker.onchange = () => attempt(open(picker.value));
runButton.onclick = () => attempt(run());
stopButton.onclick = () => attempt(ask("stop"));
byId("save").onclick = () => attempt(save());
byId("reload").onclick = () => attempt(open(opened));
byId("form").oninput = () => (byId("form").dataset.typed = "yes");
byId("form").onchange = () => (byId("form").dataset.typed = "no");
window.onbeforeunload = (event) => (source.isEdited || launch.isEdited ? event.preventDefault() : undefined);
document.onkeydown = (event) => {
    const button =
        event.ctrlKey || event.metaKey ? { Enter: runButton, s: byId("save"), ".": stopButton }[event.key] : undefined;
    if (button) event.preventDefault();
    button?.click();
};
attempt(begin());
