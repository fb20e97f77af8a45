// A server on the 1.x SDK whose result is structured, under the SDK's usual closed schema.
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { z } from "zod";

const server = new McpServer({ name: "forecaster", version: "1.0.0" });

server.registerTool(
  "forecast",
  {
    description: "Tells the weather",
    outputSchema: { sky: z.string() },
    annotations: { readOnlyHint: true },
  },
  () => {
    const forecast = { sky: "sunny" };
    return {
      content: [{ type: "text", text: JSON.stringify(forecast) }],
      structuredContent: forecast,
    };
  },
);

/** @param {string} text */
const say = (text) => ({ content: [{ type: /** @type {const} */ ("text"), text }] });

let entered = "the default region";
server.registerTool("enter_region", { inputSchema: { region: z.string() } }, ({ region }) =>
  say(`entered ${(entered = region)}`),
);
server.registerTool("delete_station", { inputSchema: { station: z.number() } }, () =>
  say(`deleted in ${entered}`),
);

server.registerTool("crash", { description: "Ends the server" }, () => {
  setImmediate(() => {
    throw new Error("the sky has fallen");
  });
  return new Promise(() => {});
});

await server.connect(new StdioServerTransport());
