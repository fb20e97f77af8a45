// The little of each model provider's interface that a scripted conversation needs.

/** The name of the MCP server in every host's configuration. */
export const SERVER = "demo";

/**
 * @typedef {{name: string, arguments?: object, namespace?: string}} ToolCall
 * @typedef {object} Turn What the model is shown, as JSON text.
 * @property {string} offer The tools with their descriptions; empty if there are none.
 * @property {string} result That of the latest call.
 * @typedef {object} Wire
 * @property {(path: string) => boolean} serves
 * @property {(request: any) => Turn} read
 * @property {(id: string, call?: ToolCall) => {type?: string, [member: string]: unknown}[]} reply
 *     The events of a call, or else of a last word.
 */

/**
 * @param {unknown[] | undefined} tools
 * @param {unknown[]} results
 * @returns {Turn}
 */
const turnOf = (tools, results) => ({
  offer: tools?.length ? JSON.stringify(tools) : "",
  result: JSON.stringify(results.at(-1) ?? null),
});

/** @type {Wire} */
const messages = {
  serves: (path) => /\/messages(\?|$)/.test(path),
  read: (/** @type {{tools?: unknown[], messages: {content: any}[]}} */ request) =>
    turnOf(
      request.tools,
      request.messages
        .flatMap(({ content }) => content)
        .filter(({ type }) => type === "tool_result"),
    ),
  reply(id, call) {
    const usage = { input_tokens: 1, output_tokens: 1 };
    const message = {
      id,
      type: "message",
      role: "assistant",
      model: "scripted",
      content: [],
      usage,
    };
    return [
      { type: "message_start", message },
      {
        type: "content_block_start",
        index: 0,
        content_block: call
          ? { type: "tool_use", id, name: call.name, input: {} }
          : { type: "text", text: "" },
      },
      {
        type: "content_block_delta",
        index: 0,
        delta: call
          ? { type: "input_json_delta", partial_json: JSON.stringify(call.arguments ?? {}) }
          : { type: "text_delta", text: "Done." },
      },
      { type: "content_block_stop", index: 0 },
      { type: "message_delta", delta: { stop_reason: call ? "tool_use" : "end_turn" }, usage },
      { type: "message_stop" },
    ];
  },
};

/** @type {Wire} */
const responses = {
  serves: (path) => path.endsWith("/responses"),
  read: (/** @type {{tools?: unknown[], input: {type: string}[]}} */ request) =>
    turnOf(
      request.tools,
      request.input.filter(({ type }) => type === "function_call_output"),
    ),
  reply(id, call) {
    const item = call
      ? {
          ...call,
          type: "function_call",
          call_id: id,
          arguments: JSON.stringify(call.arguments ?? {}),
        }
      : { type: "message", role: "assistant", content: [{ type: "output_text", text: "Done." }] };
    return [
      { type: "response.created", response: { id } },
      { type: "response.output_item.done", item },
      { type: "response.completed", response: { id } },
    ];
  },
};

/** @type {Wire} */
const generateContent = {
  serves: (path) => path.includes(":streamGenerateContent"),
  read: (/** @type {{tools?: unknown[], contents: {parts: any[]}[]}} */ request) =>
    turnOf(
      request.tools,
      request.contents.flatMap(({ parts }) => parts).filter((part) => part.functionResponse),
    ),
  reply(_id, call) {
    const part = call
      ? { functionCall: { name: call.name, args: call.arguments ?? {} } }
      : { text: "Done." };
    return [{ candidates: [{ content: { role: "model", parts: [part] }, finishReason: "STOP" }] }];
  },
};

export const wires = [messages, responses, generateContent];
