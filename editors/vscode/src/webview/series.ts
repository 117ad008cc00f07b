/** The values of a view in one form, whether they come from work-items or from a buffer. */

import type { Content, Element, Id, Survey } from "../protocol";

export interface Series {
    length: number;
    components: number;
    /** The length of a row, if the values have rows of their own. */
    width: number | undefined;
    /** Whether they are bytes, which a picture shows unscaled. */
    isBytes: boolean;
    /** The index of the work-item in focus. */
    focus?: number;
    name(index: number): string;
    text(index: number): string;
    /** NaN where there is no number. */
    number(index: number, component: number): number;
    id?(index: number): Id;
}

export const UNDEFINED = "<undefined>";

/** gdb writes a vector in braces, and a character's number before its glyph. */
function numbersIn(text: string | null): number[] {
    const parts = text?.match(/^\{([^{}]*)\}$/)?.[1]?.split(", ") ?? [text ?? ""];
    const words: Record<string, number> = { true: 1, false: 0, inf: Infinity, "-inf": -Infinity };
    return parts.map((part) => part.replace(/^\w+ = /, "")).map((part) => words[part] ?? parseFloat(part));
}

export function ofSurvey({ first, size, dimensions, focus, values }: Survey): Series {
    const [numbers, [width, height]] = [values.map(numbersIn), size];
    const id = (index: number): Id => [
        first[0] + (index % width),
        first[1] + (Math.floor(index / width) % height),
        first[2] + Math.floor(index / width / height),
    ];
    return {
        length: values.length,
        components: numbers.reduce((most, some) => Math.max(most, some.length), 1),
        width: values.length > width ? width : undefined,
        isBytes: false,
        focus: values.findIndex((_, index) => id(index).join() === focus.join()),
        name: (index) => id(index).slice(0, dimensions).join(", "),
        text: (index) => values[index] ?? "–",
        number: (index, component) => numbers[index]?.[component] ?? NaN,
        id,
    };
}

function bytesOf(base64: string): Uint8Array {
    const text = atob(base64);
    const bytes = new Uint8Array(text.length);
    for (let index = 0; index < text.length; index++) bytes[index] = text.charCodeAt(index);
    return bytes;
}

function fromHalf(bits: number): number {
    const [sign, exponent, fraction] = [bits >> 15 ? -1 : 1, (bits >> 10) & 31, (bits & 1023) / 1024];
    if (exponent === 31) return fraction ? NaN : sign * Infinity;
    return sign * (exponent ? (1 + fraction) * 2 ** (exponent - 15) : fraction * 2 ** -14);
}

function reader(view: DataView, { encoding, size }: Element): (at: number) => number | bigint {
    const readers: Record<string, (at: number) => number | bigint> = {
        float2: (at) => fromHalf(view.getUint16(at, true)),
        float4: (at) => view.getFloat32(at, true),
        float8: (at) => view.getFloat64(at, true),
        signed1: (at) => view.getInt8(at),
        signed2: (at) => view.getInt16(at, true),
        signed4: (at) => view.getInt32(at, true),
        signed8: (at) => view.getBigInt64(at, true),
        unsigned2: (at) => view.getUint16(at, true),
        unsigned4: (at) => view.getUint32(at, true),
        unsigned8: (at) => view.getBigUint64(at, true),
    };
    return readers[encoding + size] ?? ((at) => view.getUint8(at));
}

/** The fewest digits that give the same float. */
function shortest(value: number): string {
    const digits = [6, 7, 8].find((digits) => Math.fround(Number(value.toPrecision(digits))) === value) ?? 9;
    return String(Number(value.toPrecision(digits)));
}

/** A vector of three takes the room of four. */
export const strideOf = ({ size, components }: Element): number => size * (components === 3 ? 4 : components);

/** `offset` is the number of bytes that come before the content. */
export function ofContent(content: Content, element: Element, offset: number): Series {
    const [bytes, defined] = [bytesOf(content.data), content.defined && bytesOf(content.defined)];
    const [read, stride] = [reader(new DataView(bytes.buffer), element), strideOf(element)];
    const { encoding, size, components } = element;
    const at = (index: number, component: number): number | bigint | undefined => {
        const start = index * stride + component * size;
        for (let byte = start; defined && byte < start + size; byte++) if (defined[byte] !== 255) return undefined;
        return read(start);
    };
    const show = (value: number | bigint | undefined): string =>
        value === undefined ? UNDEFINED : encoding === "float" && size < 8 ? shortest(Number(value)) : String(value);
    return {
        length: Math.floor(bytes.length / stride),
        components,
        width: content.width ?? undefined,
        isBytes: encoding === "unsigned" && size === 1,
        name: (index) => String(index + Math.floor(offset / stride)),
        text(index) {
            const parts = Array.from({ length: components }, (_, component) => show(at(index, component)));
            return components === 1 ? parts.join() : `{${parts.join(", ")}}`;
        },
        number: (index, component) => Number(at(index, component)),
    };
}

/** Of the finite numbers. It is empty, with the ends swapped, if there are none. */
export function extent(series: Series, components = series.components): [number, number] {
    let [low, high] = [Infinity, -Infinity];
    for (let index = 0; index < series.length; index++) {
        for (let component = 0; component < components; component++) {
            const value = series.number(index, component);
            if (value < low && value > -Infinity) low = value;
            if (value > high && value < Infinity) high = value;
        }
    }
    return [low, high];
}

export const brief = (value: number): string => String(Number(value.toPrecision(6)));
