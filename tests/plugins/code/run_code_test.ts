import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import * as fc from "fast-check";
import { runCode } from "../../../plugins/code/mod.ts";

const STARTED_AT = Date.UTC(2026, 0, 2, 23, 4, 5);
const specs = ["echo", "pay", "crm__look-up"].map((name) => ({ name, description: "", parameters: {} }));

/** Runs a script against a stand-in for the engine, which lists the calls in `made`. */
function run(code, { call = (_name, args) => args, made = [], settings = {}, key = "key", signal } = {}) {
  // The time limit is far off, so that a busy machine fails no test.
  const tool = runCode({ toolSettings: { run_code: { cpu_ms: 60_000, ...settings } }, warn: assert.fail });
  const tools = {
    specs,
    startedAt: STARTED_AT,
    busyWith: (work) => work,
    call: async (name, args) => await call(name, args, made.push([name, args]) - 1),
  };
  return tool.run({ code }, { tools, idempotencyKey: key, signal: signal ?? new AbortController().signal });
}

Deno.test("a script calls tools, and only what it returns and logs comes back", async () => {
  const made = [];
  const code = `
    let sum = 0;
    for (let n = 1; n <= 100; n++) sum += (await tools.echo({ n })).n;
    console.log("sum", { sum }, new Set([1n]));
    return [sum, await tools["crm__look-up"]()] // a last comment`;
  assert.equal(await run(code, { made }), '[5050,{}]\n\n[Logged:]\nsum {"sum":5050} ["1"]');
  assert.deepEqual([made.length, made[0], made[100]], [101, ["echo", { n: 1 }], ["crm__look-up", {}]]);
  assert.equal(await run("1 + 1"), "[The script returned nothing.]");
});

Deno.test("text crosses both ways as it is", async () => {
  const text = 'a\0b "👍" \ud83d \u2028 ${x} \\';
  const made = [];
  assert.equal(
    await run(`return (await tools.echo({ text: ${JSON.stringify(text)} })).text`, { made }),
    text,
  );
  assert.deepEqual(made, [["echo", { text }]]);
});

Deno.test("a failed call throws in the script, and a mistake names its line", async () => {
  const call = () => Promise.reject(new Error("Denied."));
  assert.equal(await run("try { await tools.pay({}) } catch (e) { return e.message }", { call }), "Denied.");
  for (
    const [code, message] of [
      [
        "console.log('hi');\nawait tools.pay({})",
        /on line 2: Error: Denied.\nCalls made.*: 1.\n\n\[Logged:\]\nhi$/,
      ],
      ["\n\nconst n: number = 1", /on line 3: SyntaxError/],
      ["null.x", /on line 1: TypeError/],
      ["throw { code: 7 }", /failed: {"code":7}/],
      ["await tools.ecko({})", /no tool "ecko". Did you mean "echo"/],
      ["await tools.pay('7')", /arguments of pay must be one object/],
      ["const a = {}; a.a = a; return a", /circular/],
      ["await new Promise(() => {})", /promise that nothing can settle/],
    ]
  ) await assert.rejects(run(code, { call }), message);
});

Deno.test("a script has no way out but its tools, and leaves nothing to the next", async () => {
  const names = [
    "fetch",
    "process",
    "Deno",
    "require",
    "setTimeout",
    "std",
    "os",
    "WebAssembly",
    "performance",
    "left",
  ];
  await run("globalThis.left = 1");
  const code = `return ${
    JSON.stringify(names)
  }.filter((name) => name in tools.echo.constructor("return this")())`;
  assert.equal(await run(code), "[]");
  await assert.rejects(run('await import("node:fs")'), /could not load module/);
});

Deno.test("the clock stands at the call's start, and random numbers follow its key", async () => {
  const clock = "return [Date.now(), +new Date(), +new (new Date().constructor)(), Date.parse(Date())]";
  assert.deepEqual(JSON.parse(await run(clock)), Array(4).fill(STARTED_AT));
  const draw = async (key) =>
    JSON.parse(await run("return Array.from({ length: 500 }, Math.random)", { key }));
  const numbers = await draw("a");
  assert.deepEqual(await draw("a"), numbers);
  assert.notDeepEqual(await draw("b"), numbers);
  assert.deepEqual(new Set(numbers.map((n) => Math.floor(n * 10))), new Set(Array(10).keys()));
});

