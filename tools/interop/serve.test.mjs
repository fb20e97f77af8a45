// understudy serve, before the official SDKs' HTTP clients and plain requests.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { chmodSync, existsSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { connect } from "node:net";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { test } from "node:test";
import { inRepository, node, temporaryFolder, understudy } from "./harness/commands.mjs";
import { EditableServer } from "./harness/editable_server.mjs";
import { failureOf, texts } from "./harness/results.mjs";
import { needsSdk2 } from "./harness/sdk2.mjs";
import { Served, sdk1Client, sdk2Client } from "./harness/served.mjs";
import { PATIENCE_MS, until } from "./harness/waiting.mjs";
import { killWorker, workersOf } from "./harness/workers.mjs";

const server = (name, ...args) => node(inRepository(`testdata/servers/${name}`), ...args);
const newFile = (content = "") => {
  const path = join(temporaryFolder(), "file");
  writeFileSync(path, content);
  return path;
};
const till = (orders = newFile()) => server("till.mjs", orders);
const withKey = () => ["--no-auth", "--session-key-file", newFile("\ufeff0123456789abcdef\r\n")];
const call = async (client, name, args = {}) =>
  texts(await client.callTool({ name, arguments: args }));
const workers = (served) => workersOf(served.child.pid);

function serveTest(name, body, options) {
  test(name, { timeout: 2 * PATIENCE_MS, ...options }, async (context) => {
    const [instances, clients] = [[], []];
    try {
      await body(
        (...args) => instances[instances.push(new Served(...args)) - 1].ready(),
        async (client) => clients[clients.push(await client) - 1],
      );
    } catch (error) {
      for (const { log } of instances) context.diagnostic(log);
      throw error;
    } finally {
      await Promise.all(clients.map((client) => client.close()));
      await Promise.all(instances.map((served) => served.stop()));
    }
  });
}

const post = (served, message, headers = {}) =>
  fetch(served.url, {
    method: "POST",
    headers: { "Content-Type": "application/json", ...served.headers, ...headers },
    body: JSON.stringify({ jsonrpc: "2.0", id: 1, ...message }, null, 2),
  });
const initialize = {
  method: "initialize",
  params: {
    protocolVersion: "2025-11-25",
    capabilities: {},
    clientInfo: { name: "plain", version: "1" },
  },
};
const toolCall = (name, args) => ({ method: "tools/call", params: { name, arguments: args } });

const postModern = (served, name) =>
  post(
    served,
    {
      method: "tools/call",
      params: {
        name,
        _meta: {
          "io.modelcontextprotocol/protocolVersion": "2026-07-28",
          "io.modelcontextprotocol/clientCapabilities": {},
        },
      },
    },
    { "MCP-Protocol-Version": "2026-07-28", "Mcp-Method": "tools/call", "Mcp-Name": name },
  );

async function openSession(served) {
  const session = {
    "Mcp-Session-Id": (await post(served, initialize)).headers.get("mcp-session-id"),
  };
  const initialized = { id: undefined, method: "notifications/initialized" };
  assert.equal((await post(served, initialized, session)).status, 202);
  return session;
}

/** Reads a stream as far as its first event, hangs up, and resolves with that event's id. */
async function firstEventId(response) {
  let seen = "";
  for await (const chunk of response.body) {
    const id = (seen += Buffer.from(chunk)).match(/^id: (.*)\n/m)?.[1];
    if (id) return id;
  }
  assert.fail(seen);
}

serveTest("nothing starts a worker before it is let in", async (serve) => {
  const served = await serve(till(), "--max-frame", "64KiB");
  assert.equal(statSync(served.log.match(/token in (.*)/)[1]).mode & 0o777, 0o600);
  assert.equal((await post(served, initialize, { Authorization: "Bearer guess" })).status, 401);
  assert.equal((await post(served, initialize, { Origin: "https://shop.invalid" })).status, 403);
  assert.equal((await post(served, initialize, { "Content-Type": "text/plain" })).status, 415);
  assert.equal((await post(served, toolCall("who"))).status, 400);
  const raw = (headers) => {
    const socket = connect(new URL(served.url).port, "127.0.0.1");
    const known = `Authorization: ${served.headers.Authorization}\r\nContent-Type: application/json`;
    socket.write(`POST /mcp HTTP/1.1\r\n${known}\r\n${headers}\r\n\r\n`);
    return text(socket);
  };
  assert.match(await raw("Host: shop.invalid"), /^HTTP.1.1 403[^]*--allow-host/);
  assert.match(await raw("Host: localhost\r\nContent-Length: 70000"), /^HTTP.1.1 413/);
  const statusOf = async (path) => (await fetch(new URL(path, served.url))).status;
  assert.deepEqual(
    await Promise.all(["/healthz", "/readyz", "/metrics"].map(statusOf)),
    [200, 200, 401],
  );
  assert.doesNotMatch(served.log, /session 1/);
});

