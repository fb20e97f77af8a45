// The 1.x SDK's client and the reference "everything" server, before and after a kill.
import assert from "node:assert/strict";
import {
  LoggingMessageNotificationSchema,
  ResourceUpdatedNotificationSchema,
} from "@modelcontextprotocol/sdk/types.js";
import { everythingServer, supervised } from "./harness/commands.mjs";
import { sessionTest } from "./harness/declare.mjs";
import { failureOf, texts } from "./harness/results.mjs";
import { sdk1Session } from "./harness/sdk1.mjs";
import { Gate, until } from "./harness/waiting.mjs";
import { isRunningNode, workersOf } from "./harness/workers.mjs";

const DOCUMENT = "demo://resource/static/document/architecture.md";
const callTool = (name, args) => (client) => client.callTool({ name, arguments: args });
const refusal = (request) => request.then(assert.fail, ({ code, message }) => ({ code, message }));

const questions = {
  "the tool list": (client) => client.listTools(),
  "a text result": callTool("echo", { message: 'né "😀"\n' }),
  "an image": callTool("get-tiny-image", {}),
  "structured content": callTool("get-structured-content", { location: "Chicago" }),
  "a tool's own error": callTool("get-sum", { a: "one" }),
  "an unknown tool": callTool("no-such-tool", {}),
  sampling: callTool("trigger-sampling-request", { prompt: "A line, please" }),
  elicitation: callTool("trigger-elicitation-request", {}),
  roots: callTool("get-roots-list", {}),
  "the prompt list": (client) => client.listPrompts(),
  "a prompt": (client) => client.getPrompt({ name: "args-prompt", arguments: { city: "Oslo" } }),
  "an unknown prompt": (client) => refusal(client.getPrompt({ name: "no-such-prompt" })),
  "a completion": (client) =>
    client.complete({
      ref: { type: "ref/prompt", name: "completable-prompt" },
      argument: { name: "department", value: "E" },
    }),
  "the resource list": (client) => client.listResources(),
  "the resource templates": (client) => client.listResourceTemplates(),
  "a resource": (client) => client.readResource({ uri: DOCUMENT }),
  ping: (client) => client.ping(),
};

async function askEverything({ client }) {
  const answers = {};
  for (const [topic, ask] of Object.entries(questions)) answers[topic] = await ask(client);
  return answers;
}

// The server registers the tools that call back into the client only after the handshake.
async function openEverything(open, command, behaviour) {
  const session = await open(sdk1Session(command, { roots: ["/project"], ...behaviour }));
  await until("the late tools", async () => (await session.toolNames()).includes("get-roots-list"));
  return session;
}

sessionTest("the handshake tells what a direct one does", async (open) => {
  const describe = ({ client }) => [
    client.getServerVersion(),
    client.getServerCapabilities(),
    client.getInstructions(),
  ];
  const direct = await open(sdk1Session(everythingServer));
  const session = await open(sdk1Session(supervised(everythingServer)));
  assert.deepEqual(describe(session), describe(direct));
});

sessionTest("every answer equals a direct connection's, before and after a kill", async (open) => {
  const expected = await askEverything(await openEverything(open, everythingServer));
  assert.match(texts(expected.sampling)[0], /A sampled line/);
  assert.match(texts(expected.elicitation).join(), /Ada/);
  assert.match(texts(expected.roots)[0], /file:\/\/\/project/);

  // These tools might have set something up, and the first write after the kill would be refused.
  const options = ["--no-notices", "--no-setup", "trigger-*"];
  const session = await openEverything(open, supervised(everythingServer, ...options));
  assert.deepEqual(await askEverything(session), expected);
  await session.killWorker();
  assert.deepEqual(await askEverything(session), expected);
});

sessionTest("only the first result after a kill carries the restart notice", async (open) => {
  const session = await openEverything(open, supervised(everythingServer));
  await session.killWorker();

  const [answer, notice] = await session.call("echo", { message: "one" });
  assert.equal(answer, "Echo: one");
  assert.match(notice, /restart/i);
  assert.deepEqual(await session.call("echo", { message: "two" }), ["Echo: two"]);
});

