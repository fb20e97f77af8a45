// understudy --url, before the official SDKs' HTTP servers and a mock that misbehaves.
import assert from "node:assert/strict";
import { execFile, execFileSync } from "node:child_process";
import { readFileSync, readdirSync, writeFileSync } from "node:fs";
import { createSecureServer } from "node:http2";
import { join } from "node:path";
import { test } from "node:test";
import { gzipSync } from "node:zlib";
import { temporaryFolder, understudy } from "./harness/commands.mjs";
import { sessionTest } from "./harness/declare.mjs";
import { eras } from "./harness/eras.mjs";
import { MockServer, Shop } from "./harness/http_servers.mjs";
import { failureOf, texts } from "./harness/results.mjs";
import { sdk1Session } from "./harness/sdk1.mjs";
import { until } from "./harness/waiting.mjs";

const events = { "Content-Type": "text/event-stream" };
const call = (session, name) => session.client.callTool({ name, arguments: {} });
const withVariables = (command, variables) => ({
  ...command,
  env: { ...command.env, ...variables },
});
const run = ({ command, args, env }) =>
  new Promise((resolve) =>
    execFile(command, args, { env }, (error, output, errors) =>
      resolve({ status: error?.code ?? 0, text: output + errors }),
    ),
  );

async function openMock(open, ...options) {
  const mock = await new MockServer().start();
  const session = await open(sdk1Session(understudy("--url", mock.url, ...options)));
  await session.toolNames();
  return { mock, session };
}

/** Has the mock answer the next calls of a tool so, one function each. */
function misbehave(mock, tool, ...answers) {
  mock.script = (seen, response) =>
    seen.message.params?.name === tool &&
    answers.length > 0 &&
    (answers.shift()(response, seen), true);
}

for (const [at, { name, newSession, testOptions }] of eras.entries()) {
  sessionTest(
    `${name}: no write runs twice, and no read fails, while the server is killed under load`,
    async (open) => {
      const shop = await new Shop(`${at + 1}`).start();
      let going = true;
      try {
        const session = await open(
          await newSession(understudy("--url", shop.url, "--no-setup", "place")),
        );
        await session.toolNames();
        const outcomes = new Map();
        let next = 0;
        const writer = async () => {
          while (going) {
            const id = `order-${next++}`;
            const result = await session.client.callTool({ name: "place", arguments: { id } });
            outcomes.set(id, failureOf(result)?.outcome ?? texts(result)[0]);
          }
        };
        const reader = async () => {
          while (going) assert.equal((await session.call("echo"))[0], "hello");
        };
        const load = Promise.all([writer(), writer(), writer(), reader()]);
        load.catch(() => (going = false));
        for (let kills = 0; kills <= 8 && going; kills++) {
          const before = outcomes.size;
          await until("more orders", () => !going || outcomes.size > before + 40);
          if (kills < 8) await shop.kill().then(() => shop.start());
        }
        going = false;
        await load;

        const placed = readFileSync(shop.file, "utf8").trim().split("\n");
        assert.equal(new Set(placed).size, placed.length);
        const unknown = [...outcomes].filter(([, outcome]) => outcome === "unknown");
        assert.ok(unknown.length <= 3 * 8, "only a write that was under way is in doubt");
        for (const [id, outcome] of outcomes) {
          if (outcome !== "unknown")
            assert.deepEqual([outcome, placed.includes(id)], [`placed ${id}`, true]);
        }
      } finally {
        going = false;
        await shop.kill();
      }
    },
    testOptions,
  );
}

sessionTest(
  "a write is not sent again when a reused connection dies, but a read is",
  async (open) => {
    const { mock, session } = await openMock(open);
    for (const tool of ["write", "read"]) {
      misbehave(mock, tool, (response) => response.destroy());
      assert.equal(
        failureOf(await call(session, tool))?.outcome,
        tool === "write" ? "unknown" : undefined,
      );
      await call(session, "other");
    }
    assert.deepEqual(
      [mock.callsOf("write").length, mock.callsOf("read").length, mock.sessions],
      [1, 2, 1],
    );
  },
);

