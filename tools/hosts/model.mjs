// A model that follows a script, behind the three HTTP interfaces that the hosts speak.
import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";

import { wires } from "./wires.mjs";

/**
 * @typedef {import("./wires.mjs").Turn} Turn
 * @typedef {import("./wires.mjs").ToolCall} ToolCall
 * @typedef {Generator<ToolCall | ToolCall[], void, Turn>} Calls Each turn's calls resume with the turn that follows it.
 * @typedef {(first: Turn) => Calls} Script
 */

export class ScriptedModel {
  /** Whether the script has come to its end. */
  finished = false;
  /** @type {unknown} What the script threw, if anything. */
  failure;

  #script;
  /** @type {Calls | undefined} */
  #calls;
  #turns = 0;
  #server = createServer(async (request, response) => {
    const path = request.url ?? "";
    const wire = wires.find((each) => each.serves(path));
    if (!wire) return void response.end('{"input_tokens":1,"totalTokens":1}');
    const turn = wire.read(await json(request));
    // A request that offers no tools is the host's own business, such as naming the conversation.
    const calls = turn.offer ? this.#advance(turn) : [];
    response.writeHead(200, { "content-type": "text/event-stream" });
    for (const event of wire.reply(`turn${++this.#turns}`, calls)) {
      response.write(
        `${event.type ? `event: ${event.type}\n` : ""}data: ${JSON.stringify(event)}\n\n`,
      );
    }
    response.end();
  });

  /** @param {Script} script */
  constructor(script) {
    this.#script = script;
  }

  /** Resolves with the address. */
  async listen() {
    await once(this.#server.listen(0, "127.0.0.1"), "listening");
    const { port } = /** @type {import("node:net").AddressInfo} */ (this.#server.address());
    return `http://127.0.0.1:${port}`;
  }

  close() {
    this.#server.closeAllConnections();
    this.#server.close();
  }

  /** @param {Turn} turn */
  #advance(turn) {
    try {
      this.#calls ??= this.#script(turn);
      const next = this.#calls.next(turn);
      this.finished = Boolean(next.done);
      return [next.value ?? []].flat();
    } catch (error) {
      this.failure = error;
      return [];
    }
  }
}
