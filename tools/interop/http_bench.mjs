// Run by tools/bench --http. Usage: node http_bench.mjs FOLDER_OF_PEERS
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { connect } from "node:net";
import { join } from "node:path";
import { inRepository, temporaryFolder, understudy } from "./harness/commands.mjs";
import { freePort } from "./harness/served.mjs";
import { until } from "./harness/waiting.mjs";
import { familyOf, readProcessFile } from "./harness/workers.mjs";

const TURNS = 20;
const CALLS_A_TURN = 500;

const echo = inRepository("bazel-bin/tools/benchmark/echo_server");
const ours = understudy();
const env = { ...process.env, ...ours.env, HOME: temporaryFolder() };
/** @param {string} name */
const peer = (name) => join(process.argv[2], name);

/** @typedef {(message: object) => Promise<string>} Send Resolves with the raw answer. */
/** @typedef {{name: string, pid: number, sessions: Send[], times: number[]}} Contender */

/** @type {import("node:child_process").ChildProcess[]} */
const children = [];
/** @param {string[]} words */
function start([command, ...args]) {
  const child = spawn(command, args, { env, stdio: ["pipe", "pipe", "ignore"] });
  children.push(child);
  return child;
}

/** @type {(stream: import("node:stream").Readable, isWhole: (text: string) => boolean) => () => Promise<string>} */
function answersOf(stream, isWhole) {
  let text = "";
  /** @type {(text: string) => void} */
  let waiter;
  stream.setEncoding("latin1").on("data", (chunk) => isWhole((text += chunk)) && waiter(text));
  return () => new Promise((resolve) => ([text, waiter] = ["", resolve]));
}

/** @param {string} text */
function isWholeResponse(text) {
  const [head, body] = text.split(/\r\n\r\n(.*)/s);
  const length = /^content-length: (\d+)/im.exec(head)?.[1];
  return (
    body !== undefined && (length ? body.length === Number(length) : body.endsWith("0\r\n\r\n"))
  );
}

/** @param {Send} send */
async function open(send) {
  const clientInfo = { name: "bench", version: "1" };
  await send({
    id: 0,
    method: "initialize",
    params: { protocolVersion: "2025-06-18", capabilities: {}, clientInfo },
  });
  await send({ method: "notifications/initialized" });
  return send;
}

/** @param {number} port */
function httpSession(port) {
  const socket = connect({ port, host: "127.0.0.1", noDelay: true }).unref();
  const next = answersOf(socket, isWholeResponse);
  let session = "";
  return open(async (message) => {
    const body = JSON.stringify({ jsonrpc: "2.0", ...message });
    socket.write(
      `POST /mcp HTTP/1.1\r\nHost: 127.0.0.1:${port}\r\nContent-Type: application/json\r\n${session}` +
        `Accept: application/json, text/event-stream\r\nContent-Length: ${body.length}\r\n\r\n${body}`,
    );
    const answer = await next();
    session ||= /^mcp-session-id:.*\r\n/im.exec(answer)?.[0] ?? "";
    return answer;
  });
}

/** @param {(port: string) => string[]} command */
async function listen(command) {
  const port = await freePort();
  const child = start(command(`${port}`));
  child.stdout.resume();
  await until("its port", () => fetch(`http://127.0.0.1:${port}/`).catch(() => {}));
  return { port, pid: child.pid ?? 0 };
}

/** @type {(name: string, server: {port: number, pid: number}, count?: number) => Promise<Contender>} */
async function overHttp(name, { port, pid }, count = 1) {
  const sessions = [];
  while (sessions.length < count) sessions.push(await httpSession(port));
  return { name, pid, sessions, times: [] };
}

/** @type {(name: string, command: string[]) => Promise<Contender>} */
async function overStdio(name, command) {
  const child = start(command);
  const next = answersOf(child.stdout, (text) => text.endsWith("\n"));
  const session = await open(async (message) => {
    child.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
    return "id" in message ? next() : "";
  });
  return { name, pid: child.pid ?? 0, sessions: [session], times: [] };
}

