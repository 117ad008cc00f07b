/** Draws values as dots over their indices. */

import { colour, type Drawing, excuse, make } from "./dom";
import { brief, extent, type Series } from "./series";

const [LEFT, RIGHT, TOP, BOTTOM] = [68, 14, 12, 26];
const COLOURS = ["blue", "green", "red", "purple", "foreground"];

/** Round numbers that cover a range. */
function ticks(low: number, high: number): number[] {
    const rough = high / 5 - low / 5;
    const power = 10 ** Math.floor(Math.log10(rough));
    const step = power * ([1, 2, 5].find((factor) => factor * power >= rough) ?? 10);
    const first = Math.floor(low / step);
    const all = Array.from({ length: Math.ceil(high / step) - first + 1 }, (_, index) => (first + index) * step);
    return all.length > 1 && all.every(Number.isFinite) ? all : [low, high];
}

/** Where things go on the canvas, in CSS pixels. */
interface Axes {
    height: number;
    /** The width between the margins. */
    room: number;
    /** The values that get a line and a label. */
    levels: number[];
    x: (index: number) => number;
    y: (value: number) => number;
}

function axesFor(length: number, [least, most]: [number, number], width: number, height: number): Axes {
    const margin = least === most ? Math.max(1, Math.abs(least) / 2) : 0;
    const [levels, room] = [ticks(least - margin, most + margin), Math.max(width - LEFT - RIGHT, 1)];
    const [low = 0, high = 1] = [levels[0], levels.at(-1)];
    return {
        height,
        room,
        levels,
        x: (index) => LEFT + ((index + 0.5) / length) * room,
        y: (value) => height - BOTTOM - ((value - low) / (high - low)) * (height - TOP - BOTTOM),
    };
}

function drawAxes(pen: CanvasRenderingContext2D, series: Series, { height, room, levels, x, y }: Axes): void {
    pen.font = `11px ${getComputedStyle(document.body).fontFamily}`;
    [pen.textAlign, pen.textBaseline] = ["right", "middle"];
    for (const level of levels) {
        pen.fillStyle = colour("descriptionForeground");
        pen.fillText(brief(level), LEFT - 8, y(level));
        pen.fillStyle = "#8884";
        pen.fillRect(LEFT, Math.round(y(level)), room, 1);
    }
    [pen.textAlign, pen.fillStyle] = ["center", colour("descriptionForeground")];
    for (const index of new Set([0, 1, 2, 3].map((quarter) => Math.floor((quarter * series.length) / 4)))) {
        pen.fillText(series.name(index), x(index), height - BOTTOM / 2);
    }
    if (series.focus !== undefined && series.focus >= 0) {
        pen.fillStyle = colour("charts-yellow");
        pen.fillRect(Math.round(x(series.focus)), TOP, 1, height - TOP - BOTTOM);
    }
}

/** Each column of pixels spans the least and the greatest of its values, so that no outlier is lost. */
function drawDots(pen: CanvasRenderingContext2D, series: Series, component: number, axes: Axes): void {
    const { height, room, x, y } = axes;
    const [together, dot] = [Math.ceil(series.length / room), Math.min(Math.max(room / series.length, 2), 6)];
    const own = colour(`charts-${COLOURS[component % COLOURS.length]}`);
    for (let first = 0; first < series.length; first += together) {
        let [bottom, top, hasGap] = [Infinity, -Infinity, false];
        for (let index = first; index < Math.min(first + together, series.length); index++) {
            const value = series.number(index, component);
            if (Number.isFinite(value)) [bottom, top] = [Math.min(bottom, value), Math.max(top, value)];
            else hasGap = true;
        }
        pen.fillStyle = own;
        if (bottom <= top) pen.fillRect(x(first) - dot / 2, y(top) - dot / 2, dot, y(bottom) - y(top) + dot);
        pen.fillStyle = "magenta";
        if (hasGap) pen.fillRect(x(first) - dot / 2, height - BOTTOM + 2, dot, 3);
    }
}

export function drawChart(series: Series, width: number, height: number): Drawing {
    const canvas = make("canvas", {
        width: width * devicePixelRatio,
        height: height * devicePixelRatio,
        ariaLabel: "Chart",
    });
    [canvas.style.width, canvas.style.height] = [`${width}px`, `${height}px`];
    const [pen, [least, most]] = [canvas.getContext("2d"), extent(series)];
    if (!pen || least > most) return excuse("There are no numbers to draw.");
    const axes = axesFor(series.length, [least, most], width, height);
    pen.scale(devicePixelRatio, devicePixelRatio);
    drawAxes(pen, series, axes);
    for (let component = 0; component < series.components; component++) drawDots(pen, series, component, axes);
    return { element: canvas, indexAt: (event) => Math.floor(((event.offsetX - LEFT) / axes.room) * series.length) };
}
