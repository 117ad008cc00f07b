// The adapter's breakpoints and stepping.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { Client, describe, forItem, lineOf, until, workshop } from "./support.mjs";

test("the test client's own scenario stops in a kernel", async (t) => {
    const [client, cwd] = [await Client.open(t), workshop("host.c")];
    const place = { path: path.join(cwd, "work.cl"), line: 19, verified: false };
    await client.take("initialized");
    client.defaultTimeout = 60_000;
    await client.hitBreakpoint({ program: path.join(cwd, "host"), cwd }, place, place, { line: 19 });
});

test("a kernel's breakpoint turns verified when it is built, and stepping goes both ways", async (t) => {
    const client = await Client.run(t, "host.c", { "host.c": [11], "work.cl": [forItem(20, 70), 17, 99] });
    const [point, slid, lost] = client.points;
    assert.equal(point.verified, false);
    await client.stops("breakpoint", "main host.c:11");
    await client.move("next", "step", "main host.c:12");
    assert.equal(client.events.filter((event) => event.event === "breakpoint").length, 0);
    await client.move("next", "step", "main host.c:13");
    const changed = async ({ id }) => (await client.take("breakpoint", (body) => body.breakpoint.id === id)).breakpoint;
    assert.deepEqual(await changed(point), { id: point.id, verified: true, line: 20 });
    assert.deepEqual(await changed(slid), { id: slid.id, verified: true, line: 18 });
    assert.match((await changed(lost)).message, /no code on line 99/);
    assert.deepEqual((await client.breakAt("work.cl", forItem(20, 70)))[0].id, point.id);

    const stop = await client.move("continue", "breakpoint", "work work.cl:20");
    assert.deepEqual(stop.hitBreakpointIds, [point.id]);
    await client.move("stepIn", "step", "twice util.h:3");
    assert.deepEqual(client.frames.map(describe), ["twice util.h:3", "work work.cl:20", "main host.c:21"]);
    const page = await client.ask("stackTrace", { threadId: client.threadId, startFrame: 1, levels: 1 });
    assert.deepEqual(page.stackFrames.map(describe), ["work work.cl:20"]);
    await client.move("stepOut", "step", "work work.cl:20");
    await client.move("next", "step", "work work.cl:21");
    await client.move("next", "step", "work work.cl:22");
    assert.equal(await client.value("tile[71 % 128]"), "182");
    await client.move("stepBack", "step", "work work.cl:21");
    const back = await client.move("reverseContinue", "breakpoint", "work work.cl:20");
    assert.deepEqual(back.hitBreakpointIds, [point.id]);
    assert.equal(await client.value("tile[70]"), "<undefined>");
    await client.breakAt("work.cl");
    await client.move("reverseContinue", "entry", "work work.cl:15");
    await client.move("stepOut", "step", "main host.c:21");
    await assert.rejects(client.ask("stepBack", { threadId: client.threadId }), /within a launch/);
    await client.stops("step", "main host.c:21");
    await client.ask("continue", { threadId: client.threadId });
    await client.exits(0);
    assert.equal(client.output("stdout"), "round 0: 66 136\nround 1: 66 136\n");
});

test("a step at a launch enters the kernel", async (t) => {
    const client = await Client.run(t, "host.c", { "host.c": [21] });
    await client.stops("breakpoint", "main host.c:21");
    await client.move("stepIn", "step", "work work.cl:15");
});

test("function, log and counted breakpoints", async (t) => {
    const client = await Client.run(t, "host.c", {}, { stopOnEntry: true });
    await client.stops("entry", "main host.c:6");
    const log = {
        line: 27,
        condition: "gid > 2 && gid < 5",
        logMessage: 'gid {gid}: "%s" {v.w + 1} {gid > 3 && 1} {nothing}',
    };
    const [, , bad] = await client.breakAt(
        "work.cl",
        log,
        { line: 29, hitCondition: "3" },
        { line: 15, hitCondition: "x" },
    );
    assert.match(bad.message, /hit count is a number/);
    const breakpoints = [{ name: "make", condition: "a == 300" }];
    const [named] = (await client.ask("setFunctionBreakpoints", { breakpoints })).breakpoints;
    await client.move("continue", "breakpoint", "work work.cl:29");
    assert.equal(await client.value("gid"), "2");
    const stop = await client.move("continue", "function breakpoint", "make work.cl:8");
    assert.deepEqual([stop.hitBreakpointIds, await client.value("a")], [[named.id], "300"]);
    assert.equal(
        (await client.take("breakpoint", (body) => body.breakpoint.id === named.id)).breakpoint.verified,
        true,
    );
    const missing = '<error: No symbol "nothing" in current context.>';
    assert.equal(client.output("console"), `gid 3: "%s" 4 0 ${missing}\ngid 4: "%s" 5 1 ${missing}\n`);
});

