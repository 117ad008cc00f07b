// The profile, and the comparison of work sizes.

import type { Count, KernelProfile, Profiled, Timed } from "./api";
import { type Child, choice, field, labelled, make, quiet, refill, row, table } from "./dom";
import type { Editor } from "./editor";

const COUNTS: [Count, string][] = [
    ["instructions", "instructions"],
    ["runs", "runs"],
    ["divergent_branches", "divergent branches"],
    ["global_read", "global bytes read"],
    ["global_written", "global bytes written"],
    ["excess_sectors", "uncoalesced sectors"],
    ["local_read", "local bytes read"],
    ["local_written", "local bytes written"],
    ["bank_conflicts", "bank conflicts"],
];

function memories(kernel: KernelProfile): HTMLElement {
    const rows = (["local", "constant", "private"] as const).map((space) => {
        const { used, limit } = kernel[`${space}_memory`];
        return [
            space,
            used.toLocaleString("en"),
            limit.toLocaleString("en"),
            make("meter", { max: limit, value: used }),
        ];
    });
    return table(["memory", "bytes used", "limit", ""], rows);
}

export function profile({ profile: data, source, log }: Profiled, editor: Editor): Child[] {
    const kernel = data?.kernels[0];
    if (!data || !kernel) return [make("pre", { className: "error" }, log)];
    const heat = (index: number): void => {
        const own = kernel.lines.filter(({ file }) => file === source);
        editor.showHeat(own.map(({ line, counts }) => [line, counts[COUNTS[index]?.[0] ?? "instructions"]]));
    };
    heat(0);
    const shown = COUNTS.filter(([count]) => kernel.lines.some(({ counts }) => counts[count] > 0));
    const rows = kernel.lines.map(({ file, line, counts }) => [
        file === source
            ? make("button", { className: "link", onclick: () => editor.goTo(line) }, String(line))
            : `${file.split("/").at(-1)}:${line}`,
        ...shown.map(([count]) => (counts[count] ? counts[count].toLocaleString("en") : "")),
    ]);
    return [
        row(
            labelled(
                "heat beside the source",
                choice(
                    COUNTS.map(([, name]) => name),
                    0,
                    heat,
                ),
            ),
        ),
        table(["line", ...shown.map(([, name]) => name)], rows),
        memories(kernel),
        quiet(`These are counts from a model, with warps of ${data.warp_size}, and not times.`),
    ];
}

export function workSizes(
    devices: string[],
    time: (device: string, sizes: string[]) => Promise<Timed>,
    attempt: (work: Promise<void>) => void,
): Child[] {
    let [device, sizes] = [devices[0] ?? "", "16, 32, 64, 128, 256"];
    const result = make("div");
    const compare = async (): Promise<void> => {
        const wanted = sizes
            .replace(/\s*x\s*/g, "x")
            .split(/[\s,]+/)
            .filter(Boolean);
        const { times, log, wasStopped } = await time(device, wanted);
        if (!times)
            return refill(
                result,
                wasStopped ? quiet("You stopped the launch.") : make("pre", { className: "error" }, log),
            );
        const slowest = Math.max(...times.map((time) => ("Ok" in time ? time.Ok : 0)));
        const rows = times.map((time, index): Child[] => {
            const size = wanted[index - 1] ?? "the file's";
            return "Ok" in time
                ? [size, (1000 * time.Ok).toFixed(4), make("meter", { max: slowest, value: time.Ok })]
                : [size, "", time.Err];
        });
        const method =
            device === "gridstep"
                ? "The virtual GPU's times are no guide to a real one's."
                : "Each is the fastest of five launches.";
        refill(result, table(["local size", "milliseconds", ""], rows), quiet(method));
    };
    const controls = row(
        labelled(
            "device",
            choice(devices, 0, (index) => (device = devices[index] ?? "")),
        ),
        labelled(
            "local sizes",
            field(sizes, (text) => (sizes = text), "8x8, 16x16"),
            "wide",
        ),
        make("button", { onclick: () => attempt(compare()) }, "Compare"),
    );
    return [controls, result];
}
