// The adapter's threads, variables, memory and console.
import assert from "node:assert/strict";
import { test } from "node:test";
import { Client, describe, forItem, lineOf, valuesOf } from "./support.mjs";

async function atLine(t, line, item) {
    const client = await Client.run(t, "host.c", { "work.cl": [forItem(line, item)] });
    await client.stops("breakpoint", `work work.cl:${line}`);
    return client;
}

const floats = (base64) => [...new Float32Array(Uint8Array.from(Buffer.from(base64, "base64")).buffer)];

test("variables, with buffers in pages", async (t) => {
    const client = await atLine(t, 28, 70);
    const locals = await client.locals();
    assert.deepEqual(Object.keys(locals).join(" "), "in out tile n gid lid unused v x sum p");
    const texts = ["gid", "unused", "v", "p"].map((name) => locals[name].value);
    assert.deepEqual(texts, ["70", "<undefined>", "{1, 2, 3, 70}", "{a = 70, b = 506}"]);
    assert.deepEqual(valuesOf(await client.children(locals.p)), ["a=70", "b=506"]);
    assert.equal(locals.in.indexedVariables, 512);
    const page = await client.children(locals.in, { filter: "indexed", start: 510, count: 100 });
    assert.deepEqual(valuesOf(page), ["[510]=510", "[511]=511"]);
    assert.equal(await client.value(page["[511]"].evaluateName), "511");
    assert.deepEqual(await client.children(locals.in, { filter: "named" }), {});
    assert.equal(await client.value((await client.children(locals.v))["[3]"].evaluateName), "70");
    assert.equal((await client.children(await client.scope(/^Local/), { format: { hex: true } })).gid.value, "0x46");
    assert.deepEqual(valuesOf(await client.children(await client.scope(/^Work-item/))).slice(0, 3), [
        "global_id=70",
        "local_id=70",
        "group_id=0",
    ]);
    assert.equal((await client.children(await client.scope(/^Globals/))).table.value, "{10, 20, 30, 40}");
    assert.equal((await client.locals(client.frames[1].id)).round.value, "0");
    await client.move("next", "step");
    await assert.rejects(client.children(locals.p), /no variable \d+ at this stop/);
});