test("data breakpoints in a kernel name the work-item, and end with their memory", async (t) => {
    const client = await Client.run(t, "host.c", { "work.cl": [forItem(23, 3)] });
    await client.stops("breakpoint", "work work.cl:23");
    await client.breakAt("work.cl");
    const { variablesReference } = await client.scope(/^Local/);
    const own = await client.ask("dataBreakpointInfo", { variablesReference, name: "sum" });
    const out = await client.ask("dataBreakpointInfo", { ...(await client.locals()).out, name: "[200]" });
    assert.equal((await client.ask("dataBreakpointInfo", { name: "gid + 1", frameId: client.frameId })).dataId, null);
    const breakpoints = [
        { dataId: own.dataId, condition: "k == 2 && sum > 0" },
        { dataId: out.dataId, accessType: "write" },
    ];
    const points = (await client.ask("setDataBreakpoints", { breakpoints })).breakpoints;
    assert.deepEqual(
        points.map((point) => point.verified),
        [true, true],
    );
    assert.deepEqual((await client.move("continue", "data breakpoint")).hitBreakpointIds, [points[0].id]);
    assert.equal(await client.value("sum"), "94");
    assert.deepEqual((await client.move("continue", "data breakpoint")).hitBreakpointIds, [points[1].id]);
    assert.equal(await client.value("get_global_id(0)"), "200");
    await client.move("reverseContinue", "data breakpoint");
    await client.breakAt("host.c", 23);
    await client.ask("setDataBreakpoints", { breakpoints: breakpoints.slice(0, 1) });
    await client.move("continue", "breakpoint", "main host.c:23");
    assert.equal((await client.take("breakpoint", (body) => body.reason === "removed")).breakpoint.id, points[0].id);
});

test("data breakpoints in the host", async (t) => {
    const client = await Client.run(t, "moods.c", { "moods.c": [lineOf("moods.c", "filled")] }, { args: ["loop"] });
    await client.stops("breakpoint");
    const { dataId } = await client.ask("dataBreakpointInfo", { name: "counter", frameId: client.frameId });
    await client.ask("setDataBreakpoints", { breakpoints: [{ dataId, condition: "counter == 4" }] });
    await client.move("continue", "data breakpoint", `main moods.c:${lineOf("moods.c", "counted")}`);
    assert.equal(await client.value("counter"), "4");
});

test("a finding is an exception with its report", async (t) => {
    const client = await Client.run(t, "saxpy.c");
    await client.stops("exception", "saxpy saxpy.cl:5");
    const info = await client.ask("exceptionInfo", { threadId: client.threadId });
    assert.equal(info.exceptionId, "out-of-bounds");
    assert.match(info.description, /^error\[out-of-bounds\]: read of 4 bytes[^]*element 1000 of 1000 floats/);
    assert.equal(await client.value("i"), "1000");
    assert.equal((await client.take("gridstep/finding")).locations[0].line, 5);
    await client.move("stepBack", "step");
    await assert.rejects(client.ask("exceptionInfo", { threadId: client.threadId }), /not stopped at a finding/);
});

test("findings of the host stop at its line, and warnings are passed on", async (t) => {
    const client = await Client.run(t, "moods.c", {}, { args: ["misuse"] });
    await client.stops("exception", `main moods.c:${lineOf("moods.c", '"misuse"')}`);
    assert.equal((await client.take("gridstep/finding")).kind, "api-misuse");
    await client.ask("continue", { threadId: client.threadId });
    await client.exits(0);
    assert.equal((await client.take("gridstep/finding")).kind, "leak");
});

test("running without debugging reports findings, and stops at nothing", async (t) => {
    const client = await Client.run(t, "saxpy.c", { "saxpy.cl": [4] }, { noDebug: true });
    await client.exits(0);
    assert.match(client.output("stderr"), /error\[out-of-bounds\]/);
});

test("the filters catch launches and calls", async (t) => {
    const client = await Client.run(t, "host.c", { "host.c": [20] });
    await client.stops("breakpoint");
    await client.ask("setExceptionBreakpoints", { filters: ["launch"] });
    await client.move("continue", "entry", "work work.cl:15");
    await client.ask("setExceptionBreakpoints", { filters: ["api"] });
    await client.move("continue", "function breakpoint", "main host.c:22");
});

