// What the server is asked, and what it answers.

export interface Document {
    path: string;
    text: string;
    stamp: string | null;
}
export interface Texts {
    launch: Document;
    source: Document;
}
export type Severity = "error" | "warning";
export interface Note {
    line: number;
    column: number;
    length?: number;
    severity: Severity;
    message: string;
}
export interface Value {
    toml: string;
    text: string | null;
    entries: Values | null;
}
export type Values = Partial<Record<string, Value>>;
export interface Parameter {
    name: string;
    type: string;
    kind: "value" | "buffer" | "local" | "image" | "sampler";
    suggestion: string;
}
export interface Checked {
    isCuda: boolean;
    log: string;
    diagnostics: Note[];
    kernels: string[] | null;
    kernel: string | null;
    parameters: Parameter[] | null;
    values: Values;
}
export interface Place {
    file: string | null;
    line: number | null;
    column: number | null;
    length: number | null;
    label: string | null;
}
export interface Finding {
    kind: string;
    severity: Severity;
    message: string;
    text: string;
    places: Place[];
}
export interface Listed {
    name: string;
    argument: number;
    is_output: boolean;
    count: number;
    leaves: string[];
    width: number | null;
}
export interface Ended {
    wasStopped: boolean;
    hasFinished: boolean;
    log: string;
    findings: Finding[];
}
export interface Results extends Ended {
    printed: [string, string][];
    isCut: boolean;
    calls: string;
    mismatches: [number, string][];
    arrays: Listed[];
}
export type Count =
    | "runs"
    | "instructions"
    | "divergent_branches"
    | "global_read"
    | "global_written"
    | "excess_sectors"
    | "local_read"
    | "local_written"
    | "bank_conflicts";
export interface Memory {
    used: number;
    limit: number;
}
export interface KernelProfile {
    local_memory: Memory;
    constant_memory: Memory;
    private_memory: Memory;
    total: Record<Count, number>;
    lines: { file: string; line: number; counts: Record<Count, number> }[];
}
export interface Profiled extends Ended {
    profile: { warp_size: number; kernels: KernelProfile[] } | null;
    source: string;
}
export interface Timed extends Ended {
    times: ({ Ok: number } | { Err: string })[] | null;
}
/** The lowest and highest numbers of a stretch, and how many are not finite. */
export type Column = [number | null, number | null, number];
export interface Picture {
    width: number;
    pixels: number[];
    low: number | null;
    high: number | null;
}

export async function ask<Reply>(name: string, request: object = {}): Promise<Reply> {
    const response = await fetch(`api/${name}`, { method: "POST", body: JSON.stringify(request) }).catch(() => {
        throw new Error("The server is gone. Start `gridstep ui` again.");
    });
    if (!response.ok) throw new Error(await response.text());
    return (await response.json()) as Reply;
}