serveTest("each session has a worker, and outlives it", async (serve, keep) => {
  const orders = newFile();
  const served = await serve(till(orders));
  const ada = await keep(sdk1Client(served, "Ada"));
  const running = ada.callTool({ name: "place", arguments: { text: "one", takes: 1e6 } });
  await until("the order", () => readFileSync(orders, "utf8"));
  await killWorker(served.child.pid);
  assert.equal(failureOf(await running).outcome, "unknown");

  const bob = await keep(sdk1Client(served, "Bob"));
  const answers = await Promise.all(
    [ada, bob].map((client) => call(client, "ask", { text: "speaks" })),
  );
  assert.deepEqual(
    answers.map(([first]) => first),
    ["Ada speaks", "Bob speaks"],
  );
  assert.equal(workers(served).length, 2);
  assert.equal(readFileSync(orders, "utf8"), "one\n");
  assert.equal(JSON.parse(await served.run("status", "--json")).sessions, 2);
  const metrics = await fetch(new URL("/metrics", served.url), { headers: served.headers });
  assert.match(await metrics.text(), /^understudy_workers_lost_total\S* 1$/m);
});

serveTest("sessions are limited, can be ended, and expire", async (serve) => {
  const served = await serve(till(), "--max-sessions", "1");
  const abandoned = await openSession(served);
  const session = await openSession(served);
  assert.equal((await post(served, toolCall("who"), abandoned)).status, 404);
  const listening = await fetch(served.url, { headers: { ...served.headers, ...session } });
  assert.equal((await post(served, initialize)).status, 503);
  const metrics = await (
    await fetch(new URL("/metrics", served.url), { headers: served.headers })
  ).text();
  assert.match(metrics, /^understudy_sessions\S* 1$/m);
  assert.match(metrics, /^understudy_http_refusals_total\S*"503"\S* 1$/m);
  await fetch(served.url, { method: "DELETE", headers: { ...served.headers, ...session } });
  await listening.text();
  assert.equal((await post(served, toolCall("who"), session)).status, 404);
  await openSession(served);

  const brief = await serve(till(), "--session-timeout", "100ms");
  const id = (await post(brief, initialize)).headers.get("mcp-session-id");
  await until("the expiry", () => workers(brief).length === 0);
  assert.equal((await post(brief, toolCall("who"), { "Mcp-Session-Id": id })).status, 404);
});

serveTest("a cut stream is resumed", async (serve) => {
  const served = await serve(till());
  const session = await openSession(served);
  const id = await firstEventId(
    await post(served, toolCall("place", { text: "slow", takes: 2000 }), session),
  );
  const resumed = await fetch(served.url, {
    headers: { ...served.headers, ...session, "Last-Event-ID": id },
  });
  assert.match(await resumed.text(), /^data: .*"id":1.*"slow"/m);
});

serveTest(
  "another replica takes a session up, unless its id is forged or it had state",
  async (serve) => {
    const first = await serve(till(), ...withKey());
    const session = await openSession(first);
    const id = await firstEventId(
      await post(first, toolCall("place", { text: "lost", takes: 1e6 }), session),
    );
    await first.stop("SIGKILL");

    const second = await serve(till(), ...withKey());
    const forged = { "Mcp-Session-Id": session["Mcp-Session-Id"].replace(/^1\../, "1.~") };
    assert.equal((await post(second, toolCall("who"), forged)).status, 404);
    assert.deepEqual(workers(second), []);
    const resumed = await fetch(second.url, { headers: { ...session, "Last-Event-ID": id } });
    assert.match(await resumed.text(), /"id":1.*may or may not have run/);
    assert.match(
      await (await post(second, toolCall("who"), session)).text(),
      /"plain".*was restarted/,
    );

    const pinning = await serve(till(), ...withKey(), "--pin", "place");
    assert.equal((await post(pinning, toolCall("who"), session)).status, 404);
  },
);

serveTest("SIGTERM turns readiness off, and lets a call finish", async (serve, keep) => {
  const orders = newFile();
  const served = await serve(till(orders), "--drain-timeout", "2s", "--stop-grace", "30s");
  const running = call(await keep(sdk1Client(served)), "place", { text: "last", takes: 3000 });
  await until("the order", () => readFileSync(orders, "utf8"));
  const stopped = served.stop("SIGTERM");
  await until(
    "unreadiness",
    async () => (await fetch(new URL("/readyz", served.url))).status === 503,
  );
  assert.deepEqual([await running, await stopped], [["last"], 0]);
});

