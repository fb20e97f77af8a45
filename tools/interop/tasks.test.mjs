// A 2025-11-25 task lives in one worker's memory, and outlives the request that made it.
import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { CallToolResultSchema, CreateTaskResultSchema } from "@modelcontextprotocol/sdk/types.js";
import { everythingServer, supervised, temporaryFolder } from "./harness/commands.mjs";
import { sessionTest } from "./harness/declare.mjs";
import { texts } from "./harness/results.mjs";
import { sdk1Session } from "./harness/sdk1.mjs";
import { until } from "./harness/waiting.mjs";
import { isRunningNode, workersOf } from "./harness/workers.mjs";

const RESEARCH = "simulate-research-query";

// An ambiguous task stays open until the client fetches its result and answers its question.
async function startTask(session) {
  await until("the task tool", async () => (await session.toolNames()).includes(RESEARCH));
  const params = { name: RESEARCH, arguments: { topic: "owls", ambiguous: true }, task: {} };
  const { task } = await session.client.request(
    { method: "tools/call", params },
    CreateTaskResultSchema,
  );
  return task.taskId;
}

sessionTest("a task ends on its own worker, and then the rollover does", async (open) => {
  const watched = join(temporaryFolder(), "version");
  writeFileSync(watched, "1");
  const session = await open(
    sdk1Session(supervised(everythingServer, "--stateless", "--watch", watched)),
  );
  const { tasks } = session.client.experimental;
  const taskId = await startTask(session);
  const [owner] = workersOf(session.pid);

  writeFileSync(watched, "2");
  const starts = () => session.log.match(/Starting default \(STDIO\) server/g).length;
  await until("the candidate", () => starts() === 2);
  await until("the task's question", async () => {
    return (await tasks.getTask(taskId)).status === "input_required";
  });

  const report = await tasks.getTaskResult(taskId, CallToolResultSchema);
  assert.match(texts(report)[0], /Research Report: owls/);
  await until("the old worker's end", () => !isRunningNode(owner));
  assert.deepEqual(await session.call("echo", { message: "next" }), ["Echo: next"]);
});

sessionTest("a task that died with its worker is not started again", async (open) => {
  const session = await open(sdk1Session(supervised(everythingServer)));
  const { tasks } = session.client.experimental;
  const taskId = await startTask(session);
  await session.killWorker();

  await assert.rejects(tasks.getTask(taskId));
  assert.deepEqual((await tasks.listTasks()).tasks, []);
});
