// An order book whose orders are placed exactly once, whenever it is killed.
// Usage: node order_book.mjs FILE
import { appendFileSync, existsSync, readFileSync } from "node:fs";
import { McpServer } from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";
import { z } from "zod";

const file = process.argv[2];
const orders = () => (existsSync(file) ? readFileSync(file, "utf8").split("\n") : []);
/** @param {string} id */
const receipt = (id) => ({
  content: [{ type: /** @type {const} */ ("text"), text: `placed ${id}` }],
});

serveStdio(() => {
  const book = new McpServer({ name: "order-book", version: "1.0.0" });

  const _meta = { "io.libmcp/effect": { recovery: { kind: "probe_required" } } };
  book.registerTool("place", { inputSchema: z.object({ id: z.string() }), _meta }, ({ id }) => {
    // A kill can tear a write, and the piece must not spoil the next line.
    appendFileSync(file, `\n${JSON.stringify(id)}`, { flush: true });
    return receipt(id);
  });

  const params = z.object({ request: z.any() });
  book.server.setRequestHandler("understudy/probe", { params }, ({ request }) => {
    const { id } = request.params.arguments;
    if (!orders().includes(JSON.stringify(id))) return { verdict: "not_run" };
    return { verdict: "completed", result: receipt(id) };
  });

  return book;
});
