// Run by tools/test-replicas.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { inRepository, node, temporaryFolder } from "./harness/commands.mjs";
import { texts } from "./harness/results.mjs";
import { Served, freePort, sdk1Client } from "./harness/served.mjs";
import { until } from "./harness/waiting.mjs";

const CLIENTS = 50;
const KILLS = Number(process.argv[2] ?? 6);

const folder = temporaryFolder();
const [orders, key, token] = ["orders", "key", "token"].map((name) => join(folder, name));
for (const secret of [key, token]) writeFileSync(secret, randomUUID());
const till = node(inRepository("testdata/servers/till.mjs"), orders);
/** @param {string} port */
const startReplica = (port) =>
  new Served(till, "--listen", port, "--session-key-file", key, "--token-file", token).ready();
const replicas = await Promise.all(["0", "0", "0"].map(startReplica));
const ports = replicas.map(({ url }) => new URL(url).port);

const front = `127.0.0.1:${await freePort()}`;
writeFileSync(
  join(folder, "nginx.conf"),
  `daemon off; master_process off; pid nginx.pid;
  events { worker_connections 2048; }
  http {
    access_log off;
    ${["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map((kind) => `${kind}_temp_path tmp;`).join(" ")}
    upstream replicas {
      hash $http_mcp_session_id consistent;
      ${ports.map((port) => `server 127.0.0.1:${port} max_fails=0;`).join(" ")}
    }
    server {
      listen ${front};
      location / { proxy_pass http://replicas; proxy_http_version 1.1; proxy_set_header Host $host; }
    }
  }`,
);
const nginx = spawn("nginx", ["-p", folder, "-c", "nginx.conf", "-e", "error.log"], {
  stdio: "inherit",
});

const counts = { answered: 0, cut: 0, notices: 0 };
/** @type {string[]} */
const acknowledged = [];
const rounds = Array(CLIENTS).fill(0);
let going = true;

/** @type {(client: Awaited<ReturnType<typeof sdk1Client>>, at: number) => Promise<void>} */
async function work(client, at) {
  for (; going; rounds[at]++) {
    const text = randomUUID();
    for (const [name, expected] of [
      ["place", text],
      ["who", `client-${at}`],
      ["ask", `client-${at} ${text}`],
    ]) {
      const call = client.callTool({ name, arguments: { text, takes: 100 } }, undefined, {
        timeout: 20_000,
      });
      const result = await call.catch((error) =>
        assert.notEqual(error.code, 404, "a session has ended"),
      );
      counts[result && !result.isError ? "answered" : "cut"]++;
      if (!result || result.isError) continue;
      const [answer, notice] = texts(result);
      assert.equal(answer, expected);
      if (notice) counts.notices++;
      if (name === "place") acknowledged.push(text);
    }
  }
}

async function awaitEveryClient() {
  const before = [...rounds];
  await until("every client", () => !going || rounds.every((count, at) => count > before[at] + 1));
}

/** @type {Awaited<ReturnType<typeof sdk1Client>>[]} */
const clients = [];
try {
  await until("nginx", () => fetch(`http://${front}/readyz`).catch(() => {}));
  const endpoint = { url: `http://${front}/mcp`, headers: replicas[0].headers };
  for (let at = 0; at < CLIENTS; at++) clients.push(await sdk1Client(endpoint, `client-${at}`));
  const load = Promise.all(clients.map(work));
  load.catch(() => (going = false));
  for (let kill = 0; kill < KILLS && going; kill++) {
    await awaitEveryClient();
    await replicas[kill % 3].stop("SIGKILL");
    await awaitEveryClient();
    replicas[kill % 3] = await startReplica(ports[kill % 3]);
  }
  await awaitEveryClient();
  going = false;
  await load;

  const written = readFileSync(orders, "utf8").trim().split("\n");
  const distinct = new Set(written);
  assert.equal(distinct.size, written.length, "a write has run twice");
  assert.ok(acknowledged.every((text) => distinct.has(text)));
  for (const [at, client] of clients.entries())
    assert.equal(texts(await client.callTool({ name: "who" }))[0], `client-${at}`);
  console.log(
    `${CLIENTS} sessions outlived ${KILLS} kills. ${written.length} writes ran, each once.`,
    counts,
  );
} finally {
  going = false;
  await Promise.all(clients.map((client) => client.close()));
  nginx.kill();
  await Promise.all(replicas.map((replica) => replica.stop()));
}
