// What the server refuses.
import assert from "node:assert/strict";
import { once } from "node:events";
import fs from "node:fs";
import http from "node:http";
import path from "node:path";
import { after, before, test } from "node:test";
import { serve } from "./support.mjs";

const KERNEL = "kernel void k(global int *x) { x[0] = 1; }\n";
const launchOf = (source, rest = "x = { len = 1 }") => `source = "${source}"\nglobal = [1]\n[args]\n${rest}\n`;
let server;

before(async () => {
    server = await serve({ "k.cl": KERNEL, "k.toml": launchOf("k.cl"), "dos.cl": `\ufeff${KERNEL.trim()}\r\n` });
    fs.writeFileSync(path.join(server.folder, "../secret.cl"), "// SECRET\n" + KERNEL);
    fs.symlinkSync("../secret.cl", path.join(server.folder, "link.cl"));
    fs.symlinkSync("../absent.cl", path.join(server.folder, "dangling.cl"));
});
after(() => server.close());

async function ask(name, body = {}, headers = {}, address = server.address) {
    const request = http.request(`${address}api/${name}`, { method: "POST", headers }).end(JSON.stringify(body));
    const [response] = await once(request, "response");
    return [response.statusCode, (await response.toArray()).join("")];
}

test("a request needs the token and the page's own origin", async () => {
    const { origin, port } = new URL(server.address);
    assert.equal((await ask("files", {}, { origin }))[0], 200);
    for (const address of [`${origin}/`, `${origin}//`, `${origin}/${"0".repeat(32)}/`])
        assert.equal((await ask("files", {}, {}, address))[0], 403);
    for (const headers of [{ origin: "http://other.invalid" }, { origin: "null" }, { host: `other.invalid:${port}` }])
        assert.equal((await ask("files", {}, headers))[0], 403);
});

test("no file outside the folder is read or written", async () => {
    const refuses = async (name, body, reason = /is outside/) => {
        const [status, text] = await ask(name, body);
        assert.equal(status, 400, text);
        assert.match(text, reason);
        assert.doesNotMatch(text, /SECRET/);
    };
    for (const name of ["../secret.cl", "link.cl", path.join(server.folder, "../secret.cl")]) {
        await refuses("open", { path: name });
        await refuses("save", { path: name, text: "", stamp: null });
    }
    await refuses("save", { path: "dangling.cl", text: "", stamp: null }, /dangling/);
    await refuses("save", { path: "run.sh", text: "", stamp: null }, /saves only/);
    for (const text of [
        launchOf("../secret.cl"),
        launchOf("k.cl", 'x = { file = "../secret.cl" }'),
        launchOf("k.cl", 'x = { len = 1, save = "../absent.csv" }'),
        `options = "-I .."\n${launchOf("k.cl")}`,
    ]) {
        fs.writeFileSync(path.join(server.folder, "out.toml"), text);
        await refuses("run", { path: "out.toml", purpose: "check" });
    }
    const launch = { path: "k.toml", text: launchOf("k.cl") };
    fs.writeFileSync(path.join(server.folder, "middle.h"), '#include "../secret.cl"\n');
    for (const text of ['#include "../secret.cl"\n', '#include "middle.h"\n', '#define F "../secret.cl"\n#include F\n'])
        await refuses("check", { launch, source: { path: "k.cl", text } });
    assert.deepEqual(fs.readdirSync(path.dirname(server.folder)).sort(), ["my kernels é", "secret.cl"]);
});

test("a file that changed on disk is not overwritten", async () => {
    const { source } = JSON.parse((await ask("open", { path: "k.toml" }))[1]);
    fs.appendFileSync(path.join(server.folder, "k.cl"), "// theirs\n");
    const [status, text] = await ask("save", { ...source, text: "mine" });
    assert.deepEqual([status, server.read("k.cl")], [409, `${KERNEL}// theirs\n`]);
    assert.match(text, /k\.cl has changed on disk/);
});

test("saving keeps line ends and the byte-order mark", async () => {
    const { source } = JSON.parse((await ask("open", { path: "dos.cl" }))[1]);
    assert.equal(source.text, KERNEL);
    assert.equal((await ask("save", { ...source, text: `// é\n${KERNEL}` }))[0], 200);
    assert.equal(server.read("dos.cl"), `\ufeff// é\r\n${KERNEL.trim()}\r\n`);
});

test("a malformed request gets an error, and the server goes on", async () => {
    for (const name of ["open", "save", "check", "edit", "run", "view", "nothing"])
        assert.equal((await ask(name, [[7]]))[0], 400);
    assert.equal((await ask("files"))[0], 200);
});