Deno.test("local time is UTC, whatever the machine's zone", async () => {
  const code = `return [new Date(0).getHours(), String(new Date(0)), +new Date(1970, 0, 1), ...[
    "1970-01-01", "1970-01-01T00:00", "1970-01-01 00:00:00", "Jan 1 1970", "1970-01-01T02:00+02:00", "1970-01-01T00:00Z",
  ].map((text) => +new Date(text))]`;
  const program = `
    import { runCode } from "${import.meta.resolve("../../../plugins/code/mod.ts")}";
    const context = { tools: { specs: [], startedAt: 0 }, idempotencyKey: "", signal: new AbortController().signal };
    console.log(await runCode({ toolSettings: {} }).run({ code: ${JSON.stringify(code)} }, context));`;
  const options = {
    cwd: new URL("../../..", import.meta.url),
    env: { ...Deno.env.toObject(), TZ: "Asia/Kolkata" },
  };
  const { stdout } = await promisify(execFile)(Deno.execPath(), ["eval", program], options);
  assert.deepEqual(JSON.parse(stdout), [0, "Thu, 01 Jan 1970 00:00:00 GMT", ...Array(7).fill(0)]);
});

Deno.test("however fast each call is, a script makes the same calls and returns the same value", async () => {
  const code = `
    const first = await Promise.race([1, 2, 3].map((n) => tools.echo({ n })));
    const seen = [];
    await Promise.all([4, 5, 6, 7, 8].map(async (n) => {
      seen.push((await tools.echo({ n, luck: Math.random() })).n);
      await tools.pay({ after: seen.join() });
    }));
    return [first, seen];`;
  async function withDelays(delays) {
    const made = [];
    let [running, most] = [0, 0];
    async function call(_name, args, index) {
      most = Math.max(most, ++running);
      await sleep(delays[index]);
      running--;
      return args;
    }
    const result = await run(code, { call, made, settings: { max_concurrency: 3 } });
    return { result, made, most };
  }
  const expected = await withDelays([]);
  assert.deepEqual([expected.result, expected.made.length, expected.most], ['[{"n":1},[4,5,6,7,8]]', 13, 3]);
  const delays = fc.array(fc.nat(6), { minLength: 13, maxLength: 13 });
  await fc.assert(
    fc.asyncProperty(delays, async (each) => assert.deepEqual(await withDelays(each), expected)),
    { seed: 18, numRuns: 10 },
  );
});

Deno.test("a script that waits at any call goes on from the record, with no call repeated", async () => {
  const code = `
    const ids = await Promise.all([1, 2, 3].map(() => tools.echo({ id: Math.random(), at: Date.now() })));
    for (const id of ids) await tools.pay(id);
    return ids;`;
  const whole = [];
  const expected = await run(code, { made: whole });
  for (const waitsAt of whole.keys()) {
    const record = new Map();
    const acted = [];
    const call = (name, args, index) => {
      if (!record.has(index)) acted[index] = [...acted[index] ?? [], [name, args]];
      if (!record.has(index)) record.set(index, args);
      return record.get(index);
    };
    const pause = new AbortController();
    const callOrWait = (name, args, index) => {
      if (index !== waitsAt) return call(name, args, index);
      sleep(5).then(() => pause.abort(new Error("waiting")));
      return new Promise(() => {});
    };
    await assert.rejects(run(code, { call: callOrWait, signal: pause.signal }), /^Error: waiting$/);
    assert.equal(await run(code, { call }), expected);
    assert.deepEqual(acted, whole.map((each) => [each]));
  }
});

Deno.test("a script does not end while its calls run, and one that fails starts no more", async () => {
  const ended = [];
  async function call(_name, { n }) {
    await sleep(n * 5);
    ended.push(n);
    if (n === 1) throw new Error("No funds.");
  }
  const options = { call, settings: { max_concurrency: 2 } };
  assert.equal(
    await run("[1, 2, 3].forEach((n) => tools.pay({ n })); return 'sent'", options),
    "sent\n\n[Logged:]\nA call that was not awaited failed: No funds.",
  );
  assert.deepEqual(ended.splice(0), [1, 2, 3]);
  await assert.rejects(
    run("await Promise.all([1, 2, 3].map((n) => tools.pay({ n })))", options),
    /not undone: 2/,
  );
  assert.deepEqual(ended, [1, 2]);
});