sessionTest("a 5xx, or a body that is no answer, goes by the contract", async (open) => {
  const { mock, session } = await openMock(open);
  for (const answer of [
    (r) => r.writeHead(502).end("Bad Gateway"),
    (r) => r.end("<html>"),
    (r) => r.writeHead(202).end(),
  ]) {
    misbehave(mock, "write", answer);
    assert.equal(failureOf(await call(session, "write")).outcome, "unknown");
    misbehave(mock, "read", answer);
    assert.deepEqual(await session.call("read"), ["done"]);
  }
});

sessionTest("a forgotten session is restored, and the write sent again", async (open) => {
  const { mock, session } = await openMock(open);
  misbehave(mock, "write", (response) => response.writeHead(404).end());
  const [answer, notice] = await session.call("write");
  assert.equal(answer, "done");
  assert.match(notice, /forgotten this session/);
  assert.deepEqual(
    mock.callsOf("write").map(({ headers }) => headers["mcp-session-id"]),
    ["s1", "s2"],
  );
  await session.close();
  await until("the session's end", () =>
    mock.seen.some(
      ({ method, headers }) => method === "DELETE" && headers["mcp-session-id"] === "s2",
    ),
  );
});

sessionTest("a 404 that a new session gets too is the end of the call", async (open) => {
  const { mock, session } = await openMock(open);
  mock.script = ({ message }, r) =>
    message.params?.name === "write" && r.writeHead(404).end("No such customer");
  assert.match((await session.call("write"))[0], /No such customer/);
  assert.equal(mock.callsOf("write").length, 2);
});

sessionTest("an error keeps the server's words, but for our credentials", async (open) => {
  const { mock, session } = await openMock(open, "--header", "X-Account: 1234567");
  const error = { code: 1, message: "account 1234567 is full", data: { limit: 1234567 } };
  const answer =
    (status, id) =>
    (r, { message }) =>
      r
        .writeHead(status)
        .end(JSON.stringify({ jsonrpc: "2.0", id: id === null ? id : message.id, error }));
  misbehave(mock, "write", answer(400), answer(200), answer(500), answer(200, null));
  for (let count = 0; count < 2; count++)
    await assert.rejects(call(session, "write"), {
      message: /account .masked. is full/,
      data: error.data,
    });
  for (let count = 0; count < 2; count++)
    assert.match((await session.call("write"))[0], /It said: account .masked. is full/);
});

sessionTest(
  "the client's answer is sent again, and its loss fails the call that waits",
  async (open) => {
    const { mock, session } = await openMock(open);
    const statuses = [429, 503, 403];
    misbehave(mock, "write", (r) =>
      r.writeHead(200, events).write('data: {"jsonrpc":"2.0","id":5,"method":"roots/list"}\n\n'),
    );
    const { script } = mock;
    mock.script = (seen, r) =>
      seen.message.result ? r.writeHead(statuses.shift()).end() : script(seen, r);
    assert.match((await session.call("write"))[0], /did not take the answer.*403/);
    assert.deepEqual(statuses, []);
  },
);

sessionTest("a page in place of a resumed stream is no reason to poll", async (open) => {
  const { mock, session } = await openMock(open);
  mock.script = ({ message, headers }, r) =>
    message.params?.name === "write"
      ? r.writeHead(200, events).end("id: 1\nretry: 1\ndata:\n\n")
      : headers["last-event-id"] && r.end("<html>");
  assert.equal(failureOf(await call(session, "write")).outcome, "unknown");
});

sessionTest(
  "an opening outlasts a stream that never ends, and a GET that fails at first",
  async (open) => {
    const mock = await new MockServer().start();
    let gets = 0;
    mock.script = ({ method, message }, r) =>
      method === "GET"
        ? ++gets < 4 && r.writeHead(503).end()
        : message.method === "notifications/initialized" && r.writeHead(200, events).write(":\n\n");
    const session = await open(sdk1Session(understudy("--url", mock.url)));
    assert.deepEqual(await session.call("write"), ["done"]);
    await until("another GET", () => gets === 4);
  },
);

