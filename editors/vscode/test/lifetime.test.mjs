// How the adapter starts and ends, and what it does with bad input.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { Client, GRIDSTEP, folderWith, processesWith, until, workshop } from "./support.mjs";

const looping = async (t, mood = "loop") => {
    const client = await Client.run(t, "moods.c", {}, { args: [mood] });
    await until("a turn", () => client.output("stdout").includes("turn"));
    return client;
};
const atBreakpoint = async (t) => {
    const client = await Client.run(t, "host.c", { "work.cl": [19] });
    await client.stops("breakpoint");
    return client;
};
const pidOf = async (client) => (await client.take("process")).systemProcessId;
const gdbOf = (client) =>
    processesWith(client.mark).find((pid) => fs.readFileSync(`/proc/${pid}/comm`, "utf8") === "gdb\n");

test("arguments, folder, environment and input arrive as they were given", async (t) => {
    const [args, cwd] = [["a b", "", "$(touch x) `y` > z *", "'\"\\", "line\nbreak", "é"], folderWith()];
    fs.writeFileSync(path.join(cwd, "in put"), "typed");
    const env = { GREETING: " $HOME 'x'\n", HOME: null, LD_LIBRARY_PATH: "/mine", SHELL: "/no/shell" };
    const program = path.join(workshop("moods.c"), "moods");
    const client = await Client.run(t, "moods.c", {}, { program, args: ["show", ...args], cwd, env, stdin: "in put" });
    await client.exits(7);
    assert.equal(client.output("stdout"), `[${args.join("][")}]\n${env.GREETING}|(null)|/no/shell|${cwd}|typed\n`);
    assert.match(client.output("stderr"), /driver-\w+:\/mine/);
    assert.deepEqual(fs.readdirSync(cwd), ["in put"]);
});

test("a client may configure before it launches, and count lines from 0", async (t) => {
    const client = await Client.open(t, { initialize: { linesStartAt1: false } });
    const [point] = await client.breakAt("work.cl", 18);
    await client.ask("configurationDone");
    await client.ask("launch", { program: "./host", cwd: workshop("host.c") });
    assert.deepEqual((await client.stops("breakpoint", "work work.cl:18")).hitBreakpointIds, [point.id]);
    assert.equal((await client.take("breakpoint", (body) => body.breakpoint.verified)).breakpoint.line, 18);
    assert.equal(await client.value("v.z"), "3");
});

test("paths keep the editor's spelling, in any locale", async (t) => {
    const [client, cwd] = [await Client.open(t, { env: { LC_ALL: "C" } }), path.join(folderWith(), "link")];
    fs.symlinkSync(workshop("host.c"), cwd);
    await client.ask("launch", { program: "host", cwd });
    await client.breakAt(path.join(cwd, "util.h"), 3);
    await client.ask("configurationDone");
    await client.stops("breakpoint");
    assert.deepEqual(
        client.frames.map((frame) => frame.source.path),
        ["util.h", "work.cl", "host.c"].map((file) => path.join(cwd, file)),
    );
});

test("a script is a program", async (t) => {
    const [client, cwd] = [await Client.open(t), workshop("host.c")];
    fs.writeFileSync(path.join(cwd, "start it"), '#!/bin/sh\necho "$1"; exec ./host\n', { mode: 0o755 });
    await client.ask("launch", { program: "start it", args: ["a b"], cwd });
    await client.breakAt("work.cl", 19);
    await client.ask("configurationDone");
    await client.stops("breakpoint", "work work.cl:19");
    assert.equal(client.output("stdout"), "a b\n");
});

test("an attached program goes on after each way of leaving it", async (t) => {
    const mark = crypto.randomUUID();
    const launcher = spawn(GRIDSTEP, ["run", "./moods", "loop"], {
        cwd: workshop("moods.c"),
        env: { ...process.env, mark },
    });
    t.after(() => launcher.kill());
    let turns = 0;
    launcher.stdout.on("data", () => turns++);
    const goesOn = (since = turns) => until("more turns", () => turns > since + 3);
    await goesOn();
    const pid = processesWith(mark).find((pid) => pid !== launcher.pid);
    const ways = [(client) => client.ask("disconnect"), (client) => client.adapter.kill("SIGKILL")];
    for (const [leave, isRunning] of ways.flatMap((leave) => [
        [leave, false],
        [leave, true],
    ])) {
        const client = await Client.open(t);
        await client.ask("attach", { pid: isRunning ? String(pid) : pid });
        await client.ask("setFunctionBreakpoints", { breakpoints: [{ name: "count" }] });
        await client.ask("configurationDone");
        await client.stops("function breakpoint");
        assert.equal((await client.locals()).data.indexedVariables, 64);
        if (isRunning) {
            await client.ask("setFunctionBreakpoints", { breakpoints: [{ name: "count", condition: "0" }] });
            await client.ask("continue", { threadId: client.threadId });
        }
        await leave(client);
        await client.assertAllGone();
        await goesOn();
    }
    const client = await Client.open(t);
    await client.ask("attach", { pid });
    await client.ask("disconnect", { terminateDebuggee: true });
    await until("its end", () => processesWith(mark).length === 0);
});

