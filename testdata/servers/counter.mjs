// A counter that lives in memory, and keeps its value through reloads and crashes.
import { McpServer } from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";
import { z } from "zod";

/** @param {string} text */
const say = (text) => ({ content: [{ type: /** @type {const} */ ("text"), text }] });

serveStdio(() => {
  const counter = new McpServer({ name: "counter", version: "1.0.0" });

  const version = 1;
  let count = 0;
  const _meta = { "io.libmcp/effect": { state: { kind: "checkpointed", version } } };
  counter.registerTool("increment", { _meta }, () => say(`count ${++count}`));

  const { server } = counter;
  server.setRequestHandler("understudy/checkpoint", { params: z.object({}) }, () => ({
    version,
    state: { count },
  }));
  const params = z.object({ version: z.literal(version), state: z.object({ count: z.number() }) });
  server.setRequestHandler("understudy/restore", { params }, ({ state }) => {
    count = state.count;
    return {};
  });

  return counter;
});