sessionTest("a cut stream is resumed, and a 404 for that proves nothing", async (open) => {
  const { mock, session } = await openMock(open);
  let id;
  mock.script = ({ message, headers }, response) => {
    if (message.params?.name === "write") {
      id = message.id;
      return response.writeHead(200, events).end(`id: e${mock.callsOf("write").length}\ndata:\n\n`);
    }
    if (headers["last-event-id"] === "e2") return response.writeHead(404).end();
    const answer = JSON.stringify({
      jsonrpc: "2.0",
      id,
      result: { content: [{ type: "text", text: "resumed" }] },
    });
    return (
      headers["last-event-id"] === "e1" &&
      response.writeHead(200, events).end(`data: ${answer}\n\n`)
    );
  };
  assert.deepEqual(await session.call("write"), ["resumed"]);
  assert.equal(failureOf(await call(session, "write")).outcome, "unknown");
  assert.equal(mock.callsOf("write").length, 2);
});

sessionTest("a 429 is waited out, unless that would take too long", async (open) => {
  const { mock, session } = await openMock(open);
  misbehave(mock, "write", (r) => r.writeHead(429, { "Retry-After": "1" }).end());
  assert.deepEqual(await session.call("write"), ["done"]);
  misbehave(mock, "write", (r) =>
    r.writeHead(429, { "Retry-After": new Date(Date.now() + 3600_000).toUTCString() }).end(),
  );
  assert.deepEqual(failureOf(await call(session, "write")), {
    outcome: "not_started",
    reason: "overloaded",
  });
});

sessionTest("an answer over --max-frame fails alone", async (open) => {
  const { mock, session } = await openMock(open, "--max-frame", "64KiB");
  const huge = (id) =>
    JSON.stringify({ jsonrpc: "2.0", id, result: { content: [], pad: "x".repeat(5e6) } });
  misbehave(
    mock,
    "write",
    (r, { message }) => r.end(huge(message.id)),
    (r, { message }) => r.writeHead(200, events).end(`data: ${huge(message.id)}\n\n`),
  );
  for (let count = 0; count < 2; count++)
    assert.equal(failureOf(await call(session, "write")).reason, "frame_too_large");
  assert.deepEqual(await session.call("write"), ["done"]);
});

sessionTest("a cancelled call's stream is closed, and the server told", async (open) => {
  const { mock, session } = await openMock(open);
  const abort = new AbortController();
  let closed = false;
  misbehave(mock, "write", (response) => {
    response.writeHead(200, events).on("close", () => (closed = true));
    abort.abort();
  });
  await assert.rejects(
    session.client.callTool({ name: "write" }, undefined, { signal: abort.signal }),
  );
  await until(
    "both",
    () => closed && mock.seen.some(({ message }) => message.method === "notifications/cancelled"),
  );
});

