/** Draws values as pixels. */

import { type Drawing, excuse, make } from "./dom";
import { extent, type Series } from "./series";

/** Browsers refuse a larger canvas. */
const LONGEST_SIDE = 16384;
const NO_NUMBER = [255, 0, 255, 255];

/** The divisor that is nearest to a square's side, unless that would leave a mere strip. */
export function likelyWidth(length: number): number {
    const side = Math.max(Math.ceil(Math.sqrt(length)), 1);
    for (let width = side; width <= 2 * side; width++) if (length % width === 0) return width;
    return side;
}

/** As in `save buffer`, bytes and floats from 0 to 1 keep their scale, and any other range is stretched. */
export function drawPicture(series: Series, width: number, room: [number, number]): Drawing {
    const [height, channels] = [Math.ceil(series.length / width), Math.min(series.components, 3)];
    if (width > LONGEST_SIDE || height > LONGEST_SIDE || height === 0) {
        return excuse(`A picture has 1 to ${LONGEST_SIDE} rows and columns. Change the width.`);
    }
    const [least, most] = series.isBytes ? [0, 255] : extent(series, channels);
    const [low, high] = least >= 0 && most <= 1 ? [0, 1] : [least, most];
    const [canvas, image] = [
        make("canvas", { width, height, className: "picture", ariaLabel: "Image" }),
        new ImageData(width, height),
    ];
    for (let index = 0; index < series.length; index++) {
        image.data[4 * index + 3] = 255;
        for (let channel = 0; channel < (channels === 2 ? 2 : 3); channel++) {
            const value = series.number(index, channel % channels);
            if (!Number.isFinite(value)) {
                image.data.set(NO_NUMBER, 4 * index);
                break;
            }
            image.data[4 * index + channel] = low < high ? (255 * (value - low)) / (high - low) : 128;
        }
    }
    canvas.getContext("2d")?.putImageData(image, 0, 0);
    const fit = Math.min(room[0] / width, room[1] / height);
    const scale = fit >= 1 ? Math.floor(fit) : fit;
    [canvas.style.width, canvas.style.height] = [`${width * scale}px`, `${height * scale}px`];
    return {
        element: canvas,
        indexAt: (event) => Math.floor(event.offsetY / scale) * width + Math.floor(event.offsetX / scale),
    };
}
