/** The page of a view: its controls, and one of three drawings. */

import type { Content, Element, FromView, Query, ToView } from "../protocol";
import { drawChart } from "./chart";
import { type Drawing, make } from "./dom";
import { drawPicture, likelyWidth } from "./picture";
import { brief, extent, ofContent, ofSurvey, type Series, strideOf } from "./series";
import { drawTable } from "./table";

const SCALARS: Record<string, Omit<Element, "components">> = {
    char: { encoding: "signed", size: 1 },
    uchar: { encoding: "unsigned", size: 1 },
    short: { encoding: "signed", size: 2 },
    ushort: { encoding: "unsigned", size: 2 },
    int: { encoding: "signed", size: 4 },
    uint: { encoding: "unsigned", size: 4 },
    long: { encoding: "signed", size: 8 },
    ulong: { encoding: "unsigned", size: 8 },
    half: { encoding: "float", size: 2 },
    float: { encoding: "float", size: 4 },
    double: { encoding: "float", size: 8 },
};
const TYPES = new Map<string, Element>(
    Object.entries(SCALARS).flatMap(([name, scalar]) =>
        [1, 2, 3, 4, 8, 16].map(
            (components) => [components > 1 ? name + components : name, { ...scalar, components }] as const,
        ),
    ),
);

function nameOf({ encoding, size, components }: Element): string {
    const isOwn = (known: Element): boolean =>
        known.encoding === encoding.replace("bool", "unsigned") &&
        known.size === size &&
        known.components === components;
    return [...TYPES].find(([, known]) => isOwn(known))?.[0] ?? "uchar";
}

const editor = acquireVsCodeApi();
const send = (message: FromView): void => editor.postMessage(message);

let query: Query | undefined;
let content: Content | undefined;
let series: Series | undefined;
let drawing: Drawing | undefined;
let [mode, tableStart, summary, hasChosenType] = ["Table", -1, "", false];

const expression = make("input", { className: "expression", ariaLabel: "Expression", spellcheck: false });
const range = make("input", { placeholder: "this group", title: "Global ids, such as 0..255 or 0..15,0..15" });
const type = make("select", {}, ...[...TYPES.keys()].map((name) => make("option", {}, name)));
const from = make("input", { type: "number", min: "0", placeholder: "0" });
const width = make("input", { type: "number", min: "1", placeholder: "auto" });
const labelled = (name: string, input: HTMLElement): HTMLElement => make("label", { hidden: true }, name, input);
const [forItems, forBuffer] = [[labelled("Range", range)], [labelled("Type", type), labelled("From", from)]];
const buttons = ["Table", "Chart", "Image"].map((name) =>
    make("button", { onclick: () => ((mode = name), draw()) }, name),
);
const [stage, status] = [make("main"), make("footer", { role: "status" }, "Loading…")];

/** A table keeps its place, unless the user has turned to another. */
function draw(isTurning = false): void {
    buttons.forEach((button) => (button.ariaPressed = String(button.textContent === mode)));
    if (!series) return;
    const [room, columns] = [
        stage.getBoundingClientRect(),
        Math.max(Math.floor(Number(width.value)), 0) || series.width,
    ];
    const scrolled = isTurning ? 0 : (stage.querySelector(".table > div")?.scrollTop ?? 0);
    if (mode === "Chart") drawing = drawChart(series, room.width, Math.min(room.height, room.width));
    else if (mode === "Image")
        drawing = drawPicture(series, columns ?? likelyWidth(series.length), [room.width, room.height]);
    else {
        const start = tableStart < 0 ? (series.focus ?? 0) : tableStart;
        drawing = drawTable(series, columns, room.width, start, (index) => ((tableStart = index), draw(true)));
    }
    stage.replaceChildren(drawing.element);
    stage.querySelector(".table > div")?.scrollTo({ top: scrolled });
    stage.querySelector(isTurning ? ".sought" : ".focus")?.scrollIntoView({ block: "nearest" });
}

function show(shown: Series, what: string): void {
    const [low, high] = extent((series = shown));
    status.textContent = summary = what + (low <= high ? `, from ${brief(low)} to ${brief(high)}` : "");
    draw();
}

function showContent(): void {
    if (!content || !query) return;
    const element = TYPES.get(type.value) ?? content.element;
    const [shown, all] = [ofContent(content, element, query.offset), Math.floor(content.size / strideOf(element))];
    show(shown, `${shown.length < all ? `${shown.length} of ` : ""}${all} elements`);
}

function receive(message: ToView): void {
    stage.classList.toggle("stale", "staleness" in message);
    if ("staleness" in message) return void (status.textContent = summary = message.staleness);
    query = message.query;
    if (document.activeElement !== expression) expression.value = query.expression;
    for (const label of query.kind === "across" ? forItems : forBuffer) label.hidden = false;
    if ("error" in message) {
        series = drawing = content = undefined;
        status.textContent = summary = "";
        stage.replaceChildren(make("p", { className: "error" }, message.error));
    } else if ("survey" in message) show(ofSurvey(message.survey), `${message.survey.values.length} work-items`);
    else {
        content = message.content;
        if (!hasChosenType) type.value = nameOf(content.element);
        showContent();
    }
}

function ask(): void {
    const element = TYPES.get(type.value);
    const offset = Math.max(Math.floor(Number(from.value)), 0) * (element ? strideOf(element) : 1);
    [status.textContent, tableStart] = ["Loading…", -1];
    send({ ask: { expression: expression.value, range: range.value, offset } });
}

function pointedAt(event: MouseEvent): number | undefined {
    const index = event.target === stage ? undefined : drawing?.indexAt(event);
    return index !== undefined && series && index >= 0 && index < series.length ? index : undefined;
}

expression.onchange = () => ((hasChosenType = false), ask());
type.onchange = () => ((hasChosenType = true), ask());
range.onchange = from.onchange = ask;
width.oninput = window.onresize = () => draw();
stage.onmousemove = stage.onmouseleave = (event) => {
    const index = pointedAt(event);
    const hint = series?.id ? " (click to switch)" : "";
    status.textContent = index === undefined ? summary : `[${series?.name(index)}] = ${series?.text(index)}${hint}`;
};
stage.onclick = (event) => {
    const index = pointedAt(event);
    if (index !== undefined && series?.id) send({ switchTo: series.id(index) });
};
window.onmessage = (event: MessageEvent<ToView>) => receive(event.data);

const modes = make("div", { className: "modes" }, ...buttons);
const options = make("div", { className: "options" }, ...forItems, ...forBuffer, make("label", {}, "Width", width));
document.body.append(make("header", {}, expression, modes, options), stage, status);
draw();
send({ ask: {} });
