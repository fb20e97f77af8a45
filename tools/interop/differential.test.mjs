// The first promise: whatever a sloppy server answers to a sloppy client, it answers the same
// through understudy, and goes on doing so after a rollover. Each seed chooses their habits.
import assert from "node:assert/strict";
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { test } from "node:test";
import { promisify } from "node:util";

import { inRepository, node, supervised } from "./harness/commands.mjs";
import { until } from "./harness/waiting.mjs";
import { workersOf } from "./harness/workers.mjs";

const SEEDS = Number(process.env.SEEDS ?? 40);
const SERVER_HABITS =
  "crlf null-members no-version string-ids logs trailing-text declares-nothing stuck-cursor answers-notifications ignores-discovery reorders announces".split(
    " ",
  );

function randomFrom(seed) {
  let state = Math.imul(seed, 0x9e3779b9) >>> 0;
  return () => (state = (Math.imul(state, 1664525) + 1013904223) >>> 0) / 2 ** 32;
}

/** Rounds of messages. Those of a round are sent at once, and their answers awaited. */
function drawSession(random) {
  const pick = (choices) => choices[Math.floor(random() * choices.length)];
  const idOf = pick([(n) => n, (n) => n, (n) => `${n}`, (n) => `call-${n}`, (n) => 2 ** 40 + n]);
  let count = 0;
  const request = (method, params) => ({ jsonrpc: "2.0", id: idOf(count++), method, params });
  const notification = (name) => ({ jsonrpc: "2.0", method: `notifications/${name}` });
  const move = () =>
    pick([
      () =>
        request("tools/call", {
          name: pick(["read", "write", "unlisted"]),
          arguments: { n: random() },
        }),
      () => request("tools/call", { name: "read" }),
      () => request(pick(["tools/list", "ping", "resources/list", "custom/method"])),
      () => notification(pick(["custom", "roots/list_changed"])),
    ])();
  const opening = [
    ...(random() < 0.4 ? [request("server/discover", {})] : []),
    ...(random() < 0.85
      ? [request("initialize", { protocolVersion: pick(["2024-11-05", "2025-11-25"]) })]
      : []),
  ];
  const confirmation =
    opening.at(-1)?.method === "initialize" && random() < 0.6 ? [notification("initialized")] : [];
  const rounds = Array.from({ length: 8 }, () => Array.from({ length: pick([1, 1, 5]) }, move));
  return [
    ...(random() < 0.3 ? [[...opening, ...confirmation]] : [opening, confirmation]),
    [request("tools/call", { name: "read" })],
    ...rounds,
  ];
}

/** As a lenient client reads a line: an object at its start, whatever follows. */
function responseIn(line) {
  if (!line.startsWith("{")) return undefined;
  const message = JSON.parse(line.slice(0, line.lastIndexOf("}") + 1));
  return message.method ? undefined : message;
}

async function converse({ command, args, env }, rounds, halfway) {
  const child = spawn(command, args, {
    env: { ...process.env, ...env },
    stdio: ["pipe", "pipe", "ignore"],
  });
  const closed = once(child, "close");
  const answers = {};
  createInterface(child.stdout).on("line", (line) => {
    const { id, result, error } = responseIn(line) ?? {};
    if (result?.capabilities?.tools) result.capabilities.tools = {}; // It gains listChanged.
    if (id !== undefined && String(id) !== "null") (answers[id] ??= []).push(result ?? error);
  });
  try {
    for (const [number, round] of rounds.entries()) {
      child.stdin.write(round.map((message) => `${JSON.stringify(message)}\n`).join(""));
      const awaited = round.filter(
        ({ id, method }) => id !== undefined && method !== "server/discover",
      );
      await until(`the answers to ${JSON.stringify(awaited)}`, () =>
        awaited.every(({ id }) => answers[id]),
      );
      if (number === 6) await halfway?.(child.pid);
    }
  } finally {
    child.stdin.end();
    await closed;
  }
  return answers;
}

for (let seed = 1; seed <= SEEDS; seed++) {
  const random = randomFrom(seed);
  const habits = SERVER_HABITS.filter(() => random() < 0.35);
  const rounds = drawSession(random);

  test(`seed ${seed}: ${habits.join(", ")}`, async () => {
    const server = node(inRepository("testdata/servers/sloppy.mjs"), ...habits);
    const through = supervised(server);
    const direct = await converse(server, rounds);
    const passed = await converse(through, rounds, async (pid) => {
      await promisify(execFile)(through.command, ["rollover", `${pid}`], { env: through.env });
      await until("the old workers' end", () => workersOf(pid).length === 1);
    });
    // All that may differ is that one result tells of the rollover.
    Object.values(passed)
      .flat()
      .find((result) => /^\[understudy\].* for a rollover/.test(result?.content?.at(-1)?.text))
      ?.content.pop();
    for (const id of Object.keys(direct)) assert.deepEqual(passed[id], direct[id], `id ${id}`);
  });
}
