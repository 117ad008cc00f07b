// For the benchmark: prints the seconds that a run of 16 million work-items takes, and the slowest of three charts.
import { serve, startBrowser } from "./support.mjs";

const COUNT = 1 << 24;
const server = await serve({
    "k.cl": "kernel void k(global float *x) { x[get_global_id(0)] = get_global_id(0) % 1000; }",
    "k.toml": `source = "k.cl"\nglobal = [${COUNT}]\nlocal = [256]\nargs.x = { len = ${COUNT} }`,
});
const browser = await startBrowser();
try {
    const page = await browser.newPage();
    const time = async (action, sign) => {
        const started = performance.now();
        await action();
        await sign.waitFor();
        return (performance.now() - started) / 1000;
    };
    await time(() => page.goto(server.address), page.getByText("Compiles"));
    await page.getByRole("tab", { name: "printf" }).click();
    const run = await time(() => page.keyboard.press("Control+Enter"), page.getByText("No findings"));
    const chartFrom = (start) =>
        page.getByRole("img", { name: `Elements ${start} to ${COUNT - 1} range from 0 to 999.` });
    const charts = [await time(() => page.getByRole("tab", { name: "Data" }).click(), chartFrom(0))];
    for (const start of [1, 2]) {
        await page.getByLabel("from", { exact: true }).fill(String(start));
        charts.push(await time(() => page.keyboard.press("Enter"), chartFrom(start)));
    }
    console.log(run, Math.max(...charts));
} finally {
    await browser.close();
    await server.close();
}
