// Revision 2026-07-28, between the 2.x SDK's client and server.
import assert from "node:assert/strict";
import { inRepository, node, supervised } from "./harness/commands.mjs";
import { sessionTest } from "./harness/declare.mjs";
import { EditableServer, newTool } from "./harness/editable_server.mjs";
import { failureOf } from "./harness/results.mjs";
import { needsSdk2, sdk2Session } from "./harness/sdk2.mjs";
import { Gate, until } from "./harness/waiting.mjs";
import { workersOf } from "./harness/workers.mjs";

const REVISION = "2026-07-28";
const modernServer = (...args) => node(inRepository("testdata/servers/modern.mjs"), ...args);

/** Opens a listen, and resolves with a check that the active worker's news still come through. */
async function listenToTools(session) {
  const subscription = await session.client.listen({ toolsListChanged: true });
  assert.deepEqual(subscription.honoredFilter, { toolsListChanged: true });
  let ending;
  subscription.closed.then((reason) => (ending = reason));

  return async () => {
    const before = session.toolAnnouncements;
    await session.call("announce");
    await until("the worker's announcement", () => session.toolAnnouncements > before);
    assert.equal(ending, undefined, "the listen must stay open");
  };
}

for (const [negotiation, mode] of Object.entries({ pinned: { pin: REVISION }, auto: "auto" })) {
  const modernTest = (name, body) =>
    sessionTest(
      `${negotiation}: ${name}`,
      (open) =>
        body(async (command, gate) => {
          const session = await open(await sdk2Session(command, mode, () => gate?.pass()));
          assert.equal(session.client.getNegotiatedProtocolVersion(), REVISION);
          return session;
        }),
      needsSdk2,
    );

  modernTest("answers equal a direct connection's, before and after a kill", async (connect) => {
    const survey = async ({ client }) => [
      client.getServerCapabilities(),
      await client.listTools(),
      await client.callTool({ name: "edition" }),
      await client.callTool({ name: "ask" }),
    ];
    const expected = await survey(await connect(modernServer()));

    const session = await connect(supervised(modernServer(), "--no-notices"));
    assert.deepEqual(await survey(session), expected);
    await session.killWorker();
    assert.deepEqual(await survey(session), expected);
  });

  modernTest("the client accepts our failure and our notice", async (connect) => {
    const session = await connect(supervised(modernServer()));
    let running = false;
    const call = session.client.callTool({ name: "stall" }, { onprogress: () => (running = true) });
    await until("the call to run", () => running);
    await session.killWorker();

    assert.deepEqual(failureOf(await call), { outcome: "unknown", reason: "worker_lost" });
    await session.call("edition");

    await session.killWorker();
    const [answer, notice] = await session.call("edition");
    assert.equal(answer, "first");
    assert.match(notice, /restart/i);
  });

  modernTest("a listen and a multi-round call go on through a kill", async (connect) => {
    const gate = new Gate();
    const session = await connect(supervised(modernServer("--shared-key")), gate);
    const expectListenAlive = await listenToTools(session);
    const call = session.call("ask");
    await gate.reached();
    await session.killWorker();
    gate.open();

    assert.equal((await call)[0], "Ada met the first edition");
    await expectListenAlive();
  });

  modernTest("a round that only the dead worker could finish is refused", async (connect) => {
    const gate = new Gate();
    const session = await connect(supervised(modernServer()), gate);
    const call = session.call("ask");
    await gate.reached();
    await session.killWorker();
    gate.open();

    await assert.rejects(call, { code: -32602 });
    assert.equal((await session.call("ask"))[0], "Ada met the first edition");
  });

  modernTest("a listen and a multi-round call go on through a rollover", async (connect) => {
    const gate = new Gate();
    const server = new EditableServer("modern.mjs");
    const session = await connect(server.watched("--stateless", "--drain-timeout", "1m"), gate);
    const expectListenAlive = await listenToTools(session);
    assert.ok(!(await session.toolNames()).includes("added"));
    const round = session.call("ask");
    await gate.reached();

    server.save(['"first"', '"second"'], newTool("added", "I am new"));
    await until("our announcement", () => session.toolAnnouncements > 0);
    const held = session.call("edition");
    gate.open();

    assert.equal((await round)[0], "Ada met the first edition");
    assert.deepEqual(await held, ["second", "[understudy] Tools added: added."]);
    assert.ok((await session.toolNames()).includes("added"));
    assert.deepEqual(await session.call("added"), ["I am new"]);
    await until("the old worker's end", () => workersOf(session.pid).length === 1);
    await expectListenAlive();
  });
}
