// The launch file as a form. It keeps nothing of its own: each change is an edit of the file's text.

import type { Checked, Parameter, Value, Values } from "./api";
import { type Child, choice, field, labelled, make, quiet, row } from "./dom";

/** Takes the keys that lead to a value, and the value in TOML, or null to remove it. */
export type Edit = (...changes: [string[], string | null][]) => void;

const FILLS = ["undefined", "iota", "random", "constant", "file", "as written"] as const;
const SOURCES = ["fill", "file", "values", "seed", "range"];

const quoted = (text: string): string => JSON.stringify(text);

function sizes(key: string, value: Value | undefined, edit: Edit): HTMLElement {
    const change = (text: string): void => edit([[key], text ? `[${text.split(/[\s,x×]+/).join(", ")}]` : null]);
    return labelled(
        key,
        field((value?.toml ?? "").replace(/[[\]]/g, "").replace(/,\s*/g, " x "), change, "any"),
        "short",
    );
}

function buffer({ name, suggestion }: Parameter, place: string[], { entries }: Value, edit: Edit): HTMLElement {
    const { len, fill, file, values } = entries ?? {};
    const at = (key: string): string[] => [...place, key];
    const kind = values ? "as written" : file ? "file" : fill ? (fill.text ?? "constant") : "undefined";
    const choose = (index: number): void => {
        const chosen = FILLS[index] ?? "undefined";
        if (chosen === "as written") return edit([place, "[1, 2, 3, 4]"]);
        const own: [string[], string | null] =
            chosen === "file"
                ? [at("file"), quoted(`${name}.csv`)]
                : [at("fill"), chosen === "constant" ? "0" : quoted(chosen)];
        const length = chosen === "file" ? null : (len?.toml ?? /\d+/.exec(suggestion)?.[0] ?? null);
        edit(...SOURCES.map((key): [string[], null] => [at(key), null]), own, [at("len"), length]);
    };
    const named = (text: string, control: HTMLElement, className?: string): HTMLElement =>
        labelled(text, Object.assign(control, { ariaLabel: `${name} ${text}` }), className);
    const controls = [
        named(
            "length",
            field(len?.toml ?? "", (text) => edit([at("len"), text || null])),
            "short",
        ),
        named(
            "content",
            choice(
                [...FILLS],
                FILLS.findIndex((known) => known === kind),
                choose,
            ),
        ),
    ];
    if (kind === "constant")
        controls.push(
            named(
                "of",
                field(fill?.toml ?? "", (text) => edit([at("fill"), text || "0"])),
                "short",
            ),
        );
    if (kind === "file")
        controls.push(
            named(
                "from",
                field(file?.text ?? "", (text) => edit([at("file"), quoted(text)])),
                "wide",
            ),
        );
    return row(...controls);
}

function argument(parameter: Parameter, position: number, given: Values, edit: Edit): Child[] {
    const { name, type, kind, suggestion } = parameter;
    // One that the file gives by its position is changed there.
    const key = !given[name] && given[position] ? String(position) : name;
    const place = ["args", key];
    const value = given[key];
    const whole = Object.assign(
        field(value?.toml ?? "", (text) => edit([place, text || suggestion]), suggestion),
        { className: "wide", ariaLabel: name },
    );
    const adder = make("button", { ariaLabel: name, onclick: () => edit([place, suggestion]) }, `Add as ${suggestion}`);
    const isPlainBuffer = kind === "buffer" && value?.entries && !value.entries.values && !value.entries.same_as;
    return [
        make("code", {}, name),
        make("code", { className: "quiet" }, type),
        !value ? row(adder) : isPlainBuffer ? buffer(parameter, place, value, edit) : whole,
    ];
}

export function form({ isCuda, kernels, kernel, parameters, values }: Checked, edit: Edit): Child[] {
    const given = values.args?.entries ?? {};
    const keys = [
        values.grid || (isCuda && !values.global) ? "grid" : "global",
        values.block || (isCuda && !values.local) ? "block" : "local",
    ];
    const strays = Object.keys(given).filter(
        (key) => parameters && !/^\d+$/.test(key) && parameters.every(({ name }) => name !== key),
    );
    const remover = (key: string): Child[] => [
        make("code", {}, key),
        make("span", { className: "warning" }, "no such parameter"),
        row(make("button", { ariaLabel: `Remove ${key}`, onclick: () => edit([["args", key], null]) }, "Remove")),
    ];
    const top = row(
        labelled(
            "kernel",
            choice(kernels ?? [], (kernels ?? []).indexOf(kernel ?? ""), (index) =>
                edit([["kernel"], quoted(kernels?.[index] ?? "")]),
            ),
        ),
        ...keys.map((key) => sizes(key, values[key], edit)),
        labelled(
            "options",
            field(values.options?.text ?? "", (text) => edit([["options"], text ? quoted(text) : null]), "-D N=4"),
            "wide",
        ),
    );
    const rows = (parameters ?? []).flatMap((parameter, index) => argument(parameter, index, given, edit));
    return [
        top,
        parameters
            ? make("div", { className: "arguments" }, ...rows, ...strays.flatMap(remover))
            : quiet("Choose a kernel."),
    ];
}