test("every sort of type", async (t) => {
    const client = await Client.run(t, "run_kernels.c", { "types.cl": [30] }, { args: ["types.cl"] });
    await client.stops("breakpoint");
    const locals = await client.locals();
    assert.match(locals.big.value, /^\{cells = \{\{1, 2, 3\}, \{4, 5, 6\}\}, either = /);
    assert.match(locals.some.value, /^\{<undefined>, 0, <undefined>/);
    assert.match(locals.text.value, /"hello"$/);
    assert.match(locals.part.value, /partly undefined/);
    assert.match(locals.beyond.value, /out of bounds/);
    assert.deepEqual([locals.colour.value, locals.third.indexedVariables], ["GREEN", 5]);
    for (const variable of Object.values(locals).filter((variable) => variable.variablesReference)) {
        assert.doesNotMatch(valuesOf(await client.children(variable)).join(), /^$|error/, variable.name);
    }
});

test("hovers and watches", async (t) => {
    const client = await atLine(t, 28, 70);
    const cases = {
        "v.wzyx": "{70, 3, 2, 1}",
        "gid == 70 && n > 0": "1",
        "gid == 70 && n < 0": "0",
        "twice(x)": "140",
        "in[2]@2": "{2, 3}",
    };
    for (const [expression, value] of Object.entries(cases))
        assert.equal(await client.value(expression), value, expression);
    assert.equal(await client.value("p.b", "hover"), "506");
    assert.equal(await client.value("items", "hover", client.frames[1].id), "512");
    await assert.rejects(client.evaluate("nothing", "hover"), /No symbol "nothing"/);
    await assert.rejects(client.evaluate("gid++", "hover"), /changes nothing/);
    await assert.rejects(client.evaluate("1\nkill"));
    assert.equal(await client.value("gid"), "70");
});

test("values and memory can be changed", async (t) => {
    const client = await atLine(t, 28, 5);
    const [{ variablesReference }, { p, in: input }] = [await client.scope(/^Local/), await client.locals()];
    assert.equal(
        (await client.ask("setVariable", { variablesReference, name: "unused", value: "n + 1" })).value,
        "513",
    );
    assert.equal((await client.ask("setVariable", { ...p, name: "b", value: "1000" })).value, "1000");
    assert.equal((await client.children(p)).b.value, "1000");
    assert.equal(
        (await client.ask("setExpression", { expression: "v.w", value: "3", frameId: client.frameId })).value,
        "3",
    );
    await assert.rejects(client.ask("setVariable", { variablesReference, name: "x", value: "nonesuch" }), /No symbol/);

    const { memoryReference } = input;
    await client.ask("writeMemory", {
        memoryReference,
        offset: 2044,
        data: Buffer.from(Float32Array.of(-1).buffer).toString("base64"),
    });
    const end = await client.ask("readMemory", { memoryReference, offset: 2040, count: 16 });
    assert.deepEqual([floats(end.data), end.unreadableBytes], [[510, -1], 8]);
    assert.equal((await client.ask("readMemory", { memoryReference: "0x10", count: 4 })).unreadableBytes, 4);
    await assert.rejects(client.ask("readMemory", { memoryReference: "in", count: 4 }), /is no address/);
    await assert.rejects(client.ask("readMemory", { memoryReference, count: 2 ** 40 }), /At most/);
    await client.move("continue", "breakpoint");
    assert.equal(client.output("stdout"), "round 0: 66 1006\n");
});

test("the host's large arrays, bit-fields and calls", async (t) => {
    const lines = ["filled", "doubled"].map((text) => lineOf("moods.c", text));
    const client = await Client.run(t, "moods.c", { "moods.c": lines }, { args: ["nothing"] });
    await client.stops("breakpoint");
    const { many, bits, argv } = await client.locals();
    assert.match(many.value, /^\{0, 1, 2, .* 15, …\}$/);
    assert.deepEqual(valuesOf(await client.children(many, { start: 99_999, count: 1 })), ["[99999]=99999"]);
    const all = await client.children(many);
    assert.equal(Object.keys(all).length, 1001);
    assert.equal((await client.children(all["…"]))["[1000]"].value, "1000");
    await client.ask("setVariable", { ...bits, name: "high", value: "9" });
    assert.equal(await client.value("bits"), "{low = 1, high = 9}");
    assert.match((await client.children(argv))["*"].value, /moods"$/);
    assert.equal(await client.value("twice(4)"), "8");
    const endless = assert.rejects(client.evaluate("(int) pause()"), /function called from GDB/);
    await client.move("pause", "pause");
    await endless;
});

test("neighbours are threads, and a look at them changes nothing", async (t) => {
    const client = await atLine(t, 19, 128);
    await client.breakAt("work.cl", { line: 19, condition: "gid == 129" });
    await client.move("next", "step", "work work.cl:20");
    const [threads, census] = [await client.threadsByName(), await client.value("info work-items", "repl")];
    const names = Object.keys(threads).map((name) => name.replace(/ \(\d+\)/, ""));
    assert.deepEqual(
        names,
        [128, 124, 125, 126, 127, 129, 130, 131, 132].map((id) => `Work-item ${id}`).concat("Host: host"),
    );
    const [finished] = await client.stack(threads["Work-item 127"]);
    const [behind] = await client.stack(threads["Work-item 129"]);
    assert.deepEqual([finished, behind].map(describe), ["work work.cl:20", "work work.cl:19"]);
    assert.deepEqual(
        [(await client.locals(finished.id)).x.value, (await client.locals(behind.id)).x.value],
        ["127", "<undefined>"],
    );
    assert.equal(await client.value("p gid", "repl", finished.id), "$1 = 127");
    const main = (await client.stack(Object.values(threads).at(-1))).at(-1);
    assert.equal(describe(main), "main host.c:21");
    assert.equal(await client.value("(int) usleep(100000)", "watch", main.id), "0");
    assert.equal(await client.value("info work-items", "repl"), census);
    assert.equal((await client.move("continue", "breakpoint", "work work.cl:19")).threadId, threads["Work-item 129"]);

    assert.equal(
        (await client.move("next", "step", "work work.cl:20", threads["Work-item 131"])).threadId,
        threads["Work-item 131"],
    );
    const [other] = await client.stack(threads["Work-item 132"]);
    await client.ask("setExpression", { expression: "n", value: "7", frameId: other.id });
    assert.equal((await client.stops("goto")).threadId, threads["Work-item 132"]);
    assert.equal(await client.value("n"), "7");
});

test("the console takes commands and expressions", async (t) => {
    const client = await atLine(t, 28, 70);
    const typed = (line) => client.value(line, "repl");
    assert.match(await typed("info buffers"), /in in work/);
    assert.match(await typed("each -range 3..4 x * 2"), /3 +6\n4 +8$/);
    assert.deepEqual(
        [await typed("n"), await typed("x + 1"), await typed("sizeof(p)"), await typed("p gid")],
        ["512", "71", "8", "$1 = 70"],
    );
    assert.match(await typed("x/2fw in"), /0\s+1$/);
    await assert.rejects(typed("k"), /No symbol "k"/);
    await assert.rejects(typed("frobnicate"), /No symbol "frobnicate"/);
    assert.equal(await typed("shell cat"), "");
    const { targets } = await client.ask("completions", { text: "info work-i", column: 12, frameId: client.frameId });
    assert.deepEqual(targets[0], { label: "items", length: 1 });
    await typed("-exec n");
    await client.take("continued");
    await client.stops("step", "work work.cl:29");
    await typed("work-item 300");
    await client.stops("goto", "work work.cl:29");
    assert.equal(await typed("gid"), "300");
    await typed("who-wrote sum");
    await client.stops("goto", "work work.cl:25");
    await typed("tbreak host.c:23");
    await typed("continue &");
    await client.stops("breakpoint", "main host.c:23");
    await typed("kill");
    await client.take("terminated");
});

test("the requests behind the extension's views", async (t) => {
    const client = await atLine(t, 29, 130);
    const { frameId } = client;
    const item = await client.ask("gridstep/workItem", { frameId });
    assert.deepEqual(
        [item.name, item.kernel, item.groupId, item.globalSize],
        ["Work-item 130", "work", [1, 0, 0], [512, 1, 1]],
    );
    assert.deepEqual(await client.ask("gridstep/workItem", { frameId: (await client.stack(1))[0].id }), {});
    const group = await client.ask("gridstep/each", { expression: "x * 2", frameId });
    assert.deepEqual([group.first, group.size, group.values[5]], [[128, 0, 0], [128, 1, 1], "266"]);
    assert.deepEqual((await client.ask("gridstep/each", { expression: "gid", range: "510..511" })).values, [
        "510",
        "511",
    ]);
    await assert.rejects(client.ask("gridstep/each", { expression: "gid", range: "512" }), /this launch has 0..511/);

    const { buffers } = await client.ask("gridstep/buffers");
    assert.deepEqual(
        buffers.map((buffer) => buffer.arguments[0][1]),
        ["in", "out"],
    );
    const read = (buffer, offset) => client.ask("gridstep/buffer", { buffer, offset, frameId });
    assert.deepEqual(floats((await read(String(buffers[0].number), 2040)).data), [510, 511]);
    assert.deepEqual(floats((await read("in + 510")).data), [510, 511]);
    assert.deepEqual([(await read("tile")).size, (await read("table")).size], [512, 16]);
    const defined = Buffer.from((await read("out")).defined, "base64");
    assert.deepEqual([defined[0], defined.at(-1)], [255, 0]);
    await assert.rejects(read("gid"), /no pointer or array/);
    await client.ask("gridstep/switch", { id: [7, 0, 0] });
    await client.stops("goto", "work work.cl:29");
    assert.equal(await client.value("gid"), "7");
});
