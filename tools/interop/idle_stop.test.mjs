// --idle-stop, with the SDKs' clients and servers.
import assert from "node:assert/strict";
import { filesystemServer, supervised, temporaryFolder } from "./harness/commands.mjs";
import { sessionTest } from "./harness/declare.mjs";
import { newTool } from "./harness/editable_server.mjs";
import { eras } from "./harness/eras.mjs";
import { sdk1Session } from "./harness/sdk1.mjs";
import { until } from "./harness/waiting.mjs";
import { workersOf } from "./harness/workers.mjs";

const IDLE_STOP = ["--idle-stop", "200ms"];

const stopped = (session) => until("the idle stop", () => workersOf(session.pid).length === 0);

for (const { name, testOptions, newServer, newSession, call } of eras) {
  sessionTest(
    `${name}: an idle server is listed with no worker, woken by a call, and reloaded by a save`,
    async (open) => {
      const server = newServer();
      const session = await open(await newSession(server.watched(...IDLE_STOP)));
      const { tools } = await session.client.listTools();
      const answer = await session.call(call.name, call.arguments);
      await stopped(session);

      assert.deepEqual((await session.client.listTools()).tools, tools);
      assert.deepEqual(workersOf(session.pid), []);
      const [again, notice] = await session.call(call.name, call.arguments);
      assert.equal(again, answer[0]);
      assert.match(notice, /stopped while idle/);
      await stopped(session);

      server.save(newTool("part", "Goodbye!"));
      assert.ok((await session.toolNames()).includes("part"));
      assert.equal((await session.call("part"))[0], "Goodbye!");
    },
    testOptions,
  );
}

sessionTest("a ping wakes nothing, and a woken server has the client's roots", async (open) => {
  const root = temporaryFolder();
  const command = supervised(filesystemServer(temporaryFolder()), ...IDLE_STOP);
  const session = await open(sdk1Session(command, { roots: [root] }));
  const allowsRoot = async () => (await session.call("list_allowed_directories"))[0].includes(root);
  await until("the roots to apply", allowsRoot);
  await stopped(session);

  await session.client.ping();
  assert.deepEqual(workersOf(session.pid), []);
  assert.ok(await allowsRoot());
});
