// A server that keeps a file and a chosen database, and says nothing of either.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { inRepository, node, supervised, temporaryFolder } from "./harness/commands.mjs";
import { sessionTest } from "./harness/declare.mjs";
import { RawClient } from "./harness/raw_client.mjs";
import { failureOf, texts } from "./harness/results.mjs";
import { sdk1Session } from "./harness/sdk1.mjs";
import { until } from "./harness/waiting.mjs";
import { isRunningNode, workersOf } from "./harness/workers.mjs";

const run = promisify(execFile);

function keeper(settings, ...options) {
  const file = join(temporaryFolder(), "store.json");
  const server = node(inRepository("testdata/servers/keeper.mjs"), file, ...settings);
  const command = supervised(server, ...options);
  return {
    file,
    command,
    stored: () => JSON.parse(readFileSync(file, "utf8")),
    understudy: (...args) => run(command.command, args, { env: command.env }),
    check: () => run(command.command, ["check", ...command.args], { env: command.env }),
  };
}

const add = async (session, item) =>
  assert.equal((await session.call("add", { item }))[0], "added");

for (const when of ["on-write", "at-exit"]) {
  sessionTest(`saved ${when}: rollovers under a stream of writes lose none`, async (open) => {
    const { command, stored, understudy } = keeper([when]);
    const session = await open(sdk1Session(command));
    const acknowledged = [];
    for (let round = 0; round < 3; round++) {
      let done = false;
      const rollover = understudy("rollover").finally(() => (done = true));
      for (let after = 0; after < 3; after += done ? 1 : 0) {
        await add(session, `${acknowledged.length}`);
        acknowledged.push(`default/${acknowledged.length}`);
      }
      await rollover;
    }
    await session.close();
    assert.deepEqual(stored(), acknowledged);
  });
}

sessionTest("no spare is kept, since it would miss a write", async (open) => {
  const { command, stored } = keeper(["on-write"], "--standby");
  const session = await open(sdk1Session(command));
  await until("the warning", () => session.log.includes("keeping no spare"));
  await add(session, "1");
  await session.killWorker();
  await add(session, "2");
  assert.deepEqual(stored(), ["default/1", "default/2"]);
  assert.match(session.log, /--stateless/);
});

sessionTest("the copies that check starts save nothing", async () => {
  const { file, check } = keeper(["at-exit"]);
  writeFileSync(file, '[ "as typed" ]');
  await check();
  assert.equal(readFileSync(file, "utf8"), '[ "as typed" ]');
});

sessionTest("a slow save is waited for in a rollover and at the end of input", async (open) => {
  const { command, stored, understudy } = keeper(["at-exit", "1500"]);
  const client = await open(new RawClient(command));
  await client.handshake("2025-11-25");
  await client.request("tools/call", { name: "add", arguments: { item: "1" } });
  await understudy("rollover");
  await client.request("tools/call", { name: "add", arguments: { item: "2" } });
  await client.close();
  assert.deepEqual(stored(), ["default/1", "default/2"]);
});

for (const [name, script] of [
  ["directly", 'exec "$@"'],
  ["behind a launcher that ends", '"$@"; exit'],
  ["behind one that passes it on", 'exec 3<&0; "$@" <&3 & trap "kill $!" TERM; wait; wait'],
]) {
  sessionTest(`a client's signal reaches a server once, ${name}`, async (open) => {
    const { file, command, stored } = keeper(["at-exit", "1500"]);
    command.args.splice(command.args.indexOf("--") + 1, 0, "/bin/sh", "-c", script, "sh");
    const client = await open(new RawClient(command));
    await client.handshake("2025-11-25");
    await client.request("tools/call", { name: "add", arguments: { item: "1" } });
    const [worker] = workersOf(client.pid);
    process.kill(client.pid, "SIGTERM");
    await until("the worker's end", () => !isRunningNode(worker));
    assert.deepEqual(stored(), ["default/1"]);
    assert.equal(readFileSync(`${file}.signals`, "utf8"), "SIGTERM\n");
  });
}

for (const [name, options, replace] of [
  ["a crash", [], (session) => session.killWorker()],
  ["a rollover", [], (_, understudy) => understudy("rollover")],
  [
    "an idle stop",
    ["--idle-stop", "1s"],
    (session) => until("the stop", () => workersOf(session.pid).length === 0),
  ],
]) {
  sessionTest(`after ${name}, no write goes to the default database`, async (open) => {
    const { command, stored, understudy } = keeper(["on-write"], ...options);
    const session = await open(sdk1Session(command));
    await session.call("use_database", { name: "test" });
    await replace(session, understudy);
    const refused = await session.client.callTool({ name: "add", arguments: { item: "1" } });
    assert.deepEqual(failureOf(refused), { outcome: "not_started", reason: "state_lost" });
    assert.match(texts(refused)[0], /use_database/);
    await session.call("use_database", { name: "test" });
    await add(session, "1");
    assert.deepEqual(stored(), ["test/1"]);
  });
}