test("what is missing is named, with the fix", async (t) => {
    const cwd = workshop("host.c");
    fs.writeFileSync(path.join(cwd, "text"), "no program", { mode: 0o755 });
    const client = await Client.open(t);
    for (const [launch, complaint] of [
        [{}, /no `program`. Set it/],
        [{ program: "absent", cwd }, /absent does not exist. Build it/],
        [{ program: "work.cl", cwd }, /not an executable file/],
        [{ program: "host", cwd: "/no/where" }, /Correct `cwd`/],
        [{ program: "host", cwd, env: { "A;B": "" } }, /not a variable's name/],
        [{ program: "host", cwd, args: ["\0"] }, /zero byte/],
        [{ program: "host", cwd, args: "one" }, /launch.args.*expected a sequence/],
    ]) {
        await assert.rejects(client.ask("launch", launch), complaint);
    }
    await assert.rejects(client.ask("attach", { pid: 2 ** 30 }), /no process/);
    await assert.rejects(client.ask("attach", { pid: -1 }), /number of a process/);
    await assert.rejects(client.ask("launch", { program: "text", cwd }), /executable format[^]*Set `program`/);
    const without = await Client.open(t, { env: { GRIDSTEP_GDB: "no-gdb" } });
    await assert.rejects(without.ask("launch", { program: "host", cwd }), /`no-gdb` was not found; install/);
    await without.take("terminated");
});

test("a malformed message gets an error reply, and the session goes on", async (t) => {
    const client = await atBreakpoint(t);
    let received = "";
    client.adapter.stdout.on("data", (data) => (received += data));
    const framed = (text) => `Content-Length: ${text.length}\r\n\r\n${text}`;
    for (const [bytes, complaint] of [
        [framed("{oops"), "is not JSON"],
        [framed("[1]"), "is no request"],
        [framed('{"seq":900,"type":"request"}'), "is no request"],
        [framed("[".repeat(10_000)), "is not JSON"],
        ["Length: 2\r\n\r\n{}", "no Content-Length"],
        ["Content-Length: -1\r\n\r\n{}", "must be a number"],
        ["Content-Length: 99999999999\r\n\r\n{}", "must be a number"],
        ['Content-Length: 3\r\n\r\n{"seq":1}', "is not JSON"],
        ["x".repeat(100_000), "must start with"],
    ]) {
        received = "";
        client.adapter.stdin.write(bytes);
        await until(complaint, () => received.includes(complaint) && received.includes('"success":false'));
        assert.equal(await client.value("lid"), "0");
    }
    for (const [command, args, complaint] of [
        ["dance", { fast: true }, /does not support the request `dance`/],
        ["stackTrace", {}, /missing field `threadId`/],
        ["stackTrace", { threadId: "one" }, /stackTrace.threadId/],
        ["stackTrace", { threadId: 77 }, /no such thread/],
        ["next", { threadId: 5_000_000 }, /no such thread/],
        ["scopes", { frameId: 12345 }, /no frame 12345/],
        ["variables", { variablesReference: -1 }, /malformed/],
        ["variables", [1], /must be an object/],
        ["launch", { program: "sh" }, /another session/],
    ]) {
        await assert.rejects(client.ask(command, args), complaint);
    }
    assert.equal((await client.breakAt("work.cl", 0))[0].verified, false);
    await client.move("next", "step", "work work.cl:20");
});

test("a crash is an exception, and then the end", async (t) => {
    const client = await Client.run(t, "moods.c", {}, { args: ["crash"] });
    await client.stops("exception");
    assert.equal((await client.ask("exceptionInfo", { threadId: client.threadId })).exceptionId, "SIGSEGV");
    await client.ask("continue", { threadId: client.threadId });
    await client.exits(139);
});

for (const [state, start] of Object.entries({ running: (t) => looping(t, "fork"), stopped: atBreakpoint })) {
    const onlyAdapterIsLeft = (client) => assert.deepEqual(processesWith(client.mark), [client.adapter.pid]);

    test(`the session ends if a ${state} program is killed`, async (t) => {
        const client = await start(t);
        process.kill(await pidOf(client), "SIGKILL");
        await client.exits(137);
        onlyAdapterIsLeft(client);
    });

    test(`the session ends if the gdb of a ${state} program is killed`, async (t) => {
        const client = await start(t);
        process.kill(gdbOf(client), "SIGKILL");
        await client.take("terminated");
        assert.match(client.output("important"), /gdb has ended/);
        await assert.rejects(client.stack(1), /has ended/);
        onlyAdapterIsLeft(client);
    });

    test(`a ${state} program ends with the session`, async (t) => {
        for (const leave of [(client) => client.ask("disconnect"), (client) => client.adapter.kill("SIGTERM")]) {
            const client = await start(t);
            await leave(client);
            await client.assertAllGone();
        }
    });
}

test("the program and gdb end if the adapter is killed", async (t) => {
    for (const client of [await looping(t), await atBreakpoint(t)]) {
        client.adapter.kill("SIGKILL");
        await client.assertAllGone();
    }
});
