// The workbench in Chromium. Screenshots are left in target/screenshots.
import assert from "node:assert/strict";
import path from "node:path";
import { after, before, test } from "node:test";
import { TARGET, serve, startBrowser } from "./support.mjs";

const SMOOTH = `// Averages each sample with its neighbours.
kernel void smooth(global const float *signal,
                   global float *result, int count) {
    int i = get_global_id(0);
    float left = signal[max(i - 1, 0)];
    float right = signal[min(i + 1, count - 1)];
    result[i] = (left + signal[i] + right) / 3;
}
`;
const SMOOTH_LAUNCH = `source = "smooth.cl"
global = [256] # one for each sample
local = [64]

[args]
signal = { len = 256, fill = "iota" }
result = { len = 256 }
count = 256
`;
const MARKUP = "<img src=x onerror=alert(1)>";
let browser;
before(async () => (browser = await startBrowser()));
after(() => browser.close());

async function visit(context, files) {
    const server = await serve(files);
    const page = await browser.newPage({ viewport: { width: 1280, height: 720 } });
    const complaints = [];
    page.setDefaultTimeout(60_000);
    page.on("pageerror", (error) => complaints.push(error.message));
    page.on("console", (message) => /Content Security/.test(message.text()) && complaints.push(message.text()));
    context.after(async () => {
        await page.close();
        await server.close();
        assert.deepEqual(complaints, []);
    });
    const sees = (selector, hasText) => page.locator(`${selector}:visible`, { hasText }).first().waitFor();
    const show = (name) => page.getByRole("tab", { name }).click();
    const shoot = (name) => page.screenshot({ path: path.join(TARGET, "screenshots", `workbench-${name}.png`) });
    const retype = async (number, text) => {
        await page
            .locator(".cm-line:visible")
            .nth(number - 1)
            .click({ position: { x: 50, y: 8 } });
        for (const key of ["End", "Shift+Home"]) await page.keyboard.press(key);
        await page.keyboard.insertText(text);
    };
    await page.goto(server.address);
    await sees("#status", "Compiles");
    return { page, server, sees, show, shoot, retype, run: () => page.keyboard.press("Control+Enter") };
}

test("a kernel is edited, mended, run and charted", async (context) => {
    const files = { "smooth.cl": SMOOTH, "smooth.toml": SMOOTH_LAUNCH };
    const { page, server, sees, show, shoot, retype, run } = await visit(context, files);
    await retype(6, "float right = signl[i + 1];");
    await sees(`[data-note*="undeclared identifier 'signl'"]`, "signl");
    await sees("#status", "1 compile error");
    await shoot("compile-error");

    await retype(6, "float right = signal[i + 1];");
    await sees("#status", "Compiles");
    await run();
    await sees(".finding", /out-of-bounds: read of 4 bytes just past the end of `signal`.*smooth\.cl:6/s);
    await sees("[data-note^=out-of-bounds]", "right");
    await shoot("finding");
    await page.emulateMedia({ colorScheme: "dark" });
    await shoot("finding-dark");

    await retype(6, "float right = signal[min(i + 1, count - 1)];");
    await run();
    await sees("#status", "No findings");
    await page.getByRole("img", { name: "Elements 0 to 255 range from 0.333333 to 254.667." }).waitFor();
    assert.equal(server.read("smooth.cl"), SMOOTH);

    await page.getByLabel("signal content").selectOption("random");
    await run();
    await page.getByRole("img", { name: /^Elements 0 to 255 range from 0\.\d+ to 0\.\d+\.$/ }).waitFor();
    assert.match(server.read("smooth.toml"), /# one for each sample\n.*signal = \{.*fill = "random"/s);
    await shoot("chart-dark");
    await page.emulateMedia({ colorScheme: "light" });
    await shoot("chart");
    await page.getByLabel("as", { exact: true }).selectOption("table");
    await sees("tr", /^2550\.\d+$/);
    await page.getByLabel("as", { exact: true }).selectOption("image");
    await page.getByRole("img", { name: "Black is 0, and white is 1." }).waitFor();
    await shoot("image");

    await show("Profile");
    await sees("th", "global bytes read");
    await sees(".heat", /\d/);
    await shoot("profile");
    await show("Work sizes");
    await page.getByRole("button", { name: "Compare" }).click();
    await sees("tr", /^128\d+\.\d+/);
    await shoot("sizes");
    for (const [tab, text] of [
        ["API log", "clEnqueueNDRangeKernel"],
        ["Device", "gridstep"],
        ["Host code", "clCreateKernel"],
    ]) {
        await show(tab);
        await sees("#results [role=tabpanel]", text);
        await shoot(tab.split(" ")[0].toLowerCase());
    }
});

test("an empty folder opens an example, which runs from the keyboard", async (context) => {
    const { page, server, sees, run } = await visit(context, {});
    await run();
    await sees("#status", "No findings");
    assert.match(server.read("wave.toml"), /source = "wave.cl"/);
    await page.getByRole("tab", { name: "Data" }).focus();
    await page.keyboard.press("ArrowRight");
    await sees("[role=tabpanel]", "The kernel printed nothing.");
});

test("what a kernel prints is listed by work-item, and stays text", async (context) => {
    const kernel = `kernel void talk(global int *x) {\n    printf("${MARKUP} %d\\n", (int)get_global_id(0));\n    x[-1] = 0; // ${MARKUP}\n}\n`;
    const { page, sees, show, run } = await visit(context, { "talk.cl": kernel });
    await run();
    await sees(".finding", MARKUP);
    await show("printf");
    await page.getByLabel("only work-item").fill("17");
    await page.keyboard.press("Enter");
    await sees("table", new RegExp(`^work-itemtext17<img src=x onerror=alert\\(1\\)> 17$`));
    assert.equal(await page.locator("img:not(.cm-widgetBuffer)").count(), 0);
});

test("a kernel that does not end is stopped", async (context) => {
    const kernel =
        "kernel void spin(volatile global ulong *x) {\n    for (ulong n = 1; n; n++) x[get_global_id(0)] = n;\n}\n";
    const { page, sees, retype, run } = await visit(context, { "spin.cl": kernel });
    await run();
    await sees("#status", "Running");
    await page.waitForTimeout(500);
    await page.getByRole("button", { name: "Stop" }).click();
    await sees("#status", "Stopped");
    await retype(2, "x[get_global_id(0)] = 1;");
    await run();
    await sees("#status", "No findings");
});

test("a CUDA kernel runs", async (context) => {
    const kernel = "__global__ void twice(int *x) {\n    x[threadIdx.x + 1] *= 2;\n}\n";
    const launch = 'source = "twice.cu"\ngrid = [1]\nblock = [4]\n[args]\nx = [1, 2, 3, 4]\n';
    const { sees, run } = await visit(context, { "twice.cu": kernel, "twice.toml": launch });
    await run();
    await sees(".finding", /out-of-bounds.*twice\.cu:2.*thread 3/s);
});

test("the form changes an argument that is given by position", async (context) => {
    const launch = SMOOTH_LAUNCH.replace("count = 256", "2 = 256");
    const { page, server, sees, run } = await visit(context, { "smooth.cl": SMOOTH, "smooth.toml": launch });
    await page.getByLabel("count", { exact: true }).fill("128");
    await run();
    await sees("#status", "No findings");
    assert.equal(server.read("smooth.toml"), launch.replace("2 = 256", "2 = 128"));
});
