// The packaged extension in real VS Code: code-server, in Chromium. Screenshots are left in target/screenshots.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { after, before, test } from "node:test";
import { chromium } from "playwright-core";
import { GRIDSTEP, PATIENCE, TARGET, compile, folderWith, processesWith, until, workshop } from "./support.mjs";

const SETTINGS = {
    "workbench.startupEditor": "none",
    "workbench.colorTheme": "Default Dark Modern",
    "workbench.secondarySideBar.defaultVisibility": "hidden",
    "chat.disableAIFeatures": true,
    "editor.minimap.enabled": false,
    "editor.autoClosingBrackets": "never",
    "editor.quickSuggestions": { other: "off" },
    "files.autoSave": "off",
    "debug.toolBarLocation": "docked",
    "git.enabled": false,
    "extensions.ignoreRecommendations": true,
};
const mark = crypto.randomUUID();
// conda-forge's launcher splits arguments at spaces.
const data = fs.mkdtempSync(path.join(os.tmpdir(), "gridstep-vscode-"));
let server, browser, page, project, settingsFile;

const configure = (gridstep) =>
    fs.writeFileSync(settingsFile, JSON.stringify({ ...SETTINGS, "gridstep.path": gridstep }));

before(async () => {
    project = path.join(folderWith(), "ripple");
    fs.renameSync(
        folderWith(...["ripple.c", "ripple.cl", "prelude.h"].map((file) => path.join(workshop(), file))),
        project,
    );
    compile(project, "ripple.c");
    settingsFile = path.join(data, "Machine/settings.json");
    for (const scope of ["User", "Machine"]) fs.mkdirSync(path.join(data, scope));
    fs.writeFileSync(path.join(data, "User/settings.json"), JSON.stringify(SETTINGS));
    configure(GRIDSTEP);

    // It needs the Node.js that was installed with it.
    const PATH = `${path.join(TARGET, "code-server/bin")}:${process.env.PATH}`;
    const env = { ...process.env, PATH, mark, EXTENSIONS_GALLERY: "{}", XDG_CONFIG_HOME: data, XDG_DATA_HOME: data };
    const options = ["--user-data-dir", data, "--extensions-dir", path.join(data, "extensions")];
    execFileSync("code-server", [...options, "--install-extension", "gridstep.vsix"], {
        env,
        cwd: path.dirname(import.meta.dirname),
    });
    const quiet = ["telemetry", "update-check", "workspace-trust", "getting-started-override"].map(
        (name) => `--disable-${name}`,
    );
    server = spawn("code-server", [...options, ...quiet, "--auth", "none", "--bind-addr", "127.0.0.1:0"], {
        env,
        detached: true,
    });
    let log = "";
    server.stdout.on("data", (text) => (log += text));
    const [address] = await until(
        () => `code-server: ${log}`,
        () => log.match(/http:\/\/127\.0\.0\.1:\d+/),
    );

    const executablePath = execFileSync("sh", ["-c", "command -v chromium"], { encoding: "utf8" }).trim();
    browser = await chromium.launch({
        executablePath,
        args: ["--disable-gpu", "--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"],
    });
    page = await browser.newPage({ viewport: { width: 1440, height: 1000 } });
    page.setDefaultTimeout(PATIENCE);
    await page.goto(`${address}/?folder=${encodeURIComponent(project)}`);
});

after(async () => {
    await browser?.close();
    if (server) process.kill(-server.pid);
    await until("the end of code-server", () => processesWith(mark).length === 0);
    fs.rmSync(data, { recursive: true });
});

const shoot = (name) => page.screenshot({ path: path.join(TARGET, "screenshots", `${name}.png`) });
const sees = (selector, hasText, within = page) => within.locator(selector, { hasText }).first().waitFor();
const variable = (name, value) =>
    sees(".debug-variables .expression", new RegExp(`^\\s*${name}\\s*=\\s*${value}\\s*$`));
// A busy VS Code can leave the frame unselected, so the selection is not asked for.
const standsAt = (line) => sees(".debug-call-stack .line-number", new RegExp(`^${line}:1$`));
const view = () => page.frameLocator("iframe.webview:visible").last().frameLocator("#active-frame");

async function answer(prompt, text) {
    await sees(".quick-input-widget", prompt);
    await page.locator(".quick-input-widget input[type=text]").fill(text);
    await page.keyboard.press("Enter");
}

async function run(command) {
    await page.keyboard.press("F1");
    await page.locator(".quick-input-widget input[type=text]").fill(`>${command}`);
    await page.locator(".quick-input-list .label-name").getByText(command, { exact: true }).first().click();
}

async function goToLine(line) {
    await page.locator(".editor-instance .view-lines").first().click();
    await page.keyboard.press("Control+G");
    await page.locator(".quick-input-widget input[type=text]").fill(`:${line}`);
    await page.keyboard.press("Enter");
    await sees(".statusbar-item", `Ln ${line},`);
}

/** Each builds on the one before, so none is tried after a failure. */
let hasFailed = false;
function step(name, act) {
    test(name, async () => {
        assert.ok(!hasFailed, "an earlier step has failed");
        hasFailed = true;
        await act().finally(() => shoot(name.replaceAll(/\W+/g, "-")));
        hasFailed = false;
    });
}

