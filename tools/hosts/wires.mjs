// The little of each model provider's interface that a scripted conversation needs.

/** The name of the MCP server in every host's configuration. */
export const SERVER = "demo";

/**
 * @typedef {{name: string, arguments?: object, namespace?: string}} ToolCall
 * @typedef {object} Turn What the model is shown, as JSON text.
 * @property {string} offer The tools with their descriptions; empty if there are none.
 * @property {string} result That of the latest call.
 * @property {string[]} results Those of all calls so far.
 * @typedef {object} Wire
 * @property {(path: string) => boolean} serves
 * @property {(request: any) => Turn} read
 * @property {(id: string, calls: ToolCall[]) => {type?: string, [member: string]: unknown}[]} reply
 *     The events of the calls of one turn, or else of a last word.
 */

/**
 * @param {unknown[] | undefined} tools
 * @param {unknown[]} results
 * @returns {Turn}
 */
const turnOf = (tools, results) => ({
  offer: tools?.length ? JSON.stringify(tools) : "",
  result: JSON.stringify(results.at(-1) ?? null),
  results: results.map((result) => JSON.stringify(result)),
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
  reply(id, calls) {
    const usage = { input_tokens: 1, output_tokens: 1 };
    const message = {
      id,
      type: "message",
      role: "assistant",
      model: "scripted",
      content: [],
      usage,
    };
    /** @type {object[][]} */
    const blocks = calls.map((call, index) => [
      { type: "tool_use", id: `${id}_${index}`, name: call.name, input: {} },
      { type: "input_json_delta", partial_json: JSON.stringify(call.arguments ?? {}) },
    ]);
    if (calls.length === 0)
      blocks.push([
        { type: "text", text: "" },
        { type: "text_delta", text: "Done." },
      ]);
    return [
      { type: "message_start", message },
      ...blocks.flatMap(([block, delta], index) => [
        { type: "content_block_start", index, content_block: block },
        { type: "content_block_delta", index, delta },
        { type: "content_block_stop", index },
      ]),
      {
        type: "message_delta",
        delta: { stop_reason: calls.length ? "tool_use" : "end_turn" },
        usage,
      },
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
  reply(id, calls) {
    const items = calls.length
      ? calls.map((call, index) => ({
          ...call,
          type: "function_call",
          call_id: `${id}_${index}`,
          arguments: JSON.stringify(call.arguments ?? {}),
        }))
      : [{ type: "message", role: "assistant", content: [{ type: "output_text", text: "Done." }] }];
    return [
      { type: "response.created", response: { id } },
      ...items.map((item) => ({ type: "response.output_item.done", item })),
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
  reply(_id, calls) {
    const parts = calls.length
      ? calls.map((call) => ({ functionCall: { name: call.name, args: call.arguments ?? {} } }))
      : [{ text: "Done." }];
    return [{ candidates: [{ content: { role: "model", parts }, finishReason: "STOP" }] }];
  },
};

export const wires = [messages, responses, generateContent];