Deno.test("a script that loops, hoards, recurses or floods is stopped, even if it catches errors", async () => {
  const settings = { max_steps: 300_000, memory_mb: 20, max_calls: 20 };
  for (
    const [code, reason, calls = 0] of [
      ["for (;;) {}", /max_steps/],
      ["for (;;) try { for (;;) {} } catch {}", /max_steps/],
      ["for (;;) (async () => { for (;;) {} })()", /max_steps/],
      ["for (;;) await null", /max_steps/],
      [
        "const spin = () => Promise.resolve().then(spin).catch(spin); spin(); return 1",
        /max_steps|memory_mb/,
      ],
      ["/(a+)+$/.test('a'.repeat(50) + '!')", /max_steps/],
      ["return { toJSON() { for (;;) {} } }", /max_steps/],
      ["const all = []; for (;;) all.push(new Uint8Array(1e6))", /over 20 MB/],
      ["const all = []; for (;;) try { all.push('x'.repeat(1e5) + all.length) } catch {}", /over 20 MB/],
      ["const down = () => 1 + down(); down()", /stack overflow|too deeply/],
      ["JSON.parse('['.repeat(1e6))", /stack overflow|too deeply/],
      ["eval('('.repeat(1e5))", /stack overflow|too deeply/],
      ["for (;;) tools.pay({})", /max_calls/],
      ["for (;;) try { await tools.pay({}) } catch {}", /max_calls/, 20],
      ["for (;;) tools.pay({ text: 'x'.repeat(1e6) })", /characters of arguments/],
    ]
  ) {
    const made = [];
    await assert.rejects(run(code, { settings, made }), reason, code);
    assert.equal(made.length, calls, code);
  }
  const call = () => "x".repeat(30_000_000);
  await assert.rejects(run("await tools.echo({})", { settings, call }), /over 20 MB/);
  assert.equal(await run("return 6 * 7", { settings }), "42");
});

Deno.test("time in a built-in function, which counts no steps, is bounded too", async () => {
  for (
    const code of [
      "Array.prototype.indexOf.call({ length: 2 ** 50 }, 1)",
      "'a'.repeat(2e6).indexOf('a'.repeat(1e6) + 'b')",
    ]
  ) {
    await assert.rejects(run(code, { settings: { cpu_ms: 100 } }), /over 100 ms \(cpu_ms\)/);
  }
});

Deno.test("a script that swallows every interrupt still ends", async () => {
  const code = "for (;;) try { (async () => { for (;;) {} })() } catch {}";
  await assert.rejects(run(code, { settings: { max_steps: 10_000, cpu_ms: 100 } }), /was stopped/);
});

Deno.test("long output is cut between characters", async () => {
  const code = "for (let n = 0; n < 1e4; n++) console.log('ab'); return 'é'.repeat(1e5)";
  assert.equal(
    await run(code, { settings: { max_bytes: 5 } }),
    "éé\n[Cut at 5 bytes.]\n\n[Logged:]\nab\na\n[Cut at 5 bytes.]",
  );
});

Deno.test("the description gives the other tools' types", () => {
  const parameters = {
    type: "object",
    properties: {
      "order-id": { type: ["integer", "null"] },
      speed: { enum: ["slow", "fast"] },
      lines: { type: "array", items: { $ref: "#/$defs/line" } },
      tags: { type: "object", additionalProperties: { anyOf: [{ type: "string" }, { const: 0 }] } },
    },
    required: ["lines"],
    $defs: { line: { properties: { part: { $ref: "#/$defs/line" } } } },
  };
  const description = runCode({}).describeWith([
    { name: "shop__place-order", description: "", parameters },
    { name: "ping", description: "", parameters: { type: "object", properties: {} } },
    { name: "web_search", description: "", parameters: {}, hosted: { type: "web_search" } },
  ]);
  assert.equal(
    description.split("\n\n")[1],
    `declare const tools: {
  "shop__place-order"(args: { "order-id"?: number | null; speed?: "slow" | "fast"; lines: Array<{ part?: unknown }>; tags?: Record<string, string | 0> }): Promise<any>;
  ping(args: {}): Promise<any>;
};`,
  );
});