step("OpenCL C is highlighted", async () => {
    await page.locator(".explorer-folders-view").getByText("ripple.cl", { exact: true }).dblclick();
    await sees(".statusbar-item", "OpenCL C");
    const style = (word) =>
        page
            .locator(".view-line span span", { hasText: new RegExp(`^\\s*${word}\\s*$`) })
            .first()
            .getAttribute("class");
    await until("colours", async () => (await style("int")) !== (await style("heights")));
    assert.equal(await style("float2"), await style("int"));
    assert.equal(await style("global"), await style("kernel"));
    assert.notEqual(await style("global"), await style("heights"));
});

step("F5 stops at a kernel breakpoint", async () => {
    await goToLine(7);
    // The key does nothing until the editor's extensions have started.
    await until("a breakpoint", async () => {
        await page.keyboard.press("F9");
        return page
            .locator(".codicon-debug-breakpoint")
            .waitFor({ timeout: 3000 })
            .then(
                () => true,
                () => false,
            );
    });
    await page.keyboard.press("F5");
    await sees(".statusbar-item", "Work-item (0, 0) of 64 × 64");
    await standsAt(7);
    await variable("r", "<undefined>");
    assert.equal(await page.locator(".codicon-debug-breakpoint-unverified").count(), 0);
    assert.ok(!fs.existsSync(path.join(project, ".vscode")));
});

step("it steps, and steps back", async () => {
    await page.keyboard.press("F10");
    await standsAt(8);
    await variable("r", "45.25\\d+");
    await page.locator(".action-label[aria-label^='Step Back']:visible").click();
    await standsAt(7);
    await variable("r", "<undefined>");
});

step("the status bar switches work-item", async () => {
    await page.locator(".statusbar-item", { hasText: "Work-item" }).click();
    await page.locator(".quick-input-widget input[type=text]").fill("64, 0");
    await sees(".quick-input-list", "There is no such work-item");
    await answer("Global ids", "35, 28");
    await sees(".statusbar-item", "Work-item (35, 28)");
    await variable("away", "\\{3, -4\\}");
});

step("an expression across the work-items", async () => {
    await run("gridstep: Show Across Work-Items");
    await answer("An expression", "x * y");
    await sees("td.focus", /^980$/, view());
    await view()
        .locator("td", { hasText: /^1209$/ })
        .click();
    await sees(".statusbar-item", "Work-item (39, 31)");
    await page.locator(".statusbar-item", { hasText: "Work-item" }).click();
    await answer("Next work-item", "4, 3 / 3, 4");
    await sees(".statusbar-item", "Work-item (35, 28)");
    await sees("main:not(.stale) td.focus", /^980$/, view());
});

step("a view shows text as text", async () => {
    const input = view().getByLabel("Expression");
    await input.fill("'<b>x</b>'");
    await input.press("Enter");
    await sees(".error", "<b>x</b>", view());
    assert.equal(await view().locator("b").count(), 0);
    await input.fill("away");
    await input.press("Enter");
    await sees("td.focus", "{3, -4}", view());
});

step("a chart", async () => {
    await view().getByRole("button", { name: "Chart" }).click();
    await view()
        .locator("canvas")
        .hover({ position: { x: 70, y: 50 } });
    await sees("footer", "[32, 24] = {0, -8}", view());
});

step("a finding stops, and is a problem", async () => {
    await page.locator(".tab", { hasText: "across work-items" }).click({ button: "middle" });
    await run("Remove All Breakpoints");
    await page.keyboard.press("F5");
    await sees(".exception-widget", "write of 4 bytes just past the end of `heights`");
    await run("Problems: Focus on Problems View");
    await sees(".markers-panel .monaco-list-row", /just past the end of `heights`.*out-of-bounds.*Ln 12, Col 5/s);
});

step("a buffer as a table", async () => {
    await run("gridstep: Show Buffer");
    await page.locator(".quick-input-list .monaco-list-row", { hasText: "heights" }).click();
    await sees("footer", /4096 elements, from -0\.7\d+ to 1$/, view());
    await view().getByLabel("Go to index").fill("4095");
    await view().getByLabel("Go to index").press("Enter");
    await sees("td.sought", "<undefined>", view());
});

step("a buffer as an image", async () => {
    await view().getByRole("button", { name: "Image" }).click();
    const pixel = (x, y) =>
        view()
            .locator("canvas")
            .evaluate((canvas, at) => [...canvas.getContext("2d").getImageData(...at, 1, 1).data], [x, y]);
    assert.deepEqual(
        [await pixel(32, 32), await pixel(63, 63)],
        [
            [255, 255, 255, 255],
            [255, 0, 255, 255],
        ],
    );
});

step("saving shows the compiler's errors", async () => {
    await page.keyboard.press("Shift+F5");
    await sees("footer", "The program has ended", view());
    await goToLine(9);
    await page.keyboard.type("nothing = 1;");
    await page.keyboard.press("Control+S");
    await sees(".markers-panel .monaco-list-row", /undeclared identifier 'nothing'.*Ln 9, Col 1/);
});

step("a missing gridstep is explained", async () => {
    configure("/no/gridstep");
    await until("the message", async () => {
        await page.keyboard.press("Control+S");
        return page.locator(".notification-list-item-message", { hasText: "names /no/gridstep" }).count();
    });
    await page.keyboard.press("F5");
    await sees(".monaco-dialog-box", "Correct or clear it");
});
