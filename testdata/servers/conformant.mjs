// A stdio server of both eras, with the tools, resources and prompts that the MCP conformance suite
// asks for by name. It uses no SDK, and knows nothing of HTTP.
import { createInterface } from "node:readline";

const META = "io.modelcontextprotocol/";
const serverInfo = { name: "conformant", version: "1.0.0" };
const capabilities = {
  tools: { listChanged: true },
  prompts: { listChanged: true },
  resources: { subscribe: true },
  logging: {},
  completions: {},
};

/** @typedef {(params: any) => object | Promise<object>} Handler */

/** @param {object} message */
const send = (message) => console.log(JSON.stringify({ jsonrpc: "2.0", ...message }));
/** @type {(method: string, params: object) => void} */
const notify = (method, params) => send({ method: `notifications/${method}`, params });
/** @type {(code: number, message: string, data?: object) => never} */
const fail = (code, message, data) => {
  throw { code, message, data };
};

/** @type {Map<number, (result: object) => void>} */
const questions = new Map();
/** @param {object} request */
const ask = (request) =>
  new Promise((resolve) =>
    send({ ...request, id: questions.set(questions.size + 1, resolve).size }),
  );

/** @param {unknown} value */
const text = (value) => ({
  type: "text",
  text: typeof value === "string" ? value : JSON.stringify(value),
});
/** @param {unknown} value */
const say = (value) => ({ content: [text(value)] });
/** @param {object[]} contents */
const prompt = (...contents) => ({
  messages: contents.map((content) => ({ role: "user", content })),
});
const bytes = btoa("not really media");
const image = { type: "image", data: bytes, mimeType: "image/png" };
/** @param {string} uri */
const resource = (uri) => ({
  type: "resource",
  resource: { uri, mimeType: "text/plain", text: `All of ${uri}` },
});

/** @param {object} properties */
const form = (properties) => ({
  method: "elicitation/create",
  params: { message: "Fill this in", requestedSchema: { type: "object", properties } },
});
const field = form({ name: { type: "string" } });
const sampling = {
  method: "sampling/createMessage",
  params: { messages: prompt(text("Go on")).messages, maxTokens: 9 },
};
const roots = { method: "roots/list", params: {} };
const choices = [{ const: "a", title: "A" }];

/** @type {(inputRequests: object, requestState?: string, result?: object) => Handler} */
const needing =
  (inputRequests, requestState, result = say("state-ok")) =>
  (params) => {
    if (params.requestState && params.requestState !== requestState) fail(-32602, "Not our state");
    const answered = Object.keys(inputRequests).every(
      (key) => params.inputResponses?.[key] instanceof Object,
    );
    return answered ? result : { resultType: "input_required", inputRequests, requestState };
  };

/** @type {Map<unknown, Record<string, boolean>>} What each listen has asked for. */
const listens = new Map();
/** @param {string} list */
function announce(list) {
  for (const [id, wanted] of listens)
    if (wanted[`${list}ListChanged`])
      notify(`${list}/list_changed`, { _meta: { [`${META}subscriptionId`]: id } });
  return say("changed");
}

/** @type {Record<string, Handler>} */
const tools = {
  test_simple_text: () => say("Some text"),
  test_image_content: () => ({ content: [image] }),
  test_audio_content: () => ({ content: [{ type: "audio", data: bytes, mimeType: "audio/wav" }] }),
  test_embedded_resource: () => ({ content: [resource("test://embedded-resource")] }),
  test_multiple_content_types: () => ({
    content: [text("Three"), image, resource("test://mixed")],
  }),
  test_error_handling: () => ({ ...say("It failed"), isError: true }),
  test_tool_with_logging() {
    for (const data of ["one", "two", "three"]) notify("message", { level: "info", data });
    return say("logged");
  },
  test_tool_with_progress({ _meta }) {
    for (const progress of [0, 50, 100])
      notify("progress", { progressToken: _meta?.progressToken, progress, total: 100 });
    return say("done");
  },
  test_sampling: async () => say(await ask(sampling)),
  test_elicitation: async () =>
    say(await ask(form({ username: { type: "string" }, email: { type: "string" } }))),
  test_elicitation_sep1034_defaults: async () =>
    say(
      await ask(
        form({
          name: { type: "string", default: "John Doe" },
          age: { type: "integer", default: 30 },
          score: { type: "number", default: 95.5 },
          status: { type: "string", enum: ["active", "inactive", "pending"], default: "active" },
          verified: { type: "boolean", default: true },
        }),
      ),
    ),
  test_elicitation_sep1330_enums: async () =>
    say(
      await ask(
        form({
          untitledSingle: { type: "string", enum: ["a"] },
          titledSingle: { type: "string", oneOf: choices },
          legacyEnum: { type: "string", enum: ["a"], enumNames: ["A"] },
          untitledMulti: { type: "array", items: { type: "string", enum: ["a"] } },
          titledMulti: { type: "array", items: { anyOf: choices } },
        }),
      ),
    ),
  test_custom_headers: (params) => say(params.arguments),
  test_logging_tool: () => say("quiet"),
  test_missing_capability: ({ _meta }) =>
    _meta[`${META}clientCapabilities`].sampling
      ? say("able")
      : fail(-32021, "It needs sampling", { requiredCapabilities: { sampling: {} } }),
  test_trigger_tool_change: () => announce("tools"),
  test_trigger_prompt_change: () => announce("prompts"),
  test_streaming_elicitation: needing({ user_name: field }),
  test_input_required_result_elicitation: needing({ user_name: field }),
  test_input_required_result_sampling: needing({ capital_question: sampling }),
  test_input_required_result_capabilities: needing({ capital_question: sampling }),
  test_input_required_result_list_roots: needing({ client_roots: roots }),
  test_input_required_result_request_state: needing({ confirm: field }, "state"),
  test_input_required_result_tampered_state: needing({ confirm: field }, "state"),
  test_input_required_result_multiple_inputs: needing(
    { user_name: field, greeting: sampling, client_roots: roots },
    "state",
  ),
  test_input_required_result_multi_round(params) {
    if (!params.requestState) return needing({ step1: field }, "1")(params);
    return needing({ step2: field }, "2")(params.requestState === "1" ? {} : params);
  },
};

