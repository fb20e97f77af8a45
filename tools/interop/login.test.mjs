// understudy login, and sessions that live on its tokens, before a real OAuth provider.
import assert from "node:assert/strict";
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync, readdirSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { inRepository, temporaryFolder, understudy } from "./harness/commands.mjs";
import { sessionTest } from "./harness/declare.mjs";
import { GuardedServer } from "./harness/provider.mjs";
import { failureOf, texts } from "./harness/results.mjs";
import { sdk1Session } from "./harness/sdk1.mjs";
import { until } from "./harness/waiting.mjs";

const browser = inRepository("tools/interop/harness/browser.mjs");
const call = (session, name) => session.client.callTool({ name, arguments: {} });

/** A server, and commands that share one state folder. */
async function setUp(seconds = 3600) {
  const server = await new GuardedServer().start(seconds);
  const { command, env } = understudy();
  const { url } = server.mock;
  const run = (...args) =>
    new Promise((resolve) =>
      execFile(
        command,
        args,
        { env: { ...env, BROWSER: `${process.execPath} ${browser}` } },
        (error, output, errors) => resolve({ status: error?.code ?? 0, text: output + errors }),
      ),
    );
  const newSession = (...options) =>
    sdk1Session({ command, env, args: ["--url", url, ...options] });
  const signIn = async () => assert.match((await run("login", url)).text, /Signed in to/);
  return { server, url, command, env, run, newSession, signIn };
}

sessionTest(
  "a session opens with no login, goes on after one, and keeps its tokens to itself",
  async (open) => {
    const { server, url, env, run, newSession, signIn } = await setUp();
    const trace = join(env.UNDERSTUDY_STATE_DIR, "trace");
    const session = await open(newSession("--record", trace));
    const told = `understudy login ${url}`;
    assert.ok(JSON.stringify(await session.client.listTools()).includes(told));
    assert.match((await run("check", "--url", url)).text, /needs a login, for the scopes: read/);
    await signIn();
    await until("the tools", () => session.toolAnnouncements > 0);
    assert.deepEqual((await session.toolNames()).slice(0, 2), ["write", "read"]);

    server.scopeToWrite = "write";
    const refused = await call(session, "write");
    assert.equal(failureOf(refused).outcome, "not_started");
    assert.ok(texts(refused)[0].includes(told));
    await signIn();
    server.tokens.clear();
    assert.equal((await session.call("write")).at(0), "done");
    assert.deepEqual([server.signIns, server.renewals], [2, 1]);
    assert.match((await run("login")).text, /signed in.* read write$/m);

    assert.equal((await run("logout", url)).text, `Signed out of ${url}\n`);
    assert.ok((await session.call("write"))[0].includes(told));
    await session.close();
    assert.ok(session.log.includes(told));
    const files = readdirSync(env.UNDERSTUDY_STATE_DIR, { recursive: true })
      .map((name) => join(env.UNDERSTUDY_STATE_DIR, name))
      .filter((path) => statSync(path).isFile());
    for (const kept of [session.log, ...files.map((path) => readFileSync(path, "latin1"))])
      assert.ok(!server.secrets.some((secret) => kept.includes(secret)));
    for (const path of files) assert.equal(statSync(path).mode & 0o077, 0, path);
    assert.equal((await run("trace", "replay", trace)).status, 0);
  },
);

test("with no browser, the last address can be pasted", async () => {
  const { url, command, env, run } = await setUp();
  const login = spawn(command, ["login", url], { env: { ...env, BROWSER: "/no/browser" } });
  let printed = "";
  login.stdout.on("data", (text) => (printed += text));
  let [address] = await until("the address", () => printed.match(/http\S+/));
  const callback = new URL(address).searchParams.get("redirect_uri");
  assert.equal((await fetch(`${callback}?code=forged&state=guess`)).status, 400);
  for (let cookie = ""; !address.startsWith(callback);) {
    const { headers } = await fetch(address, { redirect: "manual", headers: { cookie } });
    cookie += headers
      .getSetCookie()
      .map((each) => each.split(";")[0] + "; ")
      .join("");
    address = new URL(headers.get("location"), address).href;
  }
  login.stdin.write(`wrong\n ${address}\r\n`);
  assert.deepEqual(await once(login, "exit"), [0, null]);
  assert.match((await run("check", "--url", url)).text, /has a stored login/);
});

test("wrap takes a server that needs a login only once it has one", async () => {
  const { url, run, signIn } = await setUp();
  const file = join(temporaryFolder(), "servers.json");
  writeFileSync(
    file,
    JSON.stringify({ mcpServers: { a: { url }, down: { url: "http://127.0.0.1:1/mcp" } } }),
  );
  assert.match(
    (await run("wrap", "--remote", file)).text,
    /skipped a.*understudy login.*\nskipped down.*name it/,
  );
  await signIn();
  assert.match((await run("wrap", "--remote", file)).text, /wrapped a\nskipped down/);
  assert.match((await run("wrap", "--remote", file, "down")).text, /wrapped down/);
});

sessionTest("a snapshot is of one login", async (open) => {
  const { server, newSession, signIn } = await setUp();
  const opensServer = async () => {
    const before = server.mock.sessions;
    const session = await open(newSession("--lazy"));
    await session.toolNames();
    await session.close();
    return server.mock.sessions > before;
  };
  await signIn();
  assert.deepEqual([await opensServer(), await opensServer()], [true, false]);
  await signIn();
  assert.equal(await opensServer(), true);
});

sessionTest(
  "20 instances live on one sign-in through 50 expiries, kills and an outage",
  async (open) => {
    const { server, newSession, signIn } = await setUp(1);
    await signIn();
    const sessions = await Promise.all(
      Array.from({ length: 20 }, () => open(newSession("--no-history"))),
    );
    const round = async () => {
      const answers = await Promise.all(sessions.map((session) => session.call("write")));
      assert.deepEqual(new Set(answers.map(([text]) => text)), new Set(["done"]));
      server.mock.seen.length = 0;
      return true;
    };
    while (server.renewals < 50) await round();

    // Each dies just as the provider is about to take the old token back.
    for (let kills = 0; kills < 10; kills++) {
      const victim = sessions.pop();
      const before = server.renewals;
      server.interpose = () => void process.kill(victim.pid, "SIGKILL");
      await until("the kill", () =>
        victim.call("write").then(
          () => false,
          () => true,
        ),
      );
      server.interpose = () => false;
      victim.protocolErrors.length = 0;
      await until("the renewal", () => server.renewals > before);
      await round();
    }

    let refusals = 0;
    server.interpose = (request, response) =>
      ++refusals <= 30 && (refusals % 2 ? response.writeHead(503).end() : request.socket.destroy());
    while (refusals <= 30) await round();
    assert.equal(server.signIns, 1);
  },
  { timeout: 600_000 },
);

sessionTest("a login that is lost with a renewal's answer is said to be so", async (open) => {
  const { server, run, newSession, signIn } = await setUp();
  await signIn();
  const session = await open(newSession());
  await session.toolNames();
  server.interpose = (_, response) => {
    server.interpose = () => false;
    response.end = () => response.destroy();
  };
  server.tokens.clear();
  assert.match(
    (await session.call("write"))[0],
    /cut off before its new token could be stored.*understudy login/,
  );
  assert.match((await run("login")).text, /ended/);
});
