// A server on either official SDK's HTTP transport. It prints its port, and appends each order to a file.
// Usage: node http_shop.mjs 1|2 PORT FILE
import { randomUUID } from "node:crypto";
import { appendFileSync } from "node:fs";
import { createServer } from "node:http";
import { Readable } from "node:stream";
import { buffer } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import { z } from "zod";

const [sdk, port, file] = process.argv.slice(2);

/** @param {string} text */
const say = (text) => ({ content: [{ type: /** @type {const} */ ("text"), text }] });

/** @param {any} server */
function withTools(server) {
  const inputSchema = z.object({ id: z.string().meta({ "x-mcp-header": "Order" }) });
  server.registerTool("place", { inputSchema }, (/** @type {{id: string}} */ { id }) => {
    appendFileSync(file, `${id}\n`);
    return say(`placed ${id}`);
  });
  server.registerTool("echo", { annotations: { readOnlyHint: true } }, () => say("hello"));
  return server;
}

/** @returns {Promise<import("node:http").RequestListener>} */
async function withSessions() {
  const { McpServer } = await import("@modelcontextprotocol/sdk/server/mcp.js");
  const { StreamableHTTPServerTransport } =
    await import("@modelcontextprotocol/sdk/server/streamableHttp.js");
  const sessions = new Map();
  return async (request, response) => {
    let transport = sessions.get(request.headers["mcp-session-id"]);
    if (!transport) {
      transport = new StreamableHTTPServerTransport({
        sessionIdGenerator: randomUUID,
        onsessioninitialized: (id) => void sessions.set(id, transport),
      });
      await withTools(new McpServer({ name: "shop", version: "1.0.0" })).connect(transport);
    }
    await transport.handleRequest(request, response);
  };
}

/** @returns {Promise<import("node:http").RequestListener>} */
async function withoutSessions() {
  const { McpServer, createMcpHandler } = await import("@modelcontextprotocol/server");
  const handler = createMcpHandler(() =>
    withTools(new McpServer({ name: "shop", version: "2.0.0" })),
  );
  return async (request, response) => {
    const { method, headers } = request;
    const body = method === "POST" ? new Uint8Array(await buffer(request)) : undefined;
    const answer = await handler.fetch(
      new Request(`http://127.0.0.1${request.url}`, {
        method,
        headers: /** @type {any} */ (headers),
        body,
      }),
    );
    response.writeHead(answer.status, Object.fromEntries(answer.headers));
    const stream = answer.body
      ? Readable.fromWeb(/** @type {any} */ (answer.body))
      : Readable.from([]);
    await pipeline(stream, response).catch(() => {}); // The client has hung up.
  };
}

const server = createServer(await (sdk === "1" ? withSessions() : withoutSessions()));
server.listen(Number(port), "127.0.0.1", () =>
  console.log(/** @type {import("node:net").AddressInfo} */ (server.address()).port),
);
