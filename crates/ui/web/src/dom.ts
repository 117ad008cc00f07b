// Builds elements. Strings only ever become text.

export type Child = Node | string;

export function make<Tag extends keyof HTMLElementTagNameMap>(
    tag: Tag,
    properties: Partial<HTMLElementTagNameMap[Tag]> = {},
    ...children: Child[]
): HTMLElementTagNameMap[Tag] {
    const element = Object.assign(document.createElement(tag), properties);
    element.append(...children);
    return element;
}

export function byId<Element extends HTMLElement>(id: string): Element {
    return document.getElementById(id) as Element;
}

export function quiet(text: string): HTMLElement {
    return make("p", { className: "quiet" }, text);
}

export function row(...children: Child[]): HTMLElement {
    return make("div", { className: "row" }, ...children);
}

export function labelled(text: string, control: HTMLElement, className = ""): HTMLElement {
    control.ariaLabel ??= text;
    return make("label", { className }, text, control);
}

export function choice(options: string[], selected: number, onChange: (index: number) => void): HTMLSelectElement {
    const select = make(
        "select",
        { onchange: () => onChange(select.selectedIndex) },
        ...options.map((text) => make("option", {}, text)),
    );
    select.selectedIndex = selected;
    return select;
}

export function field(value: string, onChange: (value: string) => void, placeholder = ""): HTMLInputElement {
    const input = make("input", {
        value,
        placeholder,
        spellcheck: false,
        onchange: () => onChange(input.value.trim()),
    });
    return input;
}

export function table(headings: string[], rows: Child[][], className = ""): HTMLTableElement {
    const body = make("tbody");
    for (const cells of rows) body.append(make("tr", {}, ...cells.map((cell) => make("td", {}, cell))));
    return make(
        "table",
        { className },
        make("thead", {}, make("tr", {}, ...headings.map((text) => make("th", {}, text)))),
        body,
    );
}

export function counted(count: number, noun: string): string {
    return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

/** Replaces the content, and leaves the keyboard's focus on the control with the same label. */
export function refill(parent: HTMLElement, ...children: Child[]): void {
    const focused = parent.contains(document.activeElement) ? document.activeElement : null;
    parent.replaceChildren(...children);
    const successor = [...parent.querySelectorAll<HTMLElement>("[aria-label]")].find(
        (element) => element.ariaLabel === focused?.ariaLabel,
    );
    successor?.focus();
}

/** Runs work that nobody waits for, and shows why it failed. */
export function attempt(work: Promise<unknown>): void {
    work.catch((error: unknown) => warn(error instanceof Error ? error.message : String(error)));
}

export function warn(text: string): void {
    Object.assign(byId("alert"), { textContent: text, hidden: text === "" });
}