/** @type {Record<string, Handler>} */
const prompts = {
  test_simple_prompt: () => prompt(text("A prompt")),
  test_prompt_with_arguments: (params) => prompt(text(params.arguments)),
  test_prompt_with_embedded_resource: (params) => prompt(resource(params.arguments.resourceUri)),
  test_prompt_with_image: () => prompt(image, text("Look")),
  test_input_required_result_prompt: needing(
    { user_context: field },
    undefined,
    prompt(text("Thanks")),
  ),
};

const mirrored = { region: { type: "string", "x-mcp-header": "Region" } };
const cacheable = { ttlMs: 0, cacheScope: "private" };
/** @param {string} name */
const described = (name) => ({ name, description: name });

/** @type {Record<string, Handler>} */
const methods = {
  initialize: ({ protocolVersion }) => ({ protocolVersion, capabilities, serverInfo }),
  "server/discover": () => ({
    supportedVersions: ["2026-07-28"],
    capabilities,
    _meta: { [`${META}serverInfo`]: serverInfo },
    ...cacheable,
  }),
  ping: () => ({}),
  "logging/setLevel": () => ({}),
  "completion/complete": () => ({ completion: { values: [] } }),
  "tools/list": () => ({
    tools: Object.keys(tools).map((name) => ({
      ...described(name),
      inputSchema: { type: "object", properties: name === "test_custom_headers" ? mirrored : {} },
    })),
    ...cacheable,
  }),
  "tools/call": (params) => tools[params.name]?.(params) ?? fail(-32602, "No such tool"),
  "prompts/list": () => ({ prompts: Object.keys(prompts).map(described), ...cacheable }),
  "prompts/get": (params) => prompts[params.name]?.(params) ?? fail(-32602, "No such prompt"),
  "resources/list": () => ({
    resources: ["test://static-text", "test://static-binary"].map((uri) => ({
      uri,
      ...described(uri),
    })),
    ...cacheable,
  }),
  "resources/templates/list": () => ({
    resourceTemplates: [{ uriTemplate: "test://template/{id}/data", name: "template" }],
    ...cacheable,
  }),
  "resources/read"({ uri }) {
    if (!/^test:\/\/(static-|template\/)/.test(uri)) fail(-32602, "No such resource", { uri });
    const content = uri.endsWith("binary")
      ? { uri, mimeType: "image/png", blob: bytes }
      : resource(uri).resource;
    return { contents: [content], ...cacheable };
  },
  "resources/subscribe": () => ({}),
  "resources/unsubscribe": () => ({}),
};

createInterface({ input: process.stdin }).on("line", async (line) => {
  const { id, method, params = {}, result } = JSON.parse(line);
  if (!method) return questions.get(id)?.(result);
  if (method === "notifications/cancelled") listens.delete(params.requestId);
  if (id === undefined) return;
  if (method === "subscriptions/listen") {
    const { notifications } = params;
    listens.set(id, notifications);
    return notify("subscriptions/acknowledged", {
      notifications,
      _meta: { [`${META}subscriptionId`]: id },
    });
  }
  try {
    const answer = await (methods[method]?.(params) ?? fail(-32601, "Method not found"));
    const isModern = params._meta?.[`${META}protocolVersion`];
    send({ id, result: isModern ? { resultType: "complete", ...answer } : answer });
  } catch (error) {
    send({ id, error });
  }
});
