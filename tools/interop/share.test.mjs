// Several sessions of one server, with turns and with --share.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { existsSync, readFileSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { ListRootsRequestSchema } from "@modelcontextprotocol/sdk/types.js";
import {
  everythingServer,
  filesystemServer,
  inRepository,
  memoryServer,
  node,
  supervised,
  temporaryFolder,
} from "./harness/commands.mjs";
import { texts } from "./harness/results.mjs";
import { needsSdk2 } from "./harness/sdk2.mjs";
import { Served, sdk1Client, sdk2Client } from "./harness/served.mjs";
import { PATIENCE_MS, until } from "./harness/waiting.mjs";

const times = (count, make) => Promise.all(Array.from({ length: count }, (_, at) => make(at)));
const call = async (client, name, args = {}) =>
  texts(await client.callTool({ name, arguments: args }));
const newFile = () => join(temporaryFolder(), "store");
const keeper = (file) => node(inRepository("testdata/servers/keeper.mjs"), file, "on-write");
const instances = (command) =>
  JSON.parse(execFileSync(command.command, ["ps", "--json"], { env: command.env }))
    .instances?.map(({ status }) => status)
    .filter(Boolean) ?? [];

function shareTest(name, body, options) {
  test(name, { timeout: 2 * PATIENCE_MS, ...options }, async (context) => {
    const [clients, folders] = [[], new Set()];
    let log = "";
    const openWindow = async (command, capabilities = {}, root = undefined) => {
      const client = new Client({ name: "window", version: "1" }, { capabilities });
      if (root)
        client.setRequestHandler(ListRootsRequestSchema, () => ({
          roots: [{ uri: `file://${root}` }],
        }));
      const transport = new StdioClientTransport({ ...command, stderr: "pipe" });
      transport.stderr.on("data", (chunk) => (log += chunk));
      folders.add(command.env.UNDERSTUDY_RUNTIME_DIR);
      clients.push(client);
      await client.connect(transport);
      return client;
    };
    try {
      await body(openWindow, () => log);
    } catch (error) {
      context.diagnostic(log);
      throw error;
    } finally {
      await Promise.all(clients.map((client) => client.close()));
      for (const folder of folders)
        await until(
          "the hub's end",
          () => !readdirSync(folder).some((file) => file.includes(".hub")),
        );
    }
  });
}

function withMemory(...options) {
  const file = newFile();
  const command = supervised(memoryServer, ...options);
  command.env.MEMORY_FILE_PATH = file;
  return { command, stored: () => readFileSync(file, "utf8").trim().split("\n").length };
}

const remember = (client, name) =>
  call(client, "create_entities", { entities: [{ name, entityType: "note", observations: [] }] });

async function writeTwentyEach(clients, write) {
  await times(clients.length, async (at) => {
    for (let round = 0; round < 20; round++) await write(clients[at], `${at}-${round}`);
  });
}

shareTest("five windows on server-memory take turns, and keep every write", async (open, log) => {
  const { command, stored } = withMemory();
  const windows = await times(5, () => open(command));
  // These fail before they could save.
  for (const client of [...windows, ...windows]) await call(client, "create_entities");
  await writeTwentyEach(windows, remember);
  assert.equal(stored(), 100);
  assert.match(log(), /add --share/);
  assert.ok(instances(command).some((status) => status.hasRivalWriter));
});

shareTest("a frozen window does not keep the turn", async (open) => {
  const orders = newFile();
  const command = supervised(node(inRepository("testdata/servers/till.mjs"), orders));
  const [frozen, other] = await times(2, () => open(command));
  const slow = call(frozen, "place", { text: "slow", takes: 500 });
  await until("its turn", () =>
    readdirSync(command.env.UNDERSTUDY_RUNTIME_DIR).some((file) => file.endsWith(".turns")),
  );
  process.kill(frozen.transport.pid, "SIGSTOP");
  try {
    assert.equal((await call(other, "place", { text: "quick", takes: 0 }))[0], "quick");
  } finally {
    process.kill(frozen.transport.pid, "SIGCONT");
  }
  await slow;
});

shareTest("with --share, five windows have one worker, which ps shows once", async (open) => {
  const { command, stored } = withMemory("--share");
  const windows = await times(5, () => open(command));
  await times(100, (at) => remember(windows[at % 5], `${at}`));
  assert.equal(stored(), 100);
  const [status, ...others] = instances(command);
  assert.deepEqual([status.client, status.workers.length, others], ["5 windows", 1, []]);
});

