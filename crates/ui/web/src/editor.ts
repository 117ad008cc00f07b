// One file in CodeMirror, with notes under its lines and heat beside them.

import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { bracketMatching, indentOnInput, indentUnit, syntaxHighlighting } from "@codemirror/language";
import { lintGutter, lintKeymap, setDiagnostics } from "@codemirror/lint";
import { searchKeymap } from "@codemirror/search";
import {
    EditorState,
    type Extension,
    RangeSet,
    type RangeValue,
    StateEffect,
    type StateEffectType,
    StateField,
} from "@codemirror/state";
import {
    Decoration,
    EditorView,
    GutterMarker,
    gutter,
    highlightActiveLine,
    keymap,
    lineNumbers,
} from "@codemirror/view";
import { classHighlighter } from "@lezer/highlight";
import type { Document, Note } from "./api";
import { make } from "./dom";
import type { Tab } from "./tabs";

class Heat extends GutterMarker {
    constructor(
        private readonly count: number,
        private readonly share: number,
    ) {
        super();
    }
    toDOM(): HTMLElement {
        const bar = make("div", { className: "heat" }, this.count.toLocaleString("en", { notation: "compact" }));
        bar.style.setProperty("--share", `${100 * this.share}%`);
        return bar;
    }
}

/** Marks that follow the text as it is edited, until an effect replaces them. */
function marks<Mark extends RangeValue>(replace: StateEffectType<RangeSet<Mark>>): StateField<RangeSet<Mark>> {
    return StateField.define({
        create: () => RangeSet.empty as RangeSet<Mark>,
        update: (old, change) => change.effects.find((effect) => effect.is(replace))?.value ?? old.map(change.changes),
    });
}

const setNotes = StateEffect.define<RangeSet<Decoration>>();
const setHeat = StateEffect.define<RangeSet<GutterMarker>>();
const [notes, heat] = [marks(setNotes), marks(setHeat)];

export class Editor {
    private readonly view: EditorView;
    private saved: Document = { path: "", text: "", stamp: null };

    constructor(
        private readonly tab: Tab,
        private readonly own: Extension,
        private readonly onChange: () => void,
    ) {
        this.view = new EditorView({ parent: tab.panel });
    }

    get document(): Document {
        return { ...this.saved, text: this.view.state.doc.toString() };
    }
    get isEdited(): boolean {
        return this.document.text !== this.saved.text;
    }
    get needsSaving(): boolean {
        return this.saved.path !== "" && (this.isEdited || this.saved.stamp === null);
    }

    open(document: Document): void {
        const extensions = [
            this.own,
            EditorView.lineWrapping,
            [gutter({ markers: (view) => view.state.field(heat) }), lintGutter(), lineNumbers(), highlightActiveLine()],
            [
                history(),
                indentOnInput(),
                indentUnit.of("    "),
                bracketMatching(),
                syntaxHighlighting(classHighlighter),
            ],
            keymap.of([
                ...defaultKeymap.filter(({ key }) => key !== "Mod-Enter"),
                ...historyKeymap,
                ...searchKeymap,
                ...lintKeymap,
            ]),
            [
                notes,
                heat,
                EditorView.decorations.from(notes),
                EditorView.contentAttributes.of({ "aria-label": document.path }),
            ],
            EditorView.updateListener.of((update) => {
                if (!update.docChanged) return;
                this.markSaved(this.saved);
                this.onChange();
            }),
        ];
        this.view.setState(EditorState.create({ doc: document.text, extensions }));
        this.markSaved(document);
    }

    markSaved(document: Document): void {
        this.saved = document;
        this.tab.title = `${document.path.split("/").at(-1) || "No source"}${this.needsSaving ? " •" : ""}`;
    }

    /** The same text again is no change, which would clear the notes of the last run. */
    replace(text: string): void {
        if (text === this.document.text) return;
        this.view.dispatch({ changes: { from: 0, to: this.view.state.doc.length, insert: text } });
    }

    private line(number: number): { from: number; to: number } {
        return this.view.state.doc.line(Math.max(1, Math.min(number, this.view.state.doc.lines)));
    }

    annotate(all: Note[]): void {
        const underlined = all.map(({ line, column, length, severity, message }) => {
            const { from, to } = this.line(line);
            const start = Math.min(from + column - 1, to);
            return { from: start, to: Math.min(start + (length ?? 1), to), severity, message };
        });
        // The style sheet draws them, since typing beside a block widget can swallow the line's end.
        const lines = [...new Set(all.map(({ line }) => line))].map((number) => {
            const own = all.filter(({ line }) => line === number);
            const severity = own.some((note) => note.severity === "error") ? "error" : "warning";
            const attributes = { "data-severity": severity, "data-note": own.map(({ message }) => message).join("\n") };
            return Decoration.line({ attributes }).range(this.line(number).from);
        });
        this.view.dispatch(setDiagnostics(this.view.state, underlined), {
            effects: setNotes.of(Decoration.set(lines, true)),
        });
    }

    /** Takes a count for each line. */
    showHeat(counts: [number, number][]): void {
        const most = Math.max(1, ...counts.map(([, count]) => count));
        const bars = counts
            .filter(([, count]) => count > 0)
            .map(([line, count]) => new Heat(count, count / most).range(this.line(line).from));
        this.view.dispatch({ effects: setHeat.of(RangeSet.of(bars, true)) });
    }

    goTo(line: number): void {
        this.tab.show();
        this.view.dispatch({ selection: { anchor: this.line(line).from }, scrollIntoView: true });
        this.view.focus();
    }
}
