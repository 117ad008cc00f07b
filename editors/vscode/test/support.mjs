// What the tests share: folders to work in, and the public test client with a memory of its events.
import { DebugClient } from "@vscode/debugadapter-testsupport";
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { after } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";

export const ROOT = path.resolve(import.meta.dirname, "../../..");
export const TARGET = path.resolve(ROOT, process.env.CARGO_TARGET_DIR ?? "target");
export const GRIDSTEP = path.join(TARGET, "debug/gridstep");
export const PATIENCE = Number(process.env.PATIENCE ?? 60) * 1000;
process.env.GRIDSTEP_HOME = path.join(TARGET, "tmp/home");

const FIXTURES = path.join(ROOT, "crates/gridstep/tests");
// Its name is as awkward as users' are.
const scratch = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), "gridstep é ")));
after(() => fs.rmSync(scratch, { recursive: true }));

/** A new folder with copies of these files and folders. */
export function folderWith(...sources) {
    const folder = fs.mkdtempSync(path.join(scratch, "work"));
    for (const source of sources) {
        const into = fs.statSync(source).isDirectory() ? folder : path.join(folder, path.basename(source));
        fs.cpSync(source, into, { recursive: true });
    }
    return folder;
}

export function compile(folder, source, program = path.parse(source).name) {
    const compilers = { ".c": ["gcc"], ".cpp": ["g++"], ".cu": [GRIDSTEP, "cc"] };
    const [compiler, ...words] = compilers[path.extname(source)];
    const libraries = source.endsWith(".cu") ? [] : ["-lOpenCL", "-pthread"];
    execFileSync(compiler, [...words, "-g", "-w", source, "-o", program, ...libraries], { cwd: folder });
}

let shared;

/** The folder with the programs to debug. Each is built when it is first asked for. */
export function workshop(source) {
    shared ??= folderWith(
        ...["debugged", "hosts"].map((name) => path.join(FIXTURES, name)),
        path.join(ROOT, "examples"),
        path.join(import.meta.dirname, "programs"),
    );
    if (source && !fs.existsSync(path.join(shared, path.parse(source).name))) compile(shared, source);
    return shared;
}

/** The number of the first line of a file in the workshop that has this text. */
export function lineOf(file, text) {
    const lines = fs.readFileSync(path.join(workshop(), file), "utf8").split("\n");
    return lines.findIndex((line) => line.includes(text)) + 1 || assert.fail(`${text} is not in ${file}`);
}

export async function until(what, test) {
    for (const deadline = Date.now() + PATIENCE; Date.now() < deadline; await sleep(10)) {
        const outcome = await test();
        if (outcome) return outcome;
    }
    assert.fail(`waited in vain for ${typeof what === "function" ? what() : what}`);
}

/** The live processes that have this text in their environment. */
export function processesWith(mark) {
    const isMarked = (pid) => {
        try {
            return fs.readFileSync(`/proc/${pid}/environ`, "utf8").includes(mark);
        } catch {
            return false;
        }
    };
    return fs.readdirSync("/proc").map(Number).filter(Number.isInteger).filter(isMarked);
}

export class Client extends DebugClient {
    events = [];
    mark = crypto.randomUUID();

    constructor(runtime, argument, env) {
        const options = {};
        super(runtime, argument, "gridstep", options, true);
        options.env = { ...process.env, TEST_MARK: this.mark, ...env };
    }

    /** Starts an adapter, which must leave no process behind when the test ends. */
    static async open(t, { command = [GRIDSTEP, "dap"], env, initialize, leave } = {}) {
        const client = new Client(...command, env);
        await client.start();
        t.after(async () => {
            if (leave) await client[leave]();
            else client.adapter.stdin.end();
            await client.assertAllGone();
            assert.doesNotMatch(client.output(), /Python Exception|Traceback|panicked|internal-error/);
        });
        const defaults = { adapterID: "gridstep", linesStartAt1: true, columnsStartAt1: true, pathFormat: "path" };
        client.capabilities = await client.ask("initialize", { ...defaults, ...initialize });
        return client;
    }

