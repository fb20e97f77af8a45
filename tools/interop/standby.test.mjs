// --standby, with the SDKs' clients and servers.
import assert from "node:assert/strict";
import { sessionTest } from "./harness/declare.mjs";
import { eras } from "./harness/eras.mjs";
import { until } from "./harness/waiting.mjs";
import { isRunningNode, workersOf } from "./harness/workers.mjs";

/** Resolves with the active worker and its spare, once the dead and the retired are gone. */
function pairWithout(session, ...gone) {
  return until("a worker and a spare", () => {
    const workers = workersOf(session.pid);
    const started = (pid) => session.log.indexOf(`started with pid ${pid}\n`);
    const settled = workers.every((pid) => !gone.includes(pid) && started(pid) >= 0);
    return settled && workers.length === 2 && workers.sort((a, b) => started(a) - started(b));
  });
}

async function kill(pid) {
  process.kill(pid, "SIGKILL");
  await until("the worker's end", () => !isRunningNode(pid));
}

for (const { name, testOptions, newServer, newSession, call, word } of eras) {
  const ask = (session) => session.call(call.name, call.arguments);

  sessionTest(
    `${name}: the spare takes over, and is replaced after its use, its death and a rollover`,
    async (open) => {
      const server = newServer();
      const session = await open(await newSession(server.watched("--standby", "--stateless")));
      const answer = await ask(session);
      const [first, spare] = await pairWithout(session);

      await kill(first);
      const [afterCrash, notice] = await ask(session);
      assert.equal(afterCrash, answer[0]);
      assert.match(notice, /restarted/);
      const [active, secondSpare] = await pairWithout(session, first);
      assert.equal(active, spare);

      await kill(secondSpare);
      assert.deepEqual(await ask(session), answer);
      const oldPair = await pairWithout(session, secondSpare);
      assert.equal(oldPair[0], active);

      server.save([word, "Saved"]);
      assert.match((await ask(session))[0], /Saved/);
      await kill((await pairWithout(session, ...oldPair))[0]);
      assert.match((await ask(session))[0], /Saved/);
    },
    testOptions,
  );
}