serveTest("a save is built once, and every session gets it", async (serve, keep) => {
  const [editable, builds] = [new EditableServer("greeter.mjs"), newFile()];
  const served = await serve(
    node(editable.path),
    "--watch",
    editable.path,
    "--build",
    `echo >>${builds}`,
  );
  const clients = await Promise.all([1, 2, 3].map(() => keep(sdk1Client(served))));
  const greetings = () =>
    Promise.all(clients.map(async (client) => (await call(client, "greet", { name: "Ada" }))[0]));
  assert.deepEqual(await greetings(), Array(3).fill("Hello, Ada!"));
  const before = readFileSync(builds, "utf8");
  editable.save(["Hello", "Ahoy"]);
  assert.deepEqual(await greetings(), Array(3).fill("Ahoy, Ada!"));
  assert.equal(readFileSync(builds, "utf8"), `${before}\n`);

  const old = workers(served);
  await served.run("rollover");
  await until("new workers", () => !old.some((pid) => existsSync(`/proc/${pid}`)));
  assert.deepEqual(await greetings(), Array(3).fill("Ahoy, Ada!"));
});

serveTest(
  "clients of 2026-07-28 share a worker, and outlive it",
  async (serve, keep) => {
    const served = await serve(server("conformant.mjs"), "--no-setup", "*");
    const clients = await Promise.all(
      [1, 2, 3].map(() => keep(sdk2Client(served, { pin: "2026-07-28" }))),
    );
    const each = () =>
      Promise.all(
        clients.map(async (client, at) => {
          await client.listTools();
          const progress = [];
          await client.callTool(
            { name: "test_tool_with_progress" },
            { onprogress: (step) => progress.push(step.progress) },
          );
          assert.deepEqual(progress, [0, 50, 100]);
          assert.equal(
            (await call(client, "test_custom_headers", { region: `é${at}` }))[0],
            `{"region":"é${at}"}`,
          );
        }),
      );
    await each();
    await killWorker(served.child.pid);
    await each();
    assert.equal(workers(served).length, 1);
  },
  needsSdk2,
);

serveTest(
  "they fall back to a handshake if the server is older, or keeps state",
  async (serve, keep) => {
    for (const served of [
      await serve(till()),
      await serve(server("modern.mjs"), "--pin", "announce"),
    ]) {
      const clients = await Promise.all([1, 2].map(() => keep(sdk2Client(served))));
      for (const client of clients)
        assert.equal(client.getNegotiatedProtocolVersion(), "2025-11-25");
      await until("a worker each", () => workers(served).length === 2);
    }
  },
  needsSdk2,
);

serveTest("with one session at a time, the next waits until the last has saved", async (serve) => {
  const store = newFile();
  const served = await serve(server("keeper.mjs", store, "at-exit", "500"), "--max-sessions", "1");
  for (const item of ["a", "b"]) {
    const session = await openSession(served);
    assert.match(await (await post(served, toolCall("add", { item }), session)).text(), /added/);
  }
  await served.stop();
  assert.equal(readFileSync(store, "utf8"), '["default/a","default/b"]');
});

serveTest("a server that cannot be run is told of at once", async (serve) => {
  const missing = { command: "/no/such/server", args: [] };
  assert.equal((await new Served(missing).ended)[0], 127);
  const served = await serve(missing, "--build", "true", ...withKey());
  const elsewhere = await openSession(await serve(till(), ...withKey()));
  for (const response of [
    await post(served, initialize),
    await post(served, toolCall("who"), elsewhere),
    await postModern(served, "who"),
  ])
    assert.match(
      await response.text(),
      /could not (be )?(start|open|run)|cannot run|has not answered/,
    );
});

serveTest("a rollover builds afresh: for the model, and with no session", async (serve, keep) => {
  const [builds, flag] = [newFile(), newFile()];
  const served = await serve(
    till(),
    "--agent-tools",
    "--build",
    `echo >>${builds}; test -s ${flag}`,
  );
  await assert.rejects(served.run("rollover"), { stdout: /rejected: the build failed/ });
  writeFileSync(flag, "mended");
  assert.match(await served.run("rollover"), /activated/);
  for (const client of [await keep(sdk1Client(served)), await keep(sdk1Client(served))])
    await call(client, "understudy_reload");
  assert.equal(readFileSync(builds, "utf8").length, 4);
});

