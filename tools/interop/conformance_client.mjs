// The client that the conformance suite drives: an SDK's stdio client, before understudy --url.
// The suite gives the URL as the last argument, and the rest in variables.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { inRepository, understudy } from "./harness/commands.mjs";
import { sdk2Session } from "./harness/sdk2.mjs";

const { MCP_CONFORMANCE_SCENARIO: scenario, MCP_CONFORMANCE_CONTEXT: context } = process.env;
const modern = process.env.MCP_CONFORMANCE_PROTOCOL_VERSION === "2026-07-28";

const command = understudy("--url", process.argv.at(-1) ?? "");
if (scenario?.startsWith("auth/")) {
  await signInWhenTold();
  process.exit();
}

/** Does what a user would: runs the command that the model is told, a few times at most. */
async function signInWhenTold() {
  const { client_id: id, client_secret: secret = "" } = JSON.parse(context ?? "{}");
  const options = id ? ["--client-id", id] : [];
  if (scenario === "auth/basic-cimd")
    options.push("--client-id", "https://conformance-test.local/client-metadata.json");
  if (scenario === "auth/client-credentials-basic") options.push("--client-credentials");
  const env = {
    ...command.env,
    BROWSER: `${process.execPath} ${inRepository("tools/interop/harness/browser.mjs")}`,
    UNDERSTUDY_CLIENT_SECRET: secret,
  };
  const run = (/** @type {string[]} */ ...args) =>
    promisify(execFile)(command.command, args, { env });
  // Each time in a new one: with no login it makes a handshake, which a server of 2026-07-28 refuses.
  const useSession = async () => {
    const session = await (await sdk2Session(command, modern ? "auto" : "legacy")).open();
    const answers = [
      await session.client.listTools(),
      await session.client.callTool({ name: "test-tool", arguments: {} }),
    ];
    await session.close();
    return JSON.stringify(answers);
  };
  const check = () =>
    run("check", ...command.args).then(
      () => assert.fail("only the session failed"),
      ({ stdout }) => stdout,
    );
  for (let logins = 0; logins < 3; logins++) {
    const answers = await useSession().catch(check);
    const url = answers.match(/`understudy login (\S+)`/)?.[1];
    if (!url) return assert.doesNotMatch(answers, /"isError":true|unusable/);
    await run("login", url, ...options);
  }
}

const session = await sdk2Session(command, modern ? "auto" : "legacy");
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