/** @param {number[]} values */
const median = (values) => values.sort((a, b) => a - b)[values.length >> 1];

/** @param {number} pid */
const mebibytesOf = (pid) =>
  familyOf(pid)
    .map((member) => readProcessFile(member, "status"))
    .filter((status) => !/^Name:\s*(echo_server|sh)$/m.test(status))
    .reduce((sum, status) => sum + Number(/^VmRSS:\s*(\d+)/m.exec(status)?.[1] ?? 0) / 1024, 0);

/** @param {Contender[]} contenders */
async function compare(...contenders) {
  let id = 0;
  for (let turn = 0; turn < TURNS; turn++) {
    for (const { sessions, times } of contenders) {
      const calls = [];
      while (calls.length < CALLS_A_TURN) {
        const began = performance.now();
        const answer = await sessions[++id % sessions.length]({
          id,
          method: "tools/call",
          params: { name: "echo", arguments: {} },
        });
        calls.push(performance.now() - began);
        assert.ok(answer.includes(`"id":${id}`) && answer.includes("pid "), answer);
      }
      times.push(median(calls));
    }
  }
  for (const { name, pid, times } of contenders)
    console.log(
      `| ${name} | ${(median(times) * 1000).toFixed(0)} µs | ${mebibytesOf(pid).toFixed(0)} MiB |`,
    );
}

/** How many writes a second 16 sessions get with turns, as a share of those without. */
async function costOfTurns() {
  const [taking, free] = [
    await overHttp("", await serve(), 16),
    await overHttp("", await serve("--stateless"), 16),
  ];
  let id = 0;
  /** @param {Contender} contender */
  const time = async ({ sessions }) => {
    const began = performance.now();
    await Promise.all(
      sessions.map(async (send) => {
        for (let calls = 0; calls < CALLS_A_TURN / 4; calls++)
          assert.match(
            await send({
              id: ++id,
              method: "tools/call",
              params: { name: "write", arguments: {} },
            }),
            /pid /,
          );
      }),
    );
    return performance.now() - began;
  };
  const ratios = [];
  while (ratios.length < TURNS) ratios.push((await time(free)) / (await time(taking)));
  return median(ratios).toFixed(2);
}

/** @param {string[]} options */
const serve = (...options) =>
  listen((port) => [
    ours.command,
    "serve",
    "--listen",
    port,
    "--no-auth",
    "--max-sessions",
    "500",
    ...options,
    "--",
    echo,
  ]);
const gateway = [
  "--stdio",
  echo,
  "--outputTransport",
  "streamableHttp",
  "--stateful",
  "--logLevel",
  "none",
];

try {
  console.log("| Bridge | A call | Resident memory |\n|---|---|---|");
  const url = `http://127.0.0.1:${(await serve()).port}/mcp`;
  await compare(
    await overStdio("`understudy --url`", [ours.command, "--url", url]),
    await overStdio("mcp-remote", [
      peer("mcp-remote"),
      url,
      "--transport",
      "http-only",
      "--silent",
    ]),
  );
  const servers = await Promise.all([
    serve(),
    listen((port) => [peer("supergateway"), ...gateway, "--port", port]),
    listen((port) => [peer("mcp-proxy"), "--host", "127.0.0.1", "--port", port, "--", echo]),
  ]);
  await compare(
    ...(await Promise.all(
      ["`understudy serve`", "supergateway", "mcp-proxy"].map((name, at) =>
        overHttp(name, servers[at]),
      ),
    )),
  );
  await compare(
    await overHttp("`understudy serve`, 50 sessions", await serve(), 50),
    await overHttp("`understudy serve`, 500 sessions", await serve(), 500),
  );
  console.log(`\nWrites per second of 16 sessions, against --stateless: ${await costOfTurns()} x`);
} finally {
  await Promise.all(children.map((child) => child.kill("SIGINT") && once(child, "exit")));
}