sessionTest(
  "credentials are fetched again once, stay with their origin, and are kept nowhere",
  async (open) => {
    const [mock, elsewhere] = [await new MockServer().start(), await new MockServer().start()];
    const folder = temporaryFolder();
    const fetchToken = `echo >>${folder}/runs; echo "Authorization: Bearer hunter$(wc -l <${folder}/runs)two"`;
    const options = [
      "--header",
      "X-Key: ${KEY}",
      "--header-command",
      fetchToken,
      "--record",
      join(folder, "trace"),
    ];
    const command = withVariables(
      understudy("--url", `${mock.url}?key=hunter-in-url`, ...options),
      { KEY: "hunter-fixed" },
    );
    const session = await open(sdk1Session(command));
    const refuse = (response, { headers }) =>
      response
        .writeHead(401, { "WWW-Authenticate": 'Bearer resource_metadata="x"' })
        .end(`bad ${headers.authorization} ${headers["x-key"]}`);

    misbehave(mock, "write", refuse);
    assert.deepEqual(await session.call("write"), ["done"]);
    assert.deepEqual(
      mock.callsOf("write").map(({ headers }) => headers.authorization),
      ["Bearer hunter1two", "Bearer hunter2two"],
    );
    misbehave(mock, "write", refuse, refuse);
    const refused = await call(session, "write");
    assert.equal(failureOf(refused).outcome, "not_started");
    assert.match(texts(refused)[0], /other credentials/);

    misbehave(
      mock,
      "read",
      (r) => r.writeHead(307, { Location: "/mcp/" }).end(),
      (r) => r.writeHead(307, { Location: elsewhere.url }).end(),
    );
    assert.deepEqual(await session.call("read"), ["done"]);
    assert.equal(mock.callsOf("read")[1].headers["x-key"], "hunter-fixed");
    assert.doesNotMatch(JSON.stringify(elsewhere.seen), /hunter|session-id/);

    const status = await run({ ...command, args: ["status", "--json"] });
    assert.match(status.text, /127.0.0.1/);
    await session.close();
    const history = join(command.env.UNDERSTUDY_STATE_DIR, "history");
    const files = [
      join(folder, "trace"),
      ...readdirSync(history).map((name) => join(history, name)),
    ];
    for (const kept of [
      session.log,
      status.text,
      ...files.map((file) => readFileSync(file, "latin1")),
    ])
      assert.doesNotMatch(kept, /hunter/);
    assert.equal((await run(understudy("trace", "replay", join(folder, "trace")))).status, 0);
    assert.match((await run(understudy("trace", "show", join(folder, "trace")))).text, /HTTP 307/);
  },
);

sessionTest("an answer is decoded, and a cookie goes back to its origin alone", async (open) => {
  const { mock, session } = await openMock(open, "--header", "Cookie: mine=1");
  const elsewhere = await new MockServer().start();
  misbehave(
    mock,
    "write",
    (r, { message: { id } }) =>
      r
        .writeHead(200, { "Content-Encoding": "gzip", "Set-Cookie": "node=7" })
        .end(gzipSync(JSON.stringify({ jsonrpc: "2.0", id, result: { content: [] } }))),
    (r) => r.writeHead(307, { Location: elsewhere.url }).end(),
  );
  assert.deepEqual([await session.call("write"), await session.call("write")], [[], ["done"]]);
  assert.equal(mock.callsOf("write")[1].headers.cookie, "node=7; mine=1");
  assert.equal(elsewhere.seen[0].headers.cookie, undefined);
});

test("check has a remedy for each failure, in a file too", async () => {
  const [mock, closed] = [await new MockServer().start(), await new MockServer().start()];
  closed.server.close();
  mock.script = ({ path }, r) =>
    path === "/page"
      ? r.end("<html><title>Guest network</title>")
      : path !== "/mcp" && r.writeHead(Number(path.slice(1)) || 404).end();
  const at = (path) => new URL(path, mock.url).href;
  for (const [url, told] of [
    [at("/401"), /Remedy: .*sign/],
    [at("/404"), /Remedy: .*often .mcp/],
    [at("/page"), /web page\n.*Guest network\nRemedy: .*sign in first/],
    [closed.url, /Remedy: check that it is running/],
  ])
    assert.match((await run(understudy("check", "--url", url))).text, told);

  const file = join(temporaryFolder(), "servers.json");
  const checkFile = (entries) => {
    writeFileSync(
      file,
      `{"mcpServers":{${entries.map(([name, url]) => `"${name}":{"url":"${url}"}`)}}}`,
    );
    return run(understudy("check", file));
  };
  const { status, text } = await checkFile([
    ["a", closed.url],
    ["a", mock.url],
    ["b", at("/401")],
  ]);
  assert.equal(status, 0);
  assert.match(text, /only the last counts[^]*a +skipped.*\na +usable +2 tools.*\nb +reachable/);
  assert.equal((await checkFile([["a", closed.url]])).status, 1);
  assert.match((await checkFile([["a", at("/sse")]])).text, /no server was checked/);
});