shareTest(
  "a server that caches its file keeps every write of five windows, through a rollover",
  async (open) => {
    const file = newFile();
    const command = supervised(keeper(file), "--share");
    const windows = await times(5, () => open(command));
    await writeTwentyEach(windows, (client, item) => call(client, "add", { item }));
    execFileSync(command.command, ["rollover"], { env: command.env });
    for (const client of windows)
      assert.match((await call(client, "add", { item: "more" }))[1], /was restarted/);
    assert.equal(JSON.parse(readFileSync(file, "utf8")).length, 105);
  },
);

shareTest(
  "under serve --share it does so for clients of both eras",
  async () => {
    const file = newFile();
    const served = await new Served(keeper(file), "--share").ready();
    const clients = await times(5, (at) => (at % 2 ? sdk2Client(served) : sdk1Client(served)));
    try {
      await writeTwentyEach(clients, (client, item) => call(client, "add", { item }));
      assert.equal(JSON.parse(readFileSync(file, "utf8")).length, 100);
    } finally {
      await Promise.all(clients.map((client) => client.close()));
      await served.stop();
    }
  },
  needsSdk2,
);

shareTest(
  "windows, the hub and the worker are killed at random: no write runs twice, none that was confirmed is lost",
  async (open) => {
    const orders = newFile();
    const command = supervised(
      node(inRepository("testdata/servers/till.mjs"), orders),
      "--share",
      "--no-setup",
      "*",
    );
    const confirmed = [];
    const windows = await times(4, () => open(command));
    let [serial, going, seed] = [0, true, 7];
    const load = times(windows.length, async (at) => {
      while (going) {
        const [client, text] = [windows[at], `order-${serial++}`];
        const result = await client
          .callTool({ name: "place", arguments: { text, takes: 5 } })
          .catch((error) => assert.ok(client.wasKilled, error));
        if (!result) windows[at] = await open(command);
        if (!result || result.isError) continue;
        assert.equal(texts(result)[0], text);
        confirmed.push([at, text]);
      }
    });
    load.catch(() => (going = false));
    for (let kill = 0; kill < 12 && going; kill++) {
      const since = confirmed.length;
      await until(
        "every window",
        () => !going || new Set(confirmed.slice(since).map(([at]) => at)).size === windows.length,
      );
      const status = await until("the hub", () =>
        instances(command).find(({ workers }) => workers?.[0]?.pid),
      );
      seed = (seed * 48271) % 2147483647;
      const victim = windows[seed % windows.length];
      const pid = [victim.transport?.pid, status.pid, status.workers[0].pid][kill % 3];
      victim.wasKilled ||= kill % 3 === 0;
      if (pid) process.kill(pid, "SIGKILL");
    }
    going = false;
    await load;
    const written = readFileSync(orders, "utf8").trim().split("\n");
    assert.equal(new Set(written).size, written.length);
    assert.deepEqual(
      confirmed.filter(([, text]) => !written.includes(text)),
      [],
    );
  },
);

shareTest("windows with other roots get another server-filesystem", async (open) => {
  const command = supervised(filesystemServer(temporaryFolder()), "--share");
  const [one, two] = [temporaryFolder(), temporaryFolder()];
  for (const root of [one, two, one]) {
    const client = await open(command, { roots: {} }, root);
    await until("its roots", async () =>
      (await call(client, "list_allowed_directories"))[0].includes(root),
    );
  }
  assert.equal(instances(command)[0].workers.length, 2);
});

shareTest(
  "other capabilities get another worker only of a server that lists other tools for them",
  async (open) => {
    for (const [server, workers] of [
      [everythingServer, 2],
      [memoryServer, 1],
    ]) {
      const command = supervised(server, "--share");
      for (const capabilities of [{}, { sampling: {} }])
        await (await open(command, capabilities)).listTools();
      await until("the trial's end", () => instances(command)[0].workers.length === workers);
    }
  },
);

shareTest("--lazy and --idle-stop work on the shared worker", async (open) => {
  const file = newFile();
  const command = supervised(keeper(file), "--share", "--lazy", "--idle-stop", "200ms");
  const first = await open(command);
  await first.listTools();
  const snapshots = join(command.env.UNDERSTUDY_STATE_DIR, "snapshots");
  await until("a snapshot", () => existsSync(snapshots) && readdirSync(snapshots).length > 0);
  await until("the idle stop", () => instances(command)[0].workers.length === 0);
  await first.close();
  await until("the hub's end", () => instances(command).length === 0);
  const second = await open(command);
  await second.listTools();
  assert.deepEqual(instances(command)[0].workers, []);
  assert.deepEqual(await call(second, "add", { item: "a" }), ["added"]);
});