sessionTest("a read-only call is replayed, and its progress only rises", async (open) => {
  const session = await openEverything(open, supervised(everythingServer));
  const progress = [];
  // The SDK handles a notification later than a response in the same read, and then rejects it.
  session.client.removeNotificationHandler("notifications/progress");
  session.client.fallbackNotificationHandler = async ({ method, params }) => {
    if (method === "notifications/progress") progress.push(params.progress);
  };
  const call = session.client.callTool({
    name: "trigger-long-running-operation",
    arguments: { duration: 3, steps: 10 },
    _meta: { progressToken: "operation" },
  });
  await until("some progress", () => progress.length >= 2);
  await session.killWorker();

  const [answer, notice] = texts(await call);
  assert.match(answer, /operation completed/);
  assert.match(notice, /restart/i);
  await until("the last step", () => progress.includes(10));
  // On a slow machine understudy adds a fraction, to keep the client waiting.
  assert.deepEqual(progress.filter(Number.isInteger), [1, 2, 3, 4, 5, 6, 7, 8, 9, 10]);
  assert.ok(progress.slice(1).every((value, before) => value > progress[before]));
});

for (const [callback, name, args, expected] of [
  ["sampling", "trigger-sampling-request", { prompt: "A line, please" }, /A sampled line/],
  ["elicitation", "trigger-elicitation-request", {}, /Ada/],
]) {
  sessionTest(`a kill during ${callback} cancels it, and fails the call`, async (open) => {
    const gate = new Gate();
    const asked = [];
    const session = await openEverything(open, supervised(everythingServer), {
      beforeAnswer(cancelled) {
        asked.push(cancelled);
        return gate.pass();
      },
    });
    const call = session.client.callTool({ name, arguments: args });
    await gate.reached();
    await session.killWorker();

    const result = await call;
    assert.equal(result.isError, true);
    assert.deepEqual(failureOf(result), { outcome: "unknown", reason: "worker_lost" });
    await until("the cancellation", () => asked[0].aborted);

    gate.open();
    assert.match((await session.call(name, args)).join(), expected);
    assert.equal(asked.length, 2, "the failed call must not have run again");
  });
}

sessionTest("a resource subscription survives a kill", async (open) => {
  const session = await openEverything(open, supervised(everythingServer));
  const updated = [];
  session.client.setNotificationHandler(ResourceUpdatedNotificationSchema, ({ params }) => {
    updated.push(params.uri);
  });
  await session.client.subscribeResource({ uri: DOCUMENT });
  await session.killWorker();
  await session.call("echo", { message: "Is the successor in?" });

  updated.length = 0;
  await session.call("toggle-subscriber-updates");
  await until("the successor's update", () => updated.includes(DOCUMENT));
});

sessionTest("the log level survives a kill", async (open) => {
  const session = await openEverything(open, supervised(everythingServer));
  await session.client.setLoggingLevel("error");
  await session.killWorker();

  // The server logs each subscription at level "info", before it answers.
  const logged = [];
  session.client.setNotificationHandler(LoggingMessageNotificationSchema, ({ params }) => {
    if (/Subscribe/.test(params.data)) logged.push(params.data);
  });
  await session.client.subscribeResource({ uri: "demo://quiet" });
  await session.client.setLoggingLevel("info");
  await session.client.subscribeResource({ uri: "demo://loud" });
  await until("the log line", () => logged.length > 0);
  assert.match(logged[0], /demo:\/\/loud/);
});

sessionTest("closing the client leaves no worker behind", async (open) => {
  const session = await openEverything(open, supervised(everythingServer));
  // With this timer running, the server does not leave at the end of its input.
  await session.call("toggle-simulated-logging");
  const workers = workersOf(session.pid);
  assert.equal(workers.length, 1);

  await session.close();
  await until("the worker's end", () => !workers.some(isRunningNode));
});
