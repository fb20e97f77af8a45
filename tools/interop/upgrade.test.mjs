// understudy itself is replaced under live sessions.
import assert from "node:assert/strict";
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import {
  existsSync,
  mkdirSync,
  readFileSync,
  readlinkSync,
  readdirSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { ResourceUpdatedNotificationSchema } from "@modelcontextprotocol/sdk/types.js";
import {
  everythingServer,
  inRepository,
  temporaryFolder,
  understudy,
} from "./harness/commands.mjs";
import { sessionTest } from "./harness/declare.mjs";
import { EditableServer } from "./harness/editable_server.mjs";
import { eras } from "./harness/eras.mjs";
import { MockServer, Shop } from "./harness/http_servers.mjs";
import { Installation } from "./harness/installation.mjs";
import { RawClient } from "./harness/raw_client.mjs";
import { sdk1Session } from "./harness/sdk1.mjs";
import { needsSdk2 } from "./harness/sdk2.mjs";
import { until } from "./harness/waiting.mjs";
import { familyOf, isRunningNode, workersOf } from "./harness/workers.mjs";

const newFile = () => join(temporaryFolder(), "file");
const server = (name, ...args) => [
  "--",
  process.execPath,
  inRepository(`testdata/servers/${name}.mjs`),
  ...args,
];
const linesOf = (file) => readFileSync(file, "utf8").split("\n").filter(Boolean);

/** Places orders without pause until the result is called, which resolves with them. */
function keepOrdering(sessions, member = "text") {
  const orders = [];
  let going = true;
  const load = Promise.all(
    sessions.map(async (session) => {
      while (going) {
        const text = `order-${orders.length}`;
        orders.push(text);
        assert.match((await session.call("place", { [member]: text }))[0], /^(placed )?order-/);
      }
    }),
  );
  load.catch(() => (going = false));
  return async () => {
    going = false;
    await load;
    return orders.sort();
  };
}

sessionTest(
  "100 upgrades under a stream of writes keep the worker, run each once, and leak nothing",
  async (open) => {
    const [installed, file, trace] = [new Installation(), newFile(), newFile()];
    const session = await open(
      sdk1Session(installed.command("--record", trace, ...server("till", file))),
    );
    await session.call("who");
    const workers = workersOf(session.pid);
    const stop = keepOrdering([session, session, session]);
    const descriptors = () => readdirSync(`/proc/${session.pid}/fd`).length;
    await installed.upgrade();
    const atFirst = descriptors();
    for (let upgrades = 1; upgrades < 100; upgrades++) await installed.upgrade();
    assert.deepEqual(await stop(), linesOf(file).sort());
    assert.deepEqual(workersOf(session.pid), workers);
    assert.equal(familyOf(session.pid).length, 3, "itself, its worker and one reaper");
    await until("no more descriptors than at first", () => descriptors() <= atFirst);
    assert.equal((await installed.run("events")).text.match(/upgraded to/g).length, 100);
    assert.equal(
      JSON.parse((await installed.run("ps", "--all", "--json")).text).instances.length,
      1,
    );
    assert.match((await installed.run("trace", "replay", trace)).text, /the laws hold/);
    await installed.run("trace", "redact", trace, `${trace}.redacted`);
    assert.match(
      (await installed.run("trace", "replay", `${trace}.redacted`)).text,
      /the laws hold/,
    );
  },
);

sessionTest(
  "a program that cannot take over leaves the session as it was, and says why",
  async (open) => {
    const installed = new Installation();
    const session = await open(sdk1Session(installed.command(...server("till", newFile()))));
    assert.match((await installed.run("upgrade")).text, /already runs what is installed/);
    for (const [install, why] of [
      [() => installed.replaceWith("exit 0"), /rejected: .*cannot take the session over/],
      [() => installed.replaceWith("echo no libfoo >&2; exit 127"), /rejected: .*no libfoo/],
      [() => installed.replaceWith("exec sleep 600"), /rejected: .*did not answer/],
      [() => rmSync(installed.path), /rejected: .*No such file/],
    ]) {
      install();
      const { status, text } = await installed.run("upgrade");
      assert.equal(status, 1);
      assert.match(text, why);
      assert.deepEqual(await session.call("who"), ["interop"]);
    }
    installed.replace();
    assert.match((await installed.run("ps")).text, /outdated understudy/);
    installed.replace();
    assert.doesNotMatch((await installed.run("ps")).text, /outdated/);
  },
);

sessionTest("a long call defers it, and it follows by itself", async (open) => {
  const [installed, file] = [new Installation(), newFile()];
  let answer;
  const session = await open(
    sdk1Session(installed.command("--drain-timeout", "50ms", ...server("till", file)), {
      beforeAnswer: () => new Promise((resolve) => (answer = resolve)),
    }),
  );
  const asking = session.call("ask", { text: "?" });
  await until("the question", () => answer);
  installed.replace();
  assert.match((await installed.run("upgrade")).text, /deferred: tools.call ask is still running/);
  assert.deepEqual(await session.call("who"), ["interop"]);
  answer();
  await asking;
  await until("the upgrade", () => session.log.includes("upgraded to"));
});

sessionTest("half a line is kept, and so are the options of a file that has gone", async (open) => {
  const [installed, config] = [new Installation(), newFile()];
  writeFileSync(config, JSON.stringify({ name: "kept", pin: ["place"] }));
  const client = await open(
    new RawClient(installed.command("--config", config, ...server("till", newFile()))),
  );
  await client.handshake("2025-06-18");
  await client.request("tools/call", { name: "place", arguments: { text: "a" } });
  rmSync(config);
  client.write('{"jsonrpc":"2.0","id":"half","method":"tools/call",');
  await installed.upgrade();
  client.write('"params":{"name":"who"}}\n');
  await until("the answer", () =>
    client.received.some(({ id, result }) => id === "half" && result),
  );
  assert.match((await installed.run("rollover", "kept")).text, /deferred: .*place/);
});

sessionTest(
  "a checkpoint is restored after a later crash",
  async (open) => {
    const installed = new Installation();
    const session = await open(sdk1Session(installed.command(...server("counter"))));
    await session.toolNames();
    await session.call("increment");
    await session.toolNames(); // Its answer follows that to understudy/checkpoint.
    await installed.upgrade();
    await session.killWorker();
    assert.equal((await session.call("increment"))[0], "count 2");
  },
  needsSdk2,
);

sessionTest("setups are still known, and logs can be followed through it", async (open) => {
  const installed = new Installation();
  const session = await open(
    sdk1Session(installed.command(...server("keeper", newFile(), "on-write"))),
  );
  await session.call("use_database", { name: "shop" });
  const follower = spawn(understudy().command, ["logs", "--follow"], { env: installed.env });
  let followed = "";
  follower.stdout.on("data", (chunk) => (followed += chunk));
  await until("the first lines", () => followed.includes("started with pid"));
  await installed.upgrade();
  await session.killWorker();
  assert.match((await session.call("add", { item: "a" }))[0], /use_database.*shop/s);
  await until("the crash", () => followed.includes("SIGKILL"));
  assert.equal(followed.match(/worker 1 started/g).length, 1);
  follower.kill();
});

sessionTest("a subscription goes on", async (open) => {
  const installed = new Installation();
  const session = await open(
    sdk1Session(installed.command("--", everythingServer.command, ...everythingServer.args)),
  );
  let updates = 0;
  session.client.setNotificationHandler(ResourceUpdatedNotificationSchema, () => void updates++);
  await session.client.subscribeResource({
    uri: (await session.client.listResources()).resources[0].uri,
  });
  await installed.upgrade();
  await session.killWorker();
  await until("word that the resource may have changed", () => updates > 0);
});

for (const options of [[], ["--poll", "50ms"]]) {
  sessionTest(`a save in the midst of it is not missed ${options}`, async (open) => {
    const [installed, greeter] = [new Installation(), new EditableServer("greeter.mjs")];
    const session = await open(sdk1Session(installed.command(...greeter.watched(...options).args)));
    await session.toolNames();
    // The check of the new program comes after the last look of the old.
    installed.replaceWith(
      `sed -i s/Hello/Howdy/ ${greeter.path}; rm "$0"; ln -s ${understudy().command} "$0"; exec "$0" "$@"`,
    );
    await installed.run("upgrade");
    await until(
      "the new code",
      async () => (await session.call("greet", { name: "Ada" }))[0] === "Howdy, Ada!",
    );
    assert.match(session.log, /upgraded to[^]*rolled over/);
  });
}

sessionTest("a lazy session stays asleep, and a spare comes back", async (open) => {
  const installed = new Installation();
  const till = server("till", newFile());
  const standby = await open(sdk1Session(installed.command("--standby", "--stateless", ...till)));
  await standby.toolNames();
  await until("a spare", () => workersOf(standby.pid).length === 2);
  const lazy = await open(sdk1Session(installed.command("--lazy", ...till)));
  await lazy.toolNames();
  await installed.upgrade();
  assert.deepEqual(workersOf(lazy.pid), []);
  assert.deepEqual(await lazy.call("who"), ["interop"]);
  await until("a spare", () => workersOf(standby.pid).length === 2);
});

sessionTest("the worker is still cleaned up after SIGKILL, once", async (open) => {
  const [installed, stopped] = [new Installation(), newFile()];
  const client = await open(
    new RawClient(
      installed.command("--on-stop", `echo x >>${stopped}`, ...server("till", newFile())),
    ),
  );
  await client.handshake("2025-06-18");
  await installed.upgrade();
  const [worker] = workersOf(client.pid);
  process.kill(client.pid, "SIGKILL");
  await until(
    "the clean-up",
    () => !isRunningNode(worker) && existsSync(stopped) && linesOf(stopped).length > 0,
  );
  assert.deepEqual(linesOf(stopped), ["x"]);
});

sessionTest("a remote session keeps its id, its cookies and its fetched headers", async (open) => {
  const [installed, mock, runs, trace] = [
    new Installation(),
    await new MockServer().start(),
    newFile(),
    newFile(),
  ];
  mock.script = (_, response) => void response.setHeader("Set-Cookie", "node=7");
  const session = await open(
    sdk1Session(
      installed.command(
        "--url",
        mock.url,
        "--record",
        trace,
        "--header-command",
        `echo x >>${runs}; echo 'Key: a-long-key'`,
      ),
    ),
  );
  await session.call("write");
  mock.script = () => false;
  await installed.upgrade();
  assert.deepEqual(await session.call("write"), ["done"]);
  const [before, after] = mock.callsOf("write").map(({ headers }) => headers);
  assert.deepEqual(after, before);
  assert.deepEqual([after.cookie, mock.sessions, linesOf(runs).length], ["node=7", 1, 1]);
  assert.match((await installed.run("trace", "replay", trace)).text, /the laws hold/);
});

for (const [at, { name, newSession, testOptions }] of eras.entries()) {
  sessionTest(
    `${name}: writes to a remote server run once through ten upgrades`,
    async (open) => {
      const [installed, shop] = [new Installation(), await new Shop(`${at + 1}`).start()];
      try {
        const session = await open(await newSession(installed.command("--url", shop.url)));
        await session.toolNames();
        const stop = keepOrdering([session, session], "id");
        for (let upgrades = 0; upgrades < 10; upgrades++) await installed.upgrade();
        assert.deepEqual(await stop(), linesOf(shop.file).sort());
      } finally {
        await shop.kill();
      }
    },
    testOptions,
  );
}

sessionTest("windows are moved, and their hub is replaced with no call lost", async (open) => {
  const [installed, file] = [new Installation(), newFile()];
  const command = installed.command("--share", "--no-setup", "place", ...server("till", file));
  const windows = [await open(sdk1Session(command)), await open(sdk1Session(command))];
  const instances = async () =>
    JSON.parse((await installed.run("ps", "--json")).text).instances ?? [];
  const stop = keepOrdering(windows);
  for (let upgrades = 0; upgrades < 5; upgrades++) {
    const [hub] = await instances();
    assert.equal((await installed.upgrade()).match(/upgraded/g).length, 3);
    await until("a new hub with both windows", async () => {
      const now = await instances();
      return (
        now.length === 1 &&
        now[0].pid !== hub.pid &&
        now[0].status?.sessions === 2 &&
        !now[0].outdated
      );
    });
  }
  assert.deepEqual(await stop(), linesOf(file).sort());
  for (const window of windows) await window.close();
  await until("the hub's end", async () => (await instances()).length === 0);
});

sessionTest("a working folder that is made again is found again", async (open) => {
  const [installed, folder] = [new Installation(), temporaryFolder()];
  const { command, args, env } = installed.command(...server("till", newFile()));
  const session = await open(
    sdk1Session({
      command: "sh",
      args: ["-c", 'cd "$0" && exec "$@"', folder, command, ...args],
      env,
    }),
  );
  await session.call("who");
  rmSync(folder, { recursive: true });
  await installed.upgrade();
  mkdirSync(folder);
  await session.killWorker();
  await session.toolNames();
  assert.equal(readlinkSync(`/proc/${workersOf(session.pid)[0]}/cwd`), folder);
});

sessionTest("the next hub has the options of a file that has gone", async (open) => {
  const [installed, config] = [new Installation(), newFile()];
  writeFileSync(config, JSON.stringify({ name: "kept", share: true }));
  const window = await open(
    sdk1Session(installed.command("--config", config, ...server("till", newFile()))),
  );
  await window.toolNames();
  rmSync(config);
  assert.match(await installed.upgrade(), /hub.*its server starts anew/);
  assert.equal((await window.call("who"))[0], "interop");
  await window.close();
  await until("the history of both hubs", async () => {
    const { text } = await installed.run("ps", "-a");
    return text.match(/^kept +\d+ +ended/gm)?.length === 2;
  });
});

test("serve says how it is upgraded", async () => {
  const installed = new Installation();
  const { command, args, env } = installed.command(
    "serve",
    "--listen",
    "127.0.0.1:0",
    ...server("till", newFile()),
  );
  const serve = spawn(command, args, { env });
  await once(serve.stderr, "data");
  installed.replace();
  const { status, text } = await installed.run("upgrade");
  serve.kill();
  assert.equal(status, 1);
  assert.match(text, /start a new one/);
});

test("every released hand-over is taken, and nothing else", () => {
  const { command, env } = understudy();
  const check = (input) => spawnSync(command, ["--can-take-over"], { env, input });
  const folder = inRepository("testdata/hand_over");
  const samples = readdirSync(folder).filter((name) => name.endsWith(".pb"));
  assert.ok(samples.length > 0);
  for (const name of samples) {
    const sample = readFileSync(join(folder, name));
    assert.equal(check(sample).status, 0, name);
    assert.equal(check(sample.subarray(0, 999)).status, 1);
    const unknownField = Buffer.from([0xf8, 0x07, 0x01]);
    assert.match(
      check(Buffer.concat([sample, unknownField])).stderr.toString(),
      /later understudy/,
    );
  }
});