test("wrap takes no remote entry that --url would refuse", async () => {
  const file = join(temporaryFolder(), "servers.json");
  const mcpServers = {
    a: { url: "unix:///a" },
    b: { url: "http://shop.invalid", headers: { Key: "k" } },
  };
  writeFileSync(file, JSON.stringify({ mcpServers }));
  assert.match(
    (await run(understudy("wrap", "--remote", file))).text,
    /skipped a.*https:.*\nskipped b.*unencrypted/,
  );
  assert.doesNotMatch((await run(understudy("wrap", file))).text, /--remote/);
});

sessionTest("--idle-stop ends the session, and --lazy opens none", async (open) => {
  const mock = await new MockServer().start();
  const command = understudy("--url", mock.url, "--lazy", "--idle-stop", "50ms");
  const first = await open(sdk1Session(command));
  await until("the idle stop", () => mock.seen.some(({ method }) => method === "DELETE"));
  assert.equal((await first.call("read"))[0], "done");
  await first.close();

  const before = mock.sessions;
  const second = await open(sdk1Session(command));
  assert.deepEqual([await second.toolNames(), mock.sessions], [["write", "read"], before]);
  assert.deepEqual(await second.call("read"), ["done"]);
});

test("TLS is verified", async () => {
  const [key, cert] = ["key", "cert"].map((name) => join(temporaryFolder(), name));
  const request = [
    "req",
    "-x509",
    "-newkey",
    "rsa:2048",
    "-nodes",
    "-subj",
    "/CN=test",
    "-addext",
    "subjectAltName=IP:127.0.0.1",
  ];
  execFileSync("openssl", [...request, "-keyout", key, "-out", cert], { stdio: "ignore" });
  const mock = await new MockServer((listener) =>
    createSecureServer(
      { key: readFileSync(key), cert: readFileSync(cert), allowHTTP1: true },
      listener,
    ),
  ).start();
  const check = understudy("check", "--url", mock.url.replace("http", "https"));
  assert.match((await run(check)).text, /could not be reached.*certificate/);
  assert.deepEqual(mock.seen, []);
  for (const variable of ["SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS"])
    assert.match((await run(withVariables(check, { [variable]: cert }))).text, /read +replayed/);
  assert.ok(
    mock.seen.every(({ headers }) => !headers[":method"]),
    "no request came over HTTP/2",
  );
  const variables = {
    SSL_CERT_FILE: cert,
    http_proxy: new URL(mock.url.replace("http", "https")).origin,
  };
  const proxied = withVariables(understudy("check", "--url", "http://shop.invalid/mcp"), variables);
  assert.equal((await run(proxied)).status, 0, "a proxy's certificate is judged alike");
});

test("a proxy is used, but never for loopback", async () => {
  const [proxy, mock] = [await new MockServer().start(), await new MockServer().start()];
  const check = (url) =>
    run(
      withVariables(understudy("check", "--url", url), { http_proxy: new URL(proxy.url).origin }),
    );
  assert.equal((await check(mock.url)).status, 0);
  assert.deepEqual(proxy.seen, []);
  assert.equal((await check("http://shop.invalid/mcp")).status, 0);
  assert.equal(proxy.seen[0].path, "http://shop.invalid/mcp");
});

test("what cannot work, or would leak, is refused by name", async () => {
  for (const [options, complaint] of [
    [["--url", "http://shop.invalid", "--header", "Key: hunter"], /unencrypted/],
    [["--url", "http://me:hunter@shop.invalid"], /unencrypted/],
    [["--url", "https://shop.invalid", "--header", "Key: hunter\r\nHost: b"], /line break/],
    [["--url", "https://shop.invalid", "--header", "Key: ${UNSET}"], /UNSET/],
    [["--url", "https://shop.invalid", "--standby"], /--standby needs/],
    [["--url", "https://shop.invalid", "--", "cat"], /not both/],
    [["--url", "shop.invalid"], /https:/],
    [["--header", "a: b", "--", "cat"], /need --url/],
  ]) {
    const { status, text } = await run(understudy(...options));
    assert.deepEqual(
      [status, complaint.test(text), text.includes("hunter")],
      [2, true, false],
      text,
    );
  }
});
