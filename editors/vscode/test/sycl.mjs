// SYCL through the adapter. It needs oneAPI, so `cargo xtask clients sycl` builds the programs and runs it.
import assert from "node:assert/strict";
import path from "node:path";
import { test } from "node:test";
import { Client, ROOT, describe, valuesOf } from "./support.mjs";

async function start(t, program, source, point) {
    const client = await Client.open(t);
    await client.ask("launch", { program, env: { ONEAPI_DEVICE_SELECTOR: "level_zero:gpu" } });
    await client.breakAt(path.join(ROOT, source), point);
    await client.ask("configurationDone");
    await client.stops("breakpoint", `operator() ${path.basename(source)}:${point.line}`);
    return client;
}

test("captures are variables, accessors are arrays, and the headers stay out of sight", async (t) => {
    const point = { line: 25, condition: "index[0] == 5" };
    const client = await start(t, process.env.TRANSFORM, "examples/transform.cpp", point);
    assert.deepEqual(
        client.frames.map(describe).filter((frame) => !frame.includes("transform.cpp")),
        [],
    );
    const locals = await client.locals();
    assert.deepEqual([locals.factor.value, locals.index.value, locals.in.indexedVariables], ["3", "{5}", 64]);
    assert.deepEqual(valuesOf(await client.children(locals.in, { start: 63, count: 5 })), ["[63]=163"]);
    assert.equal(await client.value("in[index]"), "105");
    await client.move("stepIn", "step", "scaled transform.cpp:10");
    await client.move("stepOut", "step", "operator() transform.cpp:25");
    await client.move("next", "step", "operator() transform.cpp:26");
    await client.move("next", "step", "operator() transform.cpp:27");
    assert.equal(await client.value("out[5]"), "316");
    await client.move("stepBack", "step", "operator() transform.cpp:26");
    assert.equal(await client.value("out[5]"), "<undefined>");
    assert.equal(
        (await client.ask("gridstep/each", { expression: "element", range: "5..6" })).values.join(),
        "105,106",
    );
    await client.ask("setExpression", { expression: "index.common_array[0]", value: "64", frameId: client.frameId });
    await client.move("continue", "exception", "operator() transform.cpp:26");
});

test("two dimensions", async (t) => {
    const point = { line: 22, condition: "item.get_global_id(1) == 9 && row == 2" };
    const client = await start(t, process.env.TILES, "crates/xtask/clients/sycl/tiles.cpp", point);
    assert.equal((await client.children(await client.scope(/^Work-item/))).global_id.value, "{2, 9}");
    assert.match((await client.children((await client.locals()).in))["[1]"].value, /^\{32, 33,/);
    const { size, width, element } = await client.ask("gridstep/buffer", { buffer: "in", frameId: client.frameId });
    assert.deepEqual([size, width, element.encoding], [4096, 32, "float"]);
});
