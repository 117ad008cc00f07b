// gridstep-gdb, as Eclipse's adapter and other front ends use it.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { createRequire } from "node:module";
import path from "node:path";
import { test } from "node:test";
import { Client, GRIDSTEP, describe, lineOf, processesWith, until, workshop } from "./support.mjs";

const GDB = `${GRIDSTEP}-gdb`;
const ECLIPSE = createRequire(import.meta.url).resolve("cdt-gdb-adapter/dist/debugAdapter.js");

async function inEclipse(t, source, file, ...points) {
    const [client, cwd] = [
        await Client.open(t, { command: [process.execPath, ECLIPSE], leave: "stop" }),
        workshop(source),
    ];
    await client.ask("launch", { gdb: GDB, program: path.join(cwd, path.parse(source).name), cwd });
    await client.take("initialized");
    await client.breakAt(file, ...points);
    await client.ask("configurationDone");
    return client;
}

test("Eclipse's adapter stops at a kernel line that was set before the start", async (t) => {
    const client = await inEclipse(t, "host.c", "work.cl", { line: 20, condition: "gid > 69 && lid < 100" });
    await client.stops("breakpoint", "work work.cl:20");
    assert.deepEqual(client.frames.map(describe), ["work work.cl:20", "main host.c:21"]);
    const locals = await client.locals();
    assert.deepEqual(
        ["gid", "x", "unused"].map((name) => locals[name].value),
        ["70", "70", "<undefined>"],
    );
    assert.deepEqual([await client.value("gid == 70 && n > 0"), await client.value("gid == 70 && n < 0")], ["1", "0"]);
    await client.move("stepIn", "step", "twice util.h:3");
    await client.evaluate(">work-item 300", "repl");
    await client.stops("step", "twice util.h:3");
    assert.equal((await client.locals()).x.value, "300");
});

test("Eclipse's adapter stops at a finding, in CUDA", async (t) => {
    const client = await inEclipse(t, "scale.cu", "scale.cu", { line: 11, condition: "i == 70" });
    await client.stops("breakpoint");
    assert.deepEqual([client.frames[0].line, (await client.locals()).i.value], [11, "70"]);
    await client.ask("continue", { threadId: client.threadId });
    await client.stops("out-of-bounds");
    assert.deepEqual([client.frames[0].line, (await client.locals()).i.value], [13, "255"]);
});

/** A front end that types MI by hand. */
class Conversation {
    lines = [];
    token = 0;

    constructor(t, command, words, cwd) {
        const mark = crypto.randomUUID();
        this.gdb = spawn(command, words, { cwd, env: { ...process.env, mark } });
        let rest = "";
        this.gdb.stdout.setEncoding("utf8").on("data", (text) => {
            const lines = (rest + text).split(/\r?\n/);
            rest = lines.pop();
            this.lines.push(...lines);
        });
        t.after(async () => {
            this.gdb.stdin.write("-gdb-exit\n");
            await until("the end of gdb and the relay", () => processesWith(mark).length === 0);
            assert.doesNotMatch(this.lines.join("\n"), /Python Exception|^21474|^#0|^\*stopped/m);
        });
    }

    async take(start) {
        const find = () => this.lines.findIndex((line) => line.startsWith(start));
        await until(
            () => `${start} after ${this.lines.slice(-20).join("\n")}`,
            () => find() >= 0,
        );
        return this.lines.splice(find(), 1)[0];
    }

    ask(command) {
        this.gdb.stdin.write(`${++this.token}${command}\n`);
        return this.take(`${this.token}^`);
    }

    async move(command) {
        assert.doesNotMatch(await this.ask(command), /\^error/);
        return this.take("*stopped");
    }
}

async function converse(mi) {
    assert.match(await mi.ask("-break-insert -t saxpy.cl:5"), /\^done.*pending="saxpy.cl:5"/);
    assert.match(await mi.move("-exec-run"), /reason="breakpoint-hit".*func="saxpy"/);
    assert.match(await mi.ask('-data-evaluate-expression --thread 2 --frame 0 "i == 0 && a == 2"'), /value="1"/);
    assert.match(await mi.ask('-data-evaluate-expression --thread 2 --frame 1 "local == 1 && global"'), /value="0"/);
    assert.match(await mi.ask(`-var-create both * "a > 1 && i == '\\"' - 34"`), /value="1"/);
    await mi.ask('-interpreter-exec console "each -range 3 i + 1"');
    await mi.take('~"Work-item  i + 1\\n3          4\\n"');
    assert.match(await mi.ask("-break-watch y[9]"), /wpt=\{number="2",exp="y\[9\]"\}/);
    assert.match(await mi.move("-exec-continue"), /reason="watchpoint-trigger".*value=\{old="9",new="27"\}/);
    assert.match(await mi.ask("-var-update --all-values both"), /name="both"/);
    assert.match(await mi.move("-exec-continue"), /signal-name="out-of-bounds".*func="saxpy".*line="5".*thread-id="2"/);
    assert.match(await mi.move("-exec-next --reverse"), /reason="end-stepping-range".*line="4"/);
    assert.match(await mi.move('-interpreter-exec console "work-item 1001"'), /reason="end-stepping-range"/);
}

test("MI's commands and stops are right in a kernel", async (t) => {
    await converse(new Conversation(t, GDB, ["-nx", "-i=mi", "saxpy"], workshop("saxpy.c")));
});

test("so they are on a terminal of their own, as Eclipse has them", async (t) => {
    const words = [path.join(import.meta.dirname, "new_ui.py"), GDB, "saxpy"];
    await converse(new Conversation(t, "python3", words, workshop("saxpy.c")));
});

for (const mode of ["on", "off"]) {
    test(`an interrupt is one stop, in the kernel, with mi-async ${mode}`, async (t) => {
        const mi = new Conversation(t, GDB, ["-nx", "--interpreter", "mi2", "spin"], workshop("spin.c"));
        await mi.ask(`-gdb-set mi-async ${mode}`);
        await mi.ask(`-break-insert -t spin.c:${lineOf("spin.c", "turns = 1")}`);
        await mi.move("-exec-run");
        await mi.ask("-exec-continue");
        if (mode === "on") await mi.ask("-exec-interrupt");
        else mi.gdb.kill("SIGINT");
        assert.match(await mi.take("*stopped"), /signal-name="SIGINT".*func="spin"/);
    });
}