serveTest("a new session is spared a release that another has rejected", async (serve, keep) => {
  const channel = join(temporaryFolder(), "stable.json");
  const publish = (lines) => {
    const script = newFile(
      `#!/bin/sh\n${lines}\nexec ${process.execPath} ${till().args.join(" ")}\n`,
    );
    chmodSync(script, 0o755);
    const { command, args, env } = understudy("publish", "--channel", channel, "--", script);
    execFileSync(command, args, { env: { ...process.env, ...env, PUBLISHING: "1" } });
  };
  publish("");
  const served = await serve(undefined, "--channel", channel);
  await call(await keep(sdk1Client(served)), "who");
  publish('test -n "$PUBLISHING" || exit 1');
  await until("the rejection", () => served.log.includes("rejected"));
  assert.deepEqual(await call(await keep(sdk1Client(served, "Bob")), "who"), ["Bob"]);
});

serveTest("what a shared worker prints is quoted to nobody", async (serve) => {
  const noisy = {
    command: "sh",
    args: [
      "-c",
      'echo private >&2; exec "$@"',
      "sh",
      process.execPath,
      ...server("conformant.mjs").args,
    ],
  };
  const served = await serve(noisy, "--agent-tools", "--share");
  const status = await (await postModern(served, "understudy_status")).text();
  assert.match(status, /generation/);
  await until("its output in our own", () => /^private$/m.test(served.log));
  assert.doesNotMatch(status, /private/);
});

serveTest(
  "a peer that never finishes its headers is closed, and holds nobody up",
  async (serve) => {
    const served = await serve(till());
    const socket = connect(new URL(served.url).port, "127.0.0.1");
    socket.write("POST /mcp HTTP/1.1\r\nHost: loc");
    await openSession(served);
    assert.equal(await text(socket), "");
  },
);

serveTest("a web page of an allowed origin passes its preflight, and no other", async (serve) => {
  const Origin = "https://app.example";
  const served = await serve(till(), "--allow-origin", Origin);
  const preflight = (origin) =>
    fetch(served.url, {
      method: "OPTIONS",
      headers: {
        Origin: origin,
        "Access-Control-Request-Method": "POST",
        "Access-Control-Request-Headers": "authorization,mcp-session-id",
      },
    });
  const allowed = await preflight(Origin);
  assert.equal(allowed.status, 204);
  assert.match(allowed.headers.get("access-control-allow-headers"), /mcp-session-id/i);
  assert.equal(
    (await preflight("https://other.example")).headers.get("access-control-allow-origin"),
    null,
  );
  const opened = await post(served, initialize, { Origin });
  assert.equal(opened.headers.get("access-control-allow-origin"), Origin);
  assert.match(opened.headers.get("access-control-expose-headers"), /mcp-session-id/i);
});

serveTest("a half-closed client, bare LF and an absolute target are answered", async (serve) => {
  const served = await serve(till(), "--no-auth");
  const session = await openSession(served);
  const body = JSON.stringify({
    jsonrpc: "2.0",
    id: 1,
    ...toolCall("place", { text: "mine", takes: 50 }),
  });
  const socket = connect(new URL(served.url).port, "127.0.0.1");
  const head = [
    `POST ${served.url} HTTP/1.1`,
    "Host: localhost",
    "Content-Type: application/json",
    `Mcp-Session-Id: ${session["Mcp-Session-Id"]}`,
    `Content-Length: ${body.length}`,
  ];
  socket.end(`${head.join("\r\n")}\r\n\r\n${body}`);
  assert.match(await text(socket), /^HTTP\/1.1 200[^]*"mine"/);
  const sloppy = connect(new URL(served.url).port, "127.0.0.1");
  sloppy.write("GET /healthz HTTP/1.1\nHost: localhost\n\n");
  assert.match(await text(sloppy), /^HTTP\/1.1 400/);
});

serveTest("after a cancellation, each callback still arrives once", async (serve) => {
  const served = await serve(till());
  const client = await sdk1Client(served, "Ada");
  const arrived = [];
  const { onmessage } = client.transport;
  client.transport.onmessage = (message) => onmessage(arrived[arrived.push(message) - 1]);
  const cancelled = client.callTool(
    { name: "place", arguments: { text: "a", takes: 5000 } },
    undefined,
    { timeout: 500 },
  );
  await assert.rejects(cancelled, /timed out/);
  for (let round = 0; round < 10; round++)
    assert.equal((await call(client, "ask", { text: `${round}` }))[0], `Ada ${round}`);
  await client.close();
  assert.equal(arrived.filter(({ method }) => method === "sampling/createMessage").length, 10);
  assert.deepEqual(
    arrived.filter(({ error }) => error),
    [],
  );
});