test("a kernel that never ends can be paused, and takes breakpoints while it runs", async (t) => {
    const client = await Client.run(t, "spin.c");
    await until("the launch", () => client.output("stdout").includes("ready"));
    await assert.rejects(client.evaluate("1"), /is running/);
    assert.match(Object.keys(await client.threadsByName()).join(), /^Host: spin/);
    await until("a pause in the kernel", async () => {
        await client.move("pause", "pause");
        if (client.frames[0].name === "spin") return true;
        await client.ask("continue", { threadId: client.threadId });
        return false;
    });
    await client.ask("continue", { threadId: client.threadId });
    const line = lineOf("spin.c", "turns++");
    assert.equal((await client.breakAt("spin.c", line))[0].verified, true);
    await client.stops("breakpoint", `spin spin.c:${line}`);
});

test("a pause that comes as the program stops by itself leaves no further stop", async (t) => {
    const line = lineOf("moods.c", "doubled");
    const client = await Client.run(t, "moods.c", {}, { args: ["loop"] });
    await until("a turn", () => client.output("stdout").includes("turn"));
    await client.breakAt("moods.c", line);
    await client.stops("breakpoint", `twice moods.c:${line}`);
    for (let round = 0; round < 20; round++) {
        await client.ask("stepOut", { threadId: client.threadId });
        await client.ask("pause", { threadId: client.threadId });
        await client.take("stopped");
        await client.move("continue", "breakpoint", `twice moods.c:${line}`);
    }
});

test("a kernel in a C++ source, with two dimensions and printf", async (t) => {
    const client = await Client.run(t, "embedded.cpp", { "embedded.cpp": [{ line: 10, condition: "i == 6" }] });
    await client.stops("breakpoint", "run embedded.cpp:10");
    assert.equal((await client.threadsByName())["Work-item (2, 1)"], client.threadId);
    await client.move("next", "step", "run embedded.cpp:11");
    assert.match(client.output("stdout"), /item 6\n/);
});

test("a kernel of a script that another script starts", async (t) => {
    const [client, cwd] = [await Client.open(t), workshop()];
    await client.ask("launch", { program: "sh", args: ["-c", "/usr/bin/python3 script.py; exit 5"], cwd });
    await client.breakAt("script.py", { line: 8, condition: "i == 9" });
    await client.ask("configurationDone");
    await client.stops("breakpoint", "square script.py:8");
    assert.equal(describe(client.frames.at(-1)), "<module> script.py:13");
    await client.ask("continue", { threadId: client.threadId });
    await client.exits(5);
});

test("CUDA", async (t) => {
    const client = await Client.run(t, "scale.cu", {
        "scale.cu": [{ line: 11, condition: "blockIdx.x == 1 && threadIdx.x == 6" }],
    });
    await client.stops("breakpoint", "scale scale.cu:11");
    assert.equal(describe(client.frames.at(-1)), "main scale.cu:22");
    assert.equal((await client.threadsByName())["Block (1,0,0), thread (6,0,0)"], client.threadId);
    assert.equal((await client.children(await client.scope(/^Thread/))).threadIdx.value, "{x = 6, y = 0, z = 0}");
    // A gdb that is not the system's does not load these by itself.
    await client.evaluate(
        "python import sys; sys.path.append('/usr/share/gcc/python'); import libstdcxx.v6 as v6",
        "repl",
    );
    await client.evaluate("python v6.register_libstdcxx_printers(gdb.current_progspace())", "repl");
    const values = await client.evaluate("values", "hover", client.frames.at(-1).id);
    assert.equal((await client.children(values))["[3]"].value, "3");
    await client.move("stepIn", "step", "doubled<float> scale.cu:5");
    assert.equal((await client.locals()).value.value, "70");
    await client.move("stepOut", "step", "scale scale.cu:11");
    await client.move("next", "step", "scale scale.cu:12");
    assert.equal((await client.children((await client.locals()).tile, { start: 6, count: 1 }))["[6]"].value, "140");
    await client.move("stepBack", "breakpoint", "scale scale.cu:11");
    await client.breakAt("scale.cu");
    await client.move("continue", "exception", "scale scale.cu:13");
    await client.ask("continue", { threadId: client.threadId });
    await client.exits(0);
    assert.equal(client.output("stdout"), "140\n");
});

test("a launch file stands in for a program", async (t) => {
    const [client, cwd] = [await Client.open(t), workshop("host.c")];
    fs.writeFileSync(
        path.join(cwd, "alone.cl"),
        "kernel void alone(global int *x) {\n    x[get_global_id(0)] += 1;\n}\n",
    );
    fs.writeFileSync(path.join(cwd, "alone.toml"), 'source = "alone.cl"\nglobal = [2]\nargs.x = [7, 8]\n');
    await client.ask("launch", { program: "alone.toml", cwd });
    await client.breakAt("alone.cl", forItem(2, 1));
    await client.ask("configurationDone");
    await client.stops("breakpoint", "alone alone.cl:2");
    assert.equal(await client.value("x[1]"), "8");
});
