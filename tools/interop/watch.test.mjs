// Editing a 1.x server under --watch while its client stays connected.
import assert from "node:assert/strict";
import { sessionTest } from "./harness/declare.mjs";
import { EditableServer, newTool } from "./harness/editable_server.mjs";
import { sdk1Session } from "./harness/sdk1.mjs";
import { until } from "./harness/waiting.mjs";
import { workersOf } from "./harness/workers.mjs";

const greet = (session) => session.call("greet", { name: "Ada" });

async function openGreeter(open, ...options) {
  const server = new EditableServer("greeter.mjs");
  const session = await open(sdk1Session(server.watched(...options)));
  assert.deepEqual(await session.toolNames(), ["greet"]);
  assert.deepEqual(await greet(session), ["Hello, Ada!"]);
  return { server, session };
}

for (const options of [[], ["--exclusive"]]) {
  const mode = ["--watch", ...options].join(" ");

  sessionTest(`${mode}: the client is told of a new tool, lists it and calls it`, async (open) => {
    const { server, session } = await openGreeter(open, ...options);
    server.save(newTool("part", "Goodbye!"));

    await until("the announcement", () => session.toolAnnouncements > 0);
    assert.deepEqual(await session.toolNames(), ["greet", "part"]);
    const [answer, notice] = await session.call("part");
    assert.equal(answer, "Goodbye!");
    assert.match(notice, /restarted because a file was saved/);
    await until("the old worker's end", () => workersOf(session.pid).length === 1);
  });

  sessionTest(`${mode}: a call made right after a save runs the saved code`, async (open) => {
    const { server, session } = await openGreeter(open, ...options);
    server.save(["Hello", "Welcome"]);

    assert.equal((await greet(session))[0], "Welcome, Ada!");
    assert.equal(session.toolAnnouncements, 0, "the tools did not change");
  });
}

sessionTest("after a broken save, every result says why it is stale", async (open) => {
  const { server, session } = await openGreeter(open);
  server.save(["Hello", "Welcome"], ["await server", "await await) server"]);

  for (const [answer, notice] of [await greet(session), await greet(session)]) {
    assert.equal(answer, "Hello, Ada!");
    assert.match(notice, /SyntaxError/);
  }

  server.save(["await await) server", "await server"]);
  assert.equal((await greet(session))[0], "Welcome, Ada!");
});

sessionTest(
  "a client that validates results accepts a notice under a closed schema",
  async (open) => {
    const server = new EditableServer("forecaster.mjs");
    const { client } = await open(sdk1Session(server.watched()));
    const { tools } = await client.listTools();
    assert.equal(tools[0].outputSchema.additionalProperties, false);
    server.save(["await server", "await await) server"]);
    const { structuredContent } = await client.callTool({ name: "forecast" });
    assert.equal(structuredContent.sky, "sunny");
    assert.match(structuredContent.understudy_notice, /older code.*SyntaxError/s);
  },
);
