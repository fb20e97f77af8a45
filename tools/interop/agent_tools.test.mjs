// --agent-tools: a model develops its own server, through a client that never lists again.
import assert from "node:assert/strict";
import { node, supervised } from "./harness/commands.mjs";
import { sessionTest } from "./harness/declare.mjs";
import { newTool } from "./harness/editable_server.mjs";
import { eras } from "./harness/eras.mjs";

const report = async (session, tool) => JSON.parse((await session.call(tool))[0]);

for (const { name, testOptions, newServer, newSession, call } of eras) {
  sessionTest(
    `${name}: the model reloads, calls its new tool, and reads why a rollover failed`,
    async (open) => {
      const server = newServer();
      const session = await open(await newSession(supervised(node(server.path), "--agent-tools")));
      assert.deepEqual((await session.toolNames()).slice(-3), [
        "understudy_status",
        "understudy_reload",
        "understudy_call",
      ]);
      assert.deepEqual(
        await session.call("understudy_call", call),
        await session.call(call.name, call.arguments),
      );

      server.save(newTool("part", "Goodbye!"));
      const { outcome, added, changed, removed } = await report(session, "understudy_reload");
      assert.deepEqual([outcome, added, changed, removed], ["activated", ["part"], [], []]);
      assert.equal((await session.call("understudy_call", { name: "part" }))[0], "Goodbye!");

      server.save(["const say", "const const say"]);
      const rejection = await report(session, "understudy_reload");
      assert.equal(rejection.outcome, "rejected");
      assert.match(rejection.output, /SyntaxError/);
      const status = await report(session, "understudy_status");
      assert.match(status.lastFailure.output, /SyntaxError/);
      assert.equal(status.tools.find((tool) => tool.name === "part").inputSchema.type, "object");
      assert.equal((await session.call("understudy_call", { name: "part" }))[0], "Goodbye!");

      assert.match((await session.call("understudy_call"))[0], /needs name/);
    },
    testOptions,
  );
}
