// A server that breaks the protocol's rules in ways that lenient clients forgive. Its arguments
// name its habits. Each answer depends on its request alone.
import { createInterface } from "node:readline";

const habits = new Set(process.argv.slice(2));

/** @param {string} line */
const print = (line) => process.stdout.write(line + (habits.has("crlf") ? "\r\n" : "\n"));

/**
 * @param {unknown} id
 * @param {object} outcome
 */
function respond(id, outcome) {
  const line = JSON.stringify({
    ...outcome,
    ...(habits.has("null-members") && { result: null, error: null, ...outcome }),
    jsonrpc: habits.has("no-version") ? undefined : "2.0",
    id: habits.has("string-ids") ? String(id) : id,
  });
  if (habits.has("logs")) print(`answering ${id}`);
  print(habits.has("trailing-text") && !habits.has("no-version") ? `${line} done` : line);
}

/**
 * @param {string} method
 * @param {any} params
 */
function resultOf(method, params) {
  if (method === "initialize") {
    const capabilities = habits.has("declares-nothing") ? {} : { tools: {} };
    return {
      protocolVersion: params.protocolVersion,
      capabilities,
      serverInfo: { name: "sloppy" },
    };
  }
  if (method === "tools/list") {
    const tools = [{ name: "read", annotations: { readOnlyHint: true } }, { name: "write" }];
    return { tools, nextCursor: habits.has("stuck-cursor") ? "" : undefined };
  }
  if (method === "tools/call") return { content: [{ type: "text", text: JSON.stringify(params) }] };
  return method === "ping" ? {} : undefined;
}

if (habits.has("logs")) print("Sloppy 1.0 is listening");
createInterface(process.stdin).on("line", (line) => {
  const { id, method, params } = JSON.parse(line);
  const error = { code: -32601, message: `Method not found: ${method}` };
  if (habits.has("logs")) print(`received ${line}`);
  if (id === undefined)
    return void (habits.has("answers-notifications") && respond(null, { error }));
  if (method === "server/discover" && habits.has("ignores-discovery")) return;
  const result = resultOf(method, params);
  const answer = () => respond(id, result ? { result } : { error });
  if (habits.has("reorders") && method === "tools/call") setTimeout(answer, id % 7);
  else answer();
  for (let count = habits.has("announces") && result ? 20 : 0; count > 0; count--) {
    print('{"jsonrpc":"2.0","method":"notifications/tools/list_changed"}');
  }
});
