// The probe and the checkpoint, with the two servers that docs/contracts.md quotes.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { inRepository, node, supervised, temporaryFolder } from "./harness/commands.mjs";
import { sessionTest } from "./harness/declare.mjs";
import { EditableServer } from "./harness/editable_server.mjs";
import { eras } from "./harness/eras.mjs";
import { needsSdk2 } from "./harness/sdk2.mjs";
import { until } from "./harness/waiting.mjs";
import { workersOf } from "./harness/workers.mjs";

const orderBook = (file) => node(inRepository("testdata/servers/order_book.mjs"), file);

for (const { name, newSession } of eras) {
  sessionTest(
    `${name}: 1,000 orders are each placed once through 100 kills`,
    async (open) => {
      const file = join(temporaryFolder(), "orders");
      const session = await open(await newSession(supervised(orderBook(file))));
      await session.toolNames();
      const ids = Array.from({ length: 1000 }, (_, number) => `order-${number}`);
      let seed = 1;
      for (let first = 0; first < ids.length; first += 10) {
        const burst = ids.slice(first, first + 10);
        const [worker] = await until("a worker that serves", async () => {
          await session.client.listTools(undefined, { cacheMode: "bypass" });
          return workersOf(session.pid).length === 1 && workersOf(session.pid);
        });
        const answers = Promise.all(burst.map((id) => session.call("place", { id })));
        seed = (seed * 48271) % 2147483647;
        await sleep(seed % 20); // It only chooses the moment of the kill.
        process.kill(worker, "SIGKILL");
        assert.deepEqual(
          (await answers).map(([text]) => text),
          burst.map((id) => `placed ${id}`),
        );
        await until("the loss", () => !workersOf(session.pid).includes(worker));
      }
      const placed = readFileSync(file, "utf8")
        .split("\n")
        .filter((line) => /^".+"$/.test(line))
        .map((line) => JSON.parse(line));
      assert.deepEqual(placed.sort(), ids.sort());
      assert.match(session.log, /was asked about tools\/call place/);
    },
    needsSdk2,
  );

  sessionTest(
    `${name}: a counter keeps its value, and a version that cannot take it is rejected`,
    async (open) => {
      const server = new EditableServer("counter.mjs");
      const session = await open(await newSession(server.watched()));
      const increment = () => session.call("increment");
      // Its answer follows that to understudy/checkpoint.
      const settle = () => session.client.listTools(undefined, { cacheMode: "bypass" });
      await Promise.all([increment(), increment(), increment()]);

      server.save(["`count ", "`now "]);
      assert.deepEqual(await increment(), ["now 4"]);
      await until("the old worker's end", () => workersOf(session.pid).length === 1);
      await settle();
      await session.killWorker();
      const [afterCrash, notice] = await increment();
      assert.equal(afterCrash, "now 5");
      assert.match(notice, /except what its checkpointed tools/);

      server.save(["version = 1", "version = 2"]);
      const [afterRejection, staleness] = await increment();
      assert.equal(afterRejection, "now 6");
      assert.match(staleness, /refused the session's checkpoint/);
    },
    needsSdk2,
  );
}

test("check says which of the methods a server has", needsSdk2, () => {
  const check = (server) => {
    const { command, args, env } = supervised(server, "check", "--json");
    return JSON.parse(execFileSync(command, args, { env: { ...process.env, ...env } }).toString());
  };
  assert.deepEqual(check(orderBook(join(temporaryFolder(), "orders"))).methods, {
    "understudy/probe": true,
  });

  const server = new EditableServer("counter.mjs");
  assert.equal(
    check(node(server.path)).tools[0].inCrash,
    "fails as unknown; its state is restored",
  );
  server.save(["understudy/restore", "elsewhere/restore"]);
  const { methods, problems } = check(node(server.path));
  assert.deepEqual(methods, { "understudy/checkpoint": true, "understudy/restore": false });
  assert.match(problems[0].what, /understudy\/restore/);
});

test("the contracts page quotes the examples as they are", () => {
  const unindent = (text) => text.replace(/^ +/gm, "");
  const page = readFileSync(inRepository("docs/contracts.md"), "utf8");
  const quotations = [...page.matchAll(/```js\n([^`]*(?:`[^`]+)*?)```/g)].map((match) => match[1]);
  assert.equal(quotations.length, 2);
  for (const [at, name] of ["order_book", "counter"].entries()) {
    const source = readFileSync(inRepository(`testdata/servers/${name}.mjs`), "utf8");
    assert.ok(unindent(source).includes(unindent(quotations[at])), name);
  }
});
