// The inputs and outputs of the last run, as a chart, a table or an image.

import { type Column, type Listed, type Picture, ask } from "./api";
import { chart, short } from "./chart";
import { type Child, attempt, choice, field, labelled, make, quiet, refill, row, table } from "./dom";
import type { Tab } from "./tabs";

const FORMS = ["chart", "table", "image"] as const;
const ROWS = 256;

export class DataView {
    private arrays: Listed[] = [];
    private chosen = { array: 0, form: 0, leaf: 0, start: 0, end: Infinity, width: 0 };
    private draws = 0;

    constructor(private readonly tab: Tab) {
        tab.onShown = () => attempt(this.draw());
    }

    update(arrays: Listed[]): void {
        const shape = (all: Listed[]): string => JSON.stringify(all);
        if (shape(arrays) !== shape(this.arrays))
            this.chosen = { array: 0, form: arrays[0]?.width ? 2 : 0, leaf: 0, start: 0, end: Infinity, width: 0 };
        this.arrays = arrays;
        if (!this.tab.panel.hidden) this.tab.onShown();
    }

    private choose(change: Partial<DataView["chosen"]>): void {
        Object.assign(this.chosen, change);
        this.tab.onShown();
    }

    private async draw(): Promise<void> {
        const array = this.arrays[this.chosen.array];
        if (!array) return refill(this.tab.panel, quiet("Run the launch to see its buffers."));
        const [draw, form, start] = [
            ++this.draws,
            FORMS[this.chosen.form],
            Math.min(this.chosen.start, array.count - 1),
        ];
        const end = Math.max(start + 1, Math.min(this.chosen.end, array.count));
        const width = this.chosen.width || array.width || Math.round(Math.sqrt(array.count));
        const number = (
            name: string,
            value: number,
            change: (value: number) => Partial<DataView["chosen"]>,
        ): HTMLElement =>
            labelled(
                name,
                field(String(value), (text) => this.choose(change(Math.max(0, parseInt(text) || 0)))),
                "short",
            );
        const names = this.arrays.map(({ name, is_output }) => `${name} (${is_output ? "after" : "before"})`);
        const controls = row(
            labelled(
                "buffer",
                choice(names, this.chosen.array, (index) =>
                    this.choose({ array: index, leaf: 0, start: 0, end: Infinity, width: 0 }),
                ),
            ),
            labelled(
                "as",
                choice([...FORMS], this.chosen.form, (index) => this.choose({ form: index })),
            ),
            form === "image"
                ? number("width", width, (width) => ({ width }))
                : number("from", start, (start) => ({ start })),
        );
        if (form === "chart") controls.append(number("to", end - 1, (last) => ({ end: last + 1 })));
        if (form === "chart" && array.leaves.length > 1)
            controls.append(
                labelled(
                    "part",
                    choice(array.leaves, this.chosen.leaf, (leaf) => this.choose({ leaf })),
                ),
            );
        const request = { argument: array.argument, is_output: array.is_output, form, start, end };
        const content = await (form === "chart"
            ? this.chart(request)
            : form === "table"
              ? this.table(request, array)
              : image({ ...request, width }));
        if (draw === this.draws) refill(this.tab.panel, controls, ...content);
    }

    private async chart(request: { start: number; end: number }): Promise<Child[]> {
        const width = Math.max(320, this.tab.panel.clientWidth - 24);
        const columns = await ask<Column[]>("view", { ...request, leaf: this.chosen.leaf, columns: width });
        const [svg, words] = chart(columns, [request.start, request.end], width);
        return [svg, quiet(words)];
    }

    private async table({ start, ...request }: { start: number }, { count, leaves }: Listed): Promise<Child[]> {
        const rows = await ask<string[][]>("view", { ...request, start, end: start + ROWS });
        const turn = (text: string, to: number, disabled: boolean): HTMLElement =>
            make("button", { ariaLabel: text, disabled, onclick: () => this.choose({ start: to }) }, text);
        return [
            row(
                turn("Previous", Math.max(0, start - ROWS), start === 0),
                turn("Next", start + ROWS, start + ROWS >= count),
                `${count.toLocaleString("en")} in all`,
            ),
            table(
                ["element", ...leaves.map((leaf) => leaf || "value")],
                rows.map((cells, index) => [String(start + index), ...cells]),
            ),
        ];
    }
}

async function image(request: object): Promise<Child[]> {
    const { width, pixels, low, high } = await ask<Picture>("view", request);
    const data = new ImageData(new Uint8ClampedArray(pixels), width);
    const words = `Black is ${short(low ?? 0)}, and white is ${short(high ?? 0)}.`;
    const canvas = make("canvas", { width, height: data.height, role: "img", ariaLabel: words });
    canvas.getContext("2d")?.putImageData(data, 0, 0);
    return [canvas, quiet(words)];
}
