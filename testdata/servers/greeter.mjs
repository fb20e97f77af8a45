// A small server on the 1.x SDK. The demo and the tests edit a copy of it while it runs.
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { z } from "zod";

/** @param {string} text */
const say = (text) => ({ content: [{ type: /** @type {const} */ ("text"), text }] });

const server = new McpServer({ name: "greeter", version: "1.0.0" });

server.registerTool(
  "greet",
  { inputSchema: { name: z.string() }, annotations: { readOnlyHint: true } },
  ({ name }) => say(`Hello, ${name}!`),
);
// More tools go here.

await server.connect(new StdioServerTransport());
