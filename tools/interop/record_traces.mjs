// The sessions that tools/record-traces records: the official SDKs' clients, and real servers.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { basename, dirname } from "node:path";
import { promisify } from "node:util";
import { inRepository, supervised } from "./harness/commands.mjs";
import { EditableServer, newTool } from "./harness/editable_server.mjs";
import { failureOf, texts } from "./harness/results.mjs";
import { sdk1Session } from "./harness/sdk1.mjs";
import { sdk2Session } from "./harness/sdk2.mjs";
import { until } from "./harness/waiting.mjs";

/** @typedef {import("./harness/commands.mjs").Command} Command */

const TRACE = "session.trace";
const EVERYTHING = "node_modules/@modelcontextprotocol/server-everything/dist/index.js";
const MORE_TOOLS = "// More tools go here.";

/** A temporary folder with a server in it. All paths are relative to it, to keep them out of traces. */
class Stage {
  /** @type {{close(): Promise<void>}[]} */
  sessions = [];

  /** @param {string} fileName A server in testdata/servers. */
  constructor(fileName) {
    this.server = new EditableServer(fileName);
    this.folder = dirname(this.server.path);
  }

  /**
   * @param {string[]} options
   * @param {string} script
   */
  command(options = [], script = basename(this.server.path)) {
    const server = { command: "node", args: [script] };
    return { ...supervised(server, "--record", TRACE, ...options), cwd: this.folder };
  }

  /**
   * Connects, and lists the tools as clients do.
   * @template {{open(): Promise<unknown>, close(): Promise<void>, toolNames(): Promise<unknown>}} S
   * @param {S} session
   */
  async open(session) {
    this.sessions.push(session);
    await session.open();
    await session.toolNames();
    return session;
  }

  /** @param {string} source Statements that register tools. */
  addTools(source) {
    this.server.save([MORE_TOOLS, source]);
  }
}

/**
 * Kills the newest worker. Its command line is not the one that the harness looks for.
 * @param {{log: string}} session
 */
function killWorker({ log }) {
  const starts = [...log.matchAll(/started with pid (\d+)/g)];
  process.kill(Number(starts[starts.length - 1][1]), "SIGKILL");
}

/**
 * Makes a slow read-only call, and kills the worker at each of the first reports of progress.
 * @param {Stage} stage
 * @param {number} kills
 */
async function killDuringRead(stage, kills) {
  const session = await stage.open(sdk1Session(stage.command([], EVERYTHING)));
  const result = await session.client.callTool(
    { name: "trigger-long-running-operation", arguments: { duration: 2, steps: 4 } },
    undefined,
    { onprogress: ({ progress }) => progress <= kills && killWorker(session) },
  );
  await session.call("echo", { message: "Still the same session" });
  return result;
}

/**
 * @param {Command} command
 * @param {string[]} args
 */
const operate = ({ command, env }, ...args) =>
  promisify(execFile)(command, args, { env: { ...process.env, ...env } });

