// A small server that starts quickly, for tests with many sessions. It appends each order to a file.
// Usage: node till.mjs FILE
import { appendFileSync } from "node:fs";
import { createInterface } from "node:readline";

/** @param {object} message */
const send = (message) => console.log(JSON.stringify({ jsonrpc: "2.0", ...message }));
/** @type {(id: unknown, text: string) => void} */
const say = (id, text) => send({ id, result: { content: [{ type: "text", text }] } });
const inputSchema = { type: "object" };
const tools = [
  { name: "place", inputSchema },
  { name: "who", inputSchema, annotations: { readOnlyHint: true } },
  { name: "ask", inputSchema, annotations: { readOnlyHint: true } },
];
let client = "";
/** @type {unknown[]} The calls of `ask`. */
const askers = [];

createInterface({ input: process.stdin }).on("line", (line) => {
  const { id, method, params, result } = JSON.parse(line);
  if (id === undefined) return;
  if (!method) return say(askers[id], result?.content.text ?? "");
  if (method === "initialize") {
    client = params.clientInfo.name;
    const serverInfo = { name: "till", version: "1.0.0" };
    const { protocolVersion } = params;
    return send({ id, result: { protocolVersion, capabilities: { tools: {} }, serverInfo } });
  }
  if (method === "tools/list") return send({ id, result: { tools } });
  if (method !== "tools/call")
    return send({ id, error: { code: -32601, message: "No such method" } });
  if (params.name === "who") return say(id, client);
  const { text, takes = 0 } = params.arguments;
  if (params.name === "ask") {
    const messages = [{ role: "user", content: { type: "text", text } }];
    return send({
      id: askers.push(id) - 1,
      method: "sampling/createMessage",
      params: { messages, maxTokens: 9 },
    });
  }
  appendFileSync(process.argv[2], `${text}\n`);
  setTimeout(() => say(id, text), takes).unref();
});
