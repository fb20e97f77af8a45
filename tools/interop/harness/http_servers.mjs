// Servers on loopback for understudy --url.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:http";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { inRepository, temporaryFolder } from "./commands.mjs";

/** testdata/servers/http_shop.mjs, which keeps its port when it is started again. */
export class Shop {
  file = join(temporaryFolder(), "orders");
  port = 0;
  /** @type {import("node:child_process").ChildProcess | undefined} */
  #child;

  /** @param {string} sdk */
  constructor(sdk) {
    this.sdk = sdk;
  }

  get url() {
    return `http://127.0.0.1:${this.port}/mcp`;
  }

  async start() {
    const args = [
      inRepository("testdata/servers/http_shop.mjs"),
      this.sdk,
      `${this.port}`,
      this.file,
    ];
    const child = spawn(process.execPath, args, { stdio: ["ignore", "pipe", "inherit"] });
    this.#child = child;
    this.port = Number(await once(child.stdout, "data"));
    return this;
  }

  async kill() {
    const child = this.#child;
    if (child?.kill("SIGKILL")) await once(child, "exit");
  }
}

/**
 * @typedef {{method: string, path: string, headers: import("node:http").IncomingHttpHeaders, message: any}} Seen
 * @typedef {(seen: Seen, response: import("node:http").ServerResponse) => unknown} Script
 */

/** A server with a session, a read and a write. `script` returns a truthy value for what it answers itself. */
export class MockServer {
  /** @type {Seen[]} */
  seen = [];
  /** @type {Script} */
  script = () => false;
  url = "";
  sessions = 0;

  /** @param {(listener: import("node:http").RequestListener) => import("node:http").Server} create */
  constructor(create = createServer) {
    this.server = create(async (request, response) => {
      const body = await text(request);
      const { method = "", url: path = "", headers } = request;
      const seen = { method, path, headers, message: body ? JSON.parse(body) : {} };
      this.seen.push(seen);
      if (!this.script(seen, response)) this.#answer(seen, response);
    }).unref();
  }

  async start() {
    await once(this.server.listen(0, "127.0.0.1"), "listening");
    this.url = `http://127.0.0.1:${/** @type {import("node:net").AddressInfo} */ (this.server.address()).port}/mcp`;
    return this;
  }

  /** @param {string} tool */
  callsOf(tool) {
    return this.seen.filter(({ message }) => message.params?.name === tool);
  }

  /** @type {Script} */
  #answer({ method, message }, response) {
    if (method !== "POST") return response.writeHead(405).end();
    if (message.id === undefined || !message.method) return response.writeHead(202).end();
    /** @type {object} */
    let result = { content: [{ type: "text", text: "done" }] };
    if (message.method === "initialize") {
      response.setHeader("Mcp-Session-Id", `s${++this.sessions}`);
      result = {
        protocolVersion: "2025-11-25",
        capabilities: { tools: {} },
        serverInfo: { name: "mock", version: "1" },
      };
    } else if (message.method === "tools/list") {
      const inputSchema = { type: "object" };
      result = {
        tools: [
          { name: "write", inputSchema },
          { name: "read", inputSchema, annotations: { readOnlyHint: true } },
        ],
      };
    }
    response.writeHead(200, { "Content-Type": "application/json" });
    return response.end(JSON.stringify({ jsonrpc: "2.0", id: message.id, result }, null, 2));
  }
}
