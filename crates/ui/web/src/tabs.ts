// Tabs, between which the arrow keys move.

import { make } from "./dom";

export class Tab {
    readonly panel = make("div", { role: "tabpanel", hidden: true });
    readonly button = make("button", { role: "tab", tabIndex: -1 });
    onShown = (): void => {};

    constructor(
        private readonly all: Tab[],
        title: string,
    ) {
        this.title = title;
        this.button.onclick = () => this.show();
        this.button.onkeydown = (event) => {
            const index = {
                ArrowLeft: all.indexOf(this) - 1,
                ArrowRight: (all.indexOf(this) + 1) % all.length,
                Home: 0,
                End: -1,
            }[event.key];
            const next = index === undefined ? undefined : all.at(index);
            next?.show();
            next?.button.focus();
        };
    }

    set title(text: string) {
        this.button.textContent = this.panel.ariaLabel = text;
    }

    show(): void {
        for (const tab of this.all) {
            Object.assign(tab.button, { ariaSelected: String(tab === this), tabIndex: tab === this ? 0 : -1 });
            tab.panel.hidden = tab !== this;
        }
        this.onShown();
    }
}

export function addTabs<Name extends string>(parent: HTMLElement, titles: Record<Name, string>): Record<Name, Tab> {
    const all: Tab[] = [];
    const named = Object.entries<string>(titles).map(([name, title]) => [name, new Tab(all, title)] as const);
    all.push(...named.map(([, tab]) => tab));
    parent.append(make("div", { role: "tablist" }, ...all.map((tab) => tab.button)), ...all.map((tab) => tab.panel));
    all[0]?.show();
    return Object.fromEntries(named) as Record<Name, Tab>;
}