/** @type {Record<string, (stage: Stage) => Promise<void>>} */
const SESSIONS = {
  async plain(stage) {
    const session = await stage.open(sdk1Session(stage.command([], EVERYTHING)));
    await session.call("echo", { message: "Hello" });
    await session.call("trigger-sampling-request", { prompt: "Write a haiku" });
    await session.client.getPrompt({ name: "simple-prompt" });
    await session.client.ping();
  },

  async crash_with_replay(stage) {
    assert.equal(failureOf(await killDuringRead(stage, 1)), undefined);
  },

  async exhausted_budget(stage) {
    assert.deepEqual(failureOf(await killDuringRead(stage, 2)), {
      outcome: "unknown",
      reason: "replay_exhausted",
    });
  },

  async hang(stage) {
    stage.addTools(`server.registerTool("freeze", { annotations: { readOnlyHint: true } }, () => {
      console.error("frozen");
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0);
    });`);
    const session = await stage.open(sdk1Session(stage.command(["--cancel-grace", "500ms"])));
    const patience = new AbortController();
    const call = session.client.callTool({ name: "freeze" }, undefined, patience);
    await until("the server to freeze", () => session.log.includes("frozen"));
    patience.abort("The user gave up");
    await assert.rejects(call);
    assert.equal((await session.call("greet", { name: "Ada" }))[0], "Hello, Ada!");
  },

  async rollover_with_new_tools(stage) {
    const session = await stage.open(sdk1Session(stage.command(["--watch", "greeter.mjs"])));
    await session.call("greet", { name: "Ada" });
    stage.server.save(newTool("part", "Goodbye!"));
    await until("the announcement", () => session.toolAnnouncements > 0);
    assert.deepEqual(await session.toolNames(), ["greet", "part"]);
    await session.call("part");
  },

  async rejected_candidate(stage) {
    const session = await stage.open(sdk1Session(stage.command(["--watch", "greeter.mjs"])));
    // Not a syntax error, since Node would print the file's full path.
    stage.addTools(`console.error("GREETING is not set"); process.exit(1);`);
    const [answer, notice] = await session.call("greet", { name: "Ada" });
    assert.equal(answer, "Hello, Ada!");
    assert.match(notice, /GREETING is not set/);
  },

  async forced_rollover(stage) {
    stage.addTools(
      `server.registerTool("stall", {}, () => new Promise(() => console.error("stalled")));`,
    );
    const command = stage.command(["--pin", "greet", "--drain-timeout", "500ms"]);
    const session = await stage.open(sdk1Session(command));
    await session.call("greet", { name: "Ada" });
    await assert.rejects(operate(command, "rollover"));
    const call = session.client.callTool({ name: "stall" });
    await until("the call to run", () => session.log.includes("stalled"));
    await operate(command, "rollover", "--force");
    assert.deepEqual(failureOf(await call), { outcome: "unknown", reason: "forced_rollover" });
    await session.call("greet", { name: "Ada" });
    await session.call("greet", { name: "Ada" });
  },

  // Revision 2026-07-28: no handshake, a listen, a multi-round call, a crash and a rollover.
  async modern_era(stage) {
    const command = stage.command(["--watch", "modern.mjs"]);
    const session = await stage.open(await sdk2Session(command, { pin: "2026-07-28" }));
    await session.client.listen({ toolsListChanged: true });
    await session.call("ask");
    const lost = await session.client.callTool(
      { name: "stall" },
      { onprogress: () => killWorker(session) },
    );
    assert.deepEqual(failureOf(lost), { outcome: "unknown", reason: "worker_lost" });
    await session.call("edition");
    stage.server.save(['"first"', '"second"'], newTool("part", "Goodbye!"));
    await until("the announcement", () => session.toolAnnouncements > 0);
    await session.toolNames();
    assert.equal(texts(await session.client.callTool({ name: "edition" }))[0], "second");
  },
};

/** @param {string} name */
async function record(name) {
  assert.ok(Object.hasOwn(SESSIONS, name), `Choose from: ${Object.keys(SESSIONS).join(", ")}`);
  const stage = new Stage(name === "modern_era" ? "modern.mjs" : "greeter.mjs");
  try {
    await SESSIONS[name](stage);
  } finally {
    await Promise.all(stage.sessions.map((session) => session.close()));
  }

  // The 2.x client first starts a copy only to discover the revision, and that takes the plain name.
  const first = `${stage.folder}/${TRACE}`;
  const path = existsSync(`${first}.1`) ? `${first}.1` : first;
  const { stdout } = await operate(stage.command(), "trace", "replay", path);
  const trace = readFileSync(path);
  for (const local of [stage.folder, inRepository(""), `${homedir()}/`, process.execPath]) {
    assert.ok(local === "//" || !trace.includes(local), `${name} holds the path ${local}`);
  }
  writeFileSync(inRepository(`testdata/traces/${name}.trace`), trace);
  console.log(`${name}: ${trace.length} bytes, ${stdout.trim()}`);
}

const names = process.argv.slice(2);
for (const name of names.length > 0 ? names : Object.keys(SESSIONS)) await record(name);
