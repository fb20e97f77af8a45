// The client that the conformance suite drives: an SDK's stdio client, before understudy --url.
// The suite gives the URL as the last argument, and the rest in variables.
import { understudy } from "./harness/commands.mjs";
import { sdk2Session } from "./harness/sdk2.mjs";

const { MCP_CONFORMANCE_SCENARIO: scenario, MCP_CONFORMANCE_CONTEXT: context } = process.env;
const modern = process.env.MCP_CONFORMANCE_PROTOCOL_VERSION === "2026-07-28";

const session = await sdk2Session(
  understudy("--url", process.argv.at(-1) ?? ""),
  modern ? "auto" : "legacy",
);
const { client } = session;
// A stdio client's own duty, which understudy only has to let through.
client.setRequestHandler("elicitation/create", (/** @type {any} */ { params }) => ({
  action: "accept",
  content: Object.fromEntries(
    Object.entries(params.requestedSchema.properties).map(([name, field]) => [
      name,
      field.default ?? true,
    ]),
  ),
}));
await session.open();
/** @param {Promise<unknown>} request */
const attempt = (request) => request.catch((error) => console.error(scenario, error.message));

const { tools } = await client.listTools();
const given = JSON.parse(context ?? "{}").toolCalls;
for (const call of given ??
  tools.map(({ name }) => ({ name, arguments: { a: 1, b: 2, schema: tools[0].inputSchema } })))
  await attempt(client.callTool(call));
if (client.getServerCapabilities()?.resources)
  for (const { uri } of (await client.listResources()).resources)
    await attempt(client.readResource({ uri }));
if (client.getServerCapabilities()?.prompts)
  for (const { name } of (await client.listPrompts()).prompts)
    await attempt(client.getPrompt({ name }));
await session.close();
console.error(session.log);
