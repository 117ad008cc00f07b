// Draws the range of each stretch of a buffer, so that no spike is lost however long it is.

import type { Column } from "./api";

const HEIGHT = 340;
const [LEFT, RIGHT, TOP, BOTTOM] = [68, 12, 12, 28];
const MOST_DOTS = 64;

function shape(tag: string, attributes: Record<string, string | number>, text = ""): SVGElement {
    const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
    for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
    element.textContent = text;
    return element;
}

export function short(number: number): string {
    const isPlain = number === 0 || (Math.abs(number) >= 1e-3 && Math.abs(number) < 1e8);
    return isPlain ? String(Number(number.toPrecision(6))) : number.toExponential(2);
}

/** Round numbers within a range. */
function ticks(low: number, high: number, leastStep = 0): number[] {
    const rough = (high - low) / 5;
    const unit = 10 ** Math.floor(Math.log10(rough));
    const step = Math.max(leastStep, unit * ([1, 2, 5].find((factor) => factor * unit >= rough) ?? 10));
    const first = Math.ceil(low / step);
    return Array.from(
        { length: Math.min(12, Math.floor(high / step) - first + 1) },
        (_, index) => (first + index) * step,
    );
}

/** Gives the chart, and the same in words. */
export function chart(columns: Column[], [start, end]: [number, number], width: number): [SVGElement, string] {
    const finite = columns.flatMap(([low, high], index) =>
        low === null || high === null ? [] : [{ low, high, index }],
    );
    const [low, high] = [Math.min(...finite.map(({ low }) => low)), Math.max(...finite.map(({ high }) => high))];
    const margin = (high - low) / 20 || Math.abs(high) / 2 || 1;
    const across = (share: number): number => LEFT + share * (width - LEFT - RIGHT);
    const x = (index: number): number => across(index / Math.max(1, columns.length - 1));
    const y = (value: number): number =>
        TOP + ((high + margin - value) / (high - low + 2 * margin)) * (HEIGHT - TOP - BOTTOM);
    const odd = columns.reduce((sum, column) => sum + column[2], 0);
    const range = finite.length ? `range from ${short(low)} to ${short(high)}` : "hold no finite number";
    const words = `Elements ${start} to ${end - 1} ${range}.${odd ? ` Infinite or NaN, in red: ${odd}.` : ""}`;

    const svg = shape("svg", { viewBox: `0 0 ${width} ${HEIGHT}`, role: "img", "aria-label": words });
    for (const tick of finite.length ? ticks(low - margin, high + margin) : []) {
        svg.append(shape("line", { class: "rule", x1: LEFT, x2: width - RIGHT, y1: y(tick), y2: y(tick) }));
        svg.append(shape("text", { x: LEFT - 8, y: y(tick) + 4, "text-anchor": "end" }, short(tick)));
    }
    for (const tick of end - start > 1 ? ticks(start, end - 1, 1) : [start]) {
        const at = across((tick - start) / Math.max(1, end - 1 - start));
        svg.append(
            shape(
                "text",
                { x: at, y: HEIGHT - 6, "text-anchor": at > width - 50 ? "end" : "middle" },
                tick.toLocaleString("en"),
            ),
        );
    }
    const outline = [
        ...finite.map(({ high, index }) => [x(index), y(high)]),
        ...finite.map(({ low, index }) => [x(index), y(low)]).reverse(),
    ];
    svg.append(shape("polygon", { class: "series", points: outline.join(" ") }));
    for (const { low, index } of columns.length <= MOST_DOTS ? finite : [])
        svg.append(shape("circle", { class: "series", cx: x(index), cy: y(low), r: 2.5 }));
    columns.forEach((column, index) => {
        if (column[2]) svg.append(shape("rect", { class: "odd", x: x(index) - 1, y: 0, width: 2, height: TOP }));
    });
    return [svg, words];
}
