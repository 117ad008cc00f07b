/** The requests and events that `gridstep dap` adds to the protocol, and what a view is sent. */

export type Id = [number, number, number];

export interface WorkItem {
    name: string;
    kernel: string;
    isCuda: boolean;
    dimensions: number;
    globalId: Id;
    localId: Id;
    groupId: Id;
    globalSize: Id;
    /** Of its own group. The last one along an axis may be smaller than `enqueuedLocalSize`. */
    localSize: Id;
    enqueuedLocalSize: Id;
    numGroups: Id;
    globalOffset: Id;
}

export interface Survey {
    first: Id;
    size: Id;
    dimensions: number;
    focus: Id;
    /** Along the first axis first. Null for a work-item that does not come to the line. */
    values: (string | null)[];
}

export interface Element {
    encoding: "bool" | "signed" | "unsigned" | "float";
    size: number;
    components: number;
}

export interface Content {
    /** In bytes, of which `data` may be only a part. */
    size: number;
    element: Element;
    width: number | null;
    /** Both are in base64. The second has a bit set for each defined one, and is left out if all are. */
    data: string;
    defined?: string;
}

export interface ListedBuffer {
    number: number;
    noun: string;
    size: number;
    arguments: [kernel: string, name: string][];
    created: string;
}

export interface Location {
    file: string | null;
    line: number | null;
    /** These two are in bytes. */
    column: number | null;
    length?: number;
    role: string;
    source?: string;
    label?: string;
}

export interface Finding {
    id: string;
    kind: string;
    severity: "error" | "warning";
    message: string;
    locations: Location[];
    notes: string[];
    help: string | null;
}

/** What a view shows. */
export interface Query {
    kind: "across" | "buffer";
    expression: string;
    /** Of global ids. Without one, it is the present group. */
    range: string;
    /** In bytes. */
    offset: number;
}

export type Answer = { survey: Survey } | { content: Content } | { error: string };
export type ToView = ({ query: Query } & Answer) | { staleness: string };
export type FromView = { ask: Partial<Query> } | { switchTo: Id };
