import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { until } from "./waiting.mjs";

/** A client that sends exactly what it is given, for revisions that the SDKs do not ask for. */
export class RawClient {
  /** The command's stderr. */
  log = "";
  /** @type {string[]} */
  protocolErrors = [];
  /** @type {Record<string, any>[]} */
  received = [];
  #lastId = 0;
  #child;
  #closed;

  /** @param {import("./commands.mjs").Command} command */
  constructor({ command, args, env, cwd }) {
    this.#child = spawn(command, args, { cwd, env: { ...process.env, ...env } });
    this.#closed = once(this.#child, "close");
    this.#child.stderr.on("data", (chunk) => (this.log += chunk));
    createInterface(this.#child.stdout).on("line", (line) => {
      try {
        this.received.push(JSON.parse(line));
      } catch {
        this.protocolErrors.push(`Not JSON: ${line}`);
      }
    });
  }

  get pid() {
    return Number(this.#child.pid);
  }

  async open() {
    await once(this.#child, "spawn");
    return this;
  }

  endInput() {
    this.#child.stdin.end();
  }

  async close() {
    this.endInput();
    await this.#closed;
  }

  /** @param {object} message One message, or a batch. */
  send(message) {
    this.write(`${JSON.stringify(message)}\n`);
  }

  /** @param {string} text */
  write(text) {
    this.#child.stdin.write(text);
  }

  /**
   * Resolves with the whole response.
   * @param {string} method
   * @param {object} [params]
   */
  request(method, params) {
    const id = ++this.#lastId;
    this.send({ jsonrpc: "2.0", id, method, params });
    return until(`the answer to ${method}`, () =>
      this.received.find((message) => message.id === id && !message.method),
    );
  }

  /** @param {string} protocolVersion */
  async handshake(protocolVersion) {
    const { result } = await this.request("initialize", {
      protocolVersion,
      capabilities: {},
      clientInfo: { name: "raw", version: "1.0.0" },
    });
    this.send({ jsonrpc: "2.0", method: "notifications/initialized" });
    return result;
  }
}
