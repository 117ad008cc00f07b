/** Lists values in cells, a page at a time. */

import { type Drawing, make } from "./dom";
import { type Series, UNDEFINED } from "./series";

/** Rows that are longer than this are shown as a plain sequence. */
const MOST_COLUMNS = 256;
const CELLS_ON_A_PAGE = 1024;
/** In pixels, as view.css has them. */
const [LETTER_WIDTH, CELL_PADDING, ROW_HEAD_WIDTH] = [7.3, 14, 60];

/** As many as fit, in a power of two. */
function fittingColumns(series: Series, room: number): number {
    const sample = Array.from(
        { length: Math.min(series.length, CELLS_ON_A_PAGE) },
        (_, index) => series.text(index).length,
    );
    const cell = LETTER_WIDTH * Math.max(3, ...sample) + CELL_PADDING;
    return 2 ** Math.min(4, Math.floor(Math.log2(Math.max(1, (room - ROW_HEAD_WIDTH) / cell))));
}

/** Shows the page that holds `start`. `go` is called for another. */
export function drawTable(
    series: Series,
    width: number | undefined,
    room: number,
    start: number,
    go: (start: number) => void,
): Drawing {
    const columns = width && width <= MOST_COLUMNS ? width : fittingColumns(series, room);
    const size = Math.floor(CELLS_ON_A_PAGE / columns) * columns;
    const first = Math.floor(Math.max(Math.min(start, series.length - 1), 0) / size) * size;
    const [end, indices] = [Math.min(first + size, series.length), new Map<EventTarget | null, number>()];
    const heads = Array.from({ length: columns }, (_, column) => make("th", {}, `+${column}`));
    const table = make("table", {}, make("thead", {}, make("tr", {}, make("th"), ...heads)));
    const body = table.createTBody();
    for (let index = first; index < end; index++) {
        if (index % columns === 0) body.append(make("tr", {}, make("th", {}, series.name(index))));
        const cell = make("td", {}, series.text(index));
        cell.classList.toggle("focus", index === series.focus);
        cell.classList.toggle("undefined", series.text(index).includes(UNDEFINED));
        cell.classList.toggle("sought", index === start && start > 0);
        indices.set(cell, index);
        body.lastElementChild?.append(cell);
    }
    const turn = (label: string, to: number): HTMLElement =>
        make("button", { disabled: to < 0 || to >= series.length, onclick: () => go(to) }, label);
    const jump = make("input", { type: "number", min: "0", placeholder: "Go to index", ariaLabel: "Go to index" });
    jump.onchange = () => go(Number(jump.value) - (series.id ? 0 : Number(series.name(0))));
    const pager = make("nav", {}, turn("Previous", first - size), turn("Next", end), jump);
    const element = make(
        "div",
        { className: "table" },
        make("div", {}, table),
        ...(series.length > size ? [pager] : []),
    );
    return { element, indexAt: (event) => indices.get(event.target) };
}
