// The same story is played twice: by a person who stops and starts a server by hand, and under
// understudy. Every acknowledged write that survives the first must survive the second.
//
// DATA_SEEDS=FIRST-LAST chooses other stories, which then have slower saves too.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { existsSync, readdirSync, readlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import { storedIn } from "../../testdata/servers/habitual.mjs";
import { inRepository, node, supervised, temporaryFolder } from "./harness/commands.mjs";
import { RawClient } from "./harness/raw_client.mjs";
import { until } from "./harness/waiting.mjs";

const [first, last = first] = (process.env.DATA_SEEDS ?? "1-20").split("-").map(Number);
const isLong = process.env.DATA_SEEDS !== undefined;

function drawStory(seed) {
  let state = seed;
  const oneOf = (...choices) => {
    state = (Math.imul(state ^ (state >>> 15), 0x2c1b3c6d) + 0x9e3779b9) >>> 0;
    return choices[(state >>> 8) % choices.length];
  };
  const ways = ["now", "late", "at exit", "by appending", "through a child"];
  const habits = {
    saves: ways[seed % ways.length],
    delayMs: oneOf(300, isLong ? 4000 : 2500),
    slownessMs: oneOf(0, 200, isLong ? 3000 : 700),
    migrates: oneOf(false, false, true),
    compacts: oneOf(false, false, true),
    locks: oneOf(false, false, true),
    ignoresEndOfInput: oneOf(false, false, false, true),
  };
  // A child that neither writes nor ends cannot be told from one that never will.
  if (habits.saves === "through a child") habits.slownessMs = Math.min(habits.slownessMs, 1500);
  const moves = Array.from({ length: isLong ? 5 : 3 }, () =>
    oneOf("save", "save", "typo", "failing start", "rollover", "check"),
  );
  return { habits, moves, ending: oneOf("end of input", "SIGTERM", "SIGKILL") };
}

class Project {
  folder = temporaryFolder();
  file = join(temporaryFolder(), "server.mjs");
  #version = 0;

  constructor(habits) {
    this.habits = habits;
    this.edit("save");
  }

  edit(move) {
    const library = JSON.stringify(inRepository("testdata/servers/habitual.mjs"));
    const call = `serve(${JSON.stringify(this.habits)}, ${++this.#version}, ${move === "failing start"})`;
    writeFileSync(
      this.file,
      `import { serve } from ${library}; ${call}${move === "typo" ? ")" : ""}`,
    );
  }

  async open(command) {
    const client = await new RawClient({ ...command, cwd: this.folder }).open();
    await client.handshake("2025-11-25");
    return client;
  }

  async end(client, ending) {
    if (ending === "end of input") client.endInput();
    if (ending !== "end of input" || this.habits.ignoresEndOfInput)
      process.kill(client.pid, ending === "SIGKILL" ? ending : "SIGTERM");
    await until("the end of all its processes", () => !this.#hasProcesses());
  }

  #hasProcesses() {
    return readdirSync("/proc").some((pid) => {
      try {
        return readlinkSync(`/proc/${pid}/cwd`) === this.folder;
      } catch {
        return false;
      }
    });
  }
}

// Two numbers are added after each move, and two before the first.
async function play({ moves }, client, makeMove) {
  const acknowledged = [];
  let number = 0;
  for (const move of [undefined, ...moves]) {
    const { done } = move ? await makeMove(move) : {};
    for (const adding of [++number, ++number]) {
      const call = { name: "add", arguments: { number: adding } };
      const { result } = await client().request("tools/call", call);
      if (!result.isError) acknowledged.push(adding);
      await done;
    }
  }
  return acknowledged;
}

async function byHand(story) {
  const project = new Project(story.habits);
  let client = await project.open(node(project.file));
  const restart = async (move) => {
    if (move !== "save" && move !== "rollover") return {};
    await project.end(client, "end of input");
    if (move === "save") project.edit(move);
    client = await project.open(node(project.file));
    return {};
  };
  await play(story, () => client, restart);
  await project.end(client, story.ending);
  return project;
}

async function underUnderstudy(story) {
  const project = new Project(story.habits);
  const command = supervised(node(project.file), "--watch", project.file);
  const client = await project.open(command);
  // Its verdict is of no account here, only what it does to the data.
  const run = (...args) =>
    new Promise((resolve) =>
      execFile(command.command, args, { env: command.env, cwd: project.folder }, resolve),
    );
  const makeMove = (move) => {
    if (move === "rollover") return { done: run("rollover") };
    if (move === "check") return { done: run("check", "--", process.execPath, project.file) };
    project.edit(move);
    return {};
  };
  try {
    return { project, client, acknowledged: await play(story, () => client, makeMove) };
  } finally {
    await project.end(client, story.ending);
  }
}

describe("no write is lost that survives by hand", { concurrency: 10 }, () => {
  for (let seed = first; seed <= last; seed++) {
    const story = drawStory(seed);
    test(`seed ${seed}: ${JSON.stringify(story)}`, async () => {
      const [hand, { project, client, acknowledged }] = await Promise.all([
        byHand(story),
        underUnderstudy(story),
      ]);
      const stored = storedIn(project.folder);
      const owed = storedIn(hand.folder).filter((number) => acknowledged.includes(number));
      const lost = owed.filter((number) => !stored.includes(number));
      assert.deepEqual(lost, [], `lost ${lost}, stored ${stored}\n${client.log}`);
      assert.ok(!existsSync(join(project.folder, "data.lock")), client.log);
      if (!story.moves.some((move) => move === "typo" || move === "failing start"))
        assert.equal(acknowledged.length, 2 * (story.moves.length + 1), client.log);
    });
  }
});
