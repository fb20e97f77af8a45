// understudy serve on loopback, and the SDKs' clients over HTTP.
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:net";
import { promisify } from "node:util";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { CreateMessageRequestSchema } from "@modelcontextprotocol/sdk/types.js";
import { supervised, understudy } from "./commands.mjs";
import { until } from "./waiting.mjs";

export class Served {
  log = "";
  url = "";
  /** @type {Record<string, string>} What lets a client in. */
  headers = {};

  /**
   * @param {import("./commands.mjs").Command | undefined} server Left out under --channel.
   * @param {string[]} options
   */
  constructor(server, ...options) {
    const listen = options.includes("--listen") ? [] : ["--listen", "0"];
    const { command, args, env } = server
      ? supervised(server, ...listen, ...options)
      : understudy(...listen, ...options);
    this.env = { ...process.env, ...env };
    this.child = spawn(command, ["serve", ...args], {
      env: this.env,
      stdio: ["ignore", "ignore", "pipe"],
    });
    this.child.stderr.on("data", (chunk) => (this.log += chunk));
    this.ended = once(this.child, "exit");
  }

  async ready() {
    await until("the address", () => this.log.includes("\n") || this.child.exitCode !== null);
    const [, url, tokenFile] = this.log.match(/serving at (\S+), (?:with .* in (.*))?/) ?? [];
    if (!url) throw new Error(this.log);
    this.url = url;
    if (tokenFile) this.headers.Authorization = `Bearer ${readFileSync(tokenFile, "utf8").trim()}`;
    return this;
  }

  /**
   * Runs another command of understudy's where it sees this instance, and resolves with its output.
   * @param {string[]} args
   */
  async run(...args) {
    return (await promisify(execFile)(this.child.spawnfile, args, { env: this.env })).stdout;
  }

  /** @param {NodeJS.Signals} signal */
  async stop(signal = "SIGINT") {
    this.child.kill(signal);
    return (await this.ended)[0];
  }
}

/** For a program that cannot choose one itself. */
export async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = /** @type {import("node:net").AddressInfo} */ (server.address());
  await once(server.close(), "close");
  return port;
}

/** @typedef {{url: string, headers: Record<string, string>}} Endpoint */

/**
 * It answers a request for sampling with its name and the prompt.
 * @param {Endpoint} endpoint
 */
export async function sdk1Client({ url, headers }, name = "interop") {
  const client = new Client({ name, version: "1.0.0" }, { capabilities: { sampling: {} } });
  client.setRequestHandler(CreateMessageRequestSchema, ({ params }) => {
    const { text } = /** @type {{text: string}} */ (params.messages[0].content);
    return {
      model: "fixed",
      role: "assistant",
      content: { type: "text", text: `${name} ${text}` },
    };
  });
  await client.connect(
    new StreamableHTTPClientTransport(new URL(url), { requestInit: { headers } }),
  );
  return client;
}

/**
 * @param {Endpoint} endpoint
 * @param {"auto" | {pin: string}} mode
 */
export async function sdk2Client({ url, headers }, mode = "auto") {
  const sdk = await import("@modelcontextprotocol/client");
  const client = new sdk.Client(
    { name: "interop", version: "1.0.0" },
    { versionNegotiation: { mode } },
  );
  await client.connect(
    new sdk.StreamableHTTPClientTransport(new URL(url), { requestInit: { headers } }),
  );
  return client;
}
