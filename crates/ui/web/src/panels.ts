// The results that are plain lists: findings, printed lines, API calls and devices.

import type { Ended, Finding, Place, Results } from "./api";
import { type Child, counted, field, labelled, make, quiet, refill, row, table } from "./dom";

const MOST_ROWS = 2000;

export function findings(ended: Ended, mismatches: Finding[], goTo: (place: Place) => void): Child[] {
    const card = ({ kind, severity, message, text, places: [first] }: Finding): HTMLElement => {
        const link = first?.line
            ? make("button", { className: "link", onclick: () => goTo(first) }, `${first.file}:${first.line}`)
            : "";
        const details = text.split("\n").slice(2).join("\n");
        return make(
            "article",
            { className: `finding ${severity}` },
            make("h2", {}, `${kind}: ${message}`),
            link,
            make("pre", {}, details),
        );
    };
    const cards = [...ended.findings, ...mismatches].map(card);
    if (ended.wasStopped) return [quiet("You stopped the launch."), ...cards];
    if (!ended.hasFinished) return [...cards, make("pre", { className: "error" }, ended.log)];
    return cards.length ? cards : [make("p", { className: "good" }, "No check found anything in this run.")];
}

export function printed({ printed: calls, isCut }: Results): Child[] {
    if (!calls.length) return [quiet("The kernel printed nothing.")];
    const list = make("div");
    const filter = (wanted: string): void => {
        const digits = (text: string): string => (text.match(/\d+/g) ?? []).join();
        const chosen = calls.filter(([item]) => !wanted || digits(item) === digits(wanted));
        const rows = chosen.slice(0, MOST_ROWS).map(([item, text]) => [item, text.trimEnd()]);
        const rest = chosen.length > MOST_ROWS || isCut ? `These are the first ${counted(rows.length, "line")}.` : "";
        refill(list, table(["work-item", "text"], rows, "text"), quiet(rest));
    };
    filter("");
    return [row(labelled("only work-item", field("", filter, "all"), "short")), list];
}

export function calls(text: string): Child[] {
    // What comes before is the loader's search for devices.
    const own = text.slice(Math.max(0, text.indexOf("clCreateContext")));
    const rows = own.split("\n").flatMap((line) => {
        const [, name, given, result] = /(\w+)\((.*)\) = (.*)$/.exec(line) ?? [];
        return name ? [[name, `${given}\n→ ${result}`]] : [];
    });
    return [table(["call", "arguments and result"], rows, "text")];
}

/** Takes what `gridstep info` prints. */
export function devices(text: string): Child[] {
    return text
        .trim()
        .split(/\n(?=\S)/)
        .flatMap((part) => {
            const [title = "", ...facts] = part.trim().split("\n");
            const rows = facts.map((fact) => [fact.slice(0, 18).trim(), fact.slice(18)]);
            return rows.length ? [make("h2", {}, title), table([], rows, "text")] : [quiet(title)];
        });
}