    /** Launches a program of the workshop, with breakpoints by file, and lets it run. */
    static async run(t, source, breakpoints = {}, launch = {}) {
        const [client, cwd] = [await Client.open(t), workshop(source)];
        await client.ask("launch", { program: path.parse(source).name, cwd, ...launch });
        for (const [file, points] of Object.entries(breakpoints)) client.points = await client.breakAt(file, ...points);
        await client.ask("configurationDone");
        return client;
    }

    get adapter() {
        return this._adapterProcess;
    }

    emit(name, event) {
        this.events.push(event);
        return super.emit(name, event);
    }

    async assertAllGone() {
        const left = () => processesWith(this.mark);
        await until(
            () => `the end of processes ${left()}`,
            () => left().length === 0,
        );
    }

    async ask(command, args) {
        const late = sleep(PATIENCE, null, { ref: false }).then(() => assert.fail(`no reply to ${command}`));
        return (await Promise.race([this.send(command, args), late])).body;
    }

    /** The body of the first such event that has not been taken yet. */
    async take(name, fits = () => true) {
        const find = () => this.events.find((event) => event.event === name && !event.isTaken && fits(event.body));
        const event = await until(
            () =>
                `${name} after ${this.events
                    .slice(-12)
                    .map((event) => JSON.stringify(event))
                    .join("\n")}`,
            find,
        );
        event.isTaken = true;
        return event.body;
    }

    output(category) {
        const fits = ({ event, body }) => event === "output" && (!category || body.category === category);
        return this.events.filter(fits).reduce((text, event) => text + event.body.output, "");
    }

    async breakAt(file, ...points) {
        const breakpoints = points.map((point) => (typeof point === "number" ? { line: point } : point));
        const source = { path: path.resolve(workshop(), file) };
        return (await this.ask("setBreakpoints", { source, breakpoints })).breakpoints;
    }

    async stack(threadId = this.threadId) {
        return (await this.ask("stackTrace", { threadId })).stackFrames;
    }

    /** Awaits a stop, and checks its reason and its first frame with a source, given as "function file:line". */
    async stops(reason, where) {
        const stop = await this.take("stopped");
        this.threadId = stop.threadId;
        this.frames = await this.stack();
        const frame = this.frames.find((frame) => frame.source) ?? this.frames[0];
        this.frameId = frame.id;
        assert.deepEqual([stop.reason, where && describe(frame)], [reason, where], this.output());
        return stop;
    }

    async move(command, reason, where, threadId = this.threadId) {
        await this.ask(command, { threadId });
        return this.stops(reason, where);
    }

    async exits(code) {
        assert.equal((await this.take("exited")).exitCode, code, this.output());
        await this.take("terminated");
    }

    evaluate(expression, context = "watch", frameId = this.frameId) {
        return this.ask("evaluate", { expression, context, frameId });
    }

    async value(...args) {
        return (await this.evaluate(...args)).result;
    }

    /** By their names. */
    async children({ variablesReference }, page) {
        const { variables } = await this.ask("variables", { variablesReference, ...page });
        return Object.fromEntries(variables.map((variable) => [variable.name, variable]));
    }

    async scope(name, frameId = this.frameId) {
        const { scopes } = await this.ask("scopes", { frameId });
        return scopes.find((scope) => name.test(scope.name));
    }

    async locals(frameId) {
        return this.children(await this.scope(/^Local/, frameId));
    }

    async threadsByName() {
        return Object.fromEntries((await this.ask("threads")).threads.map(({ id, name }) => [name, id]));
    }
}

export const describe = (frame) => `${frame.name} ${path.basename(frame.source?.path ?? "")}:${frame.line}`;
export const valuesOf = (variables) => Object.values(variables).map(({ name, value }) => `${name}=${value}`);
export const forItem = (line, id) => ({ line, condition: `get_global_id(0) == ${id}` });
