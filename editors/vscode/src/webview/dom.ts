/** What the drawings share. */

/** Makes an element. Strings among its children become text, never markup. */
export function make<Tag extends keyof HTMLElementTagNameMap>(
    tag: Tag,
    properties: Partial<HTMLElementTagNameMap[Tag]> = {},
    ...children: (Node | string)[]
): HTMLElementTagNameMap[Tag] {
    const element = Object.assign(document.createElement(tag), properties);
    element.append(...children);
    return element;
}

/** A colour of the editor's theme. */
export function colour(name: string): string {
    return getComputedStyle(document.documentElement).getPropertyValue(`--vscode-${name}`);
}

/** What a drawing gives back: its element, and the index of the value under the pointer. */
export interface Drawing {
    element: HTMLElement;
    indexAt(event: MouseEvent): number | undefined;
}

/** Says why there is no drawing. */
export function excuse(text: string): Drawing {
    return { element: make("p", {}, text), indexAt: () => undefined };
}
