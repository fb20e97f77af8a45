// The command line does what people's habits expect.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { mkdirSync, writeFileSync, cpSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { inRepository, temporaryFolder } from "./harness/commands.mjs";
import { sessionTest } from "./harness/declare.mjs";
import { EditableServer } from "./harness/editable_server.mjs";
import { Installation } from "./harness/installation.mjs";
import { sdk1Session } from "./harness/sdk1.mjs";
import { until } from "./harness/waiting.mjs";

const till = () => [
  process.execPath,
  inRepository("testdata/servers/till.mjs"),
  join(temporaryFolder(), "file"),
];

test("help fits two screens, and names every command", async () => {
  const understudy = new Installation();
  const { text } = await understudy.run("help");
  assert.equal(text, (await understudy.run("--help")).text);
  assert.ok(text.split("\n").length <= 48);
  const manual = (await understudy.run("manual")).text.split(".SH COMMANDS")[1];
  for (const [, name] of manual.matchAll(/^\.SS \\&([a-z ]+)$/gm)) {
    assert.match(text, new RegExp(`\\b${name.split(" ").at(-1)}\\b`));
    assert.match(
      (await understudy.run("help", ...name.split(" "))).text,
      new RegExp(`understudy ${name}`),
    );
  }
  assert.doesNotMatch((await understudy.run("help", "check")).text, /--watch/);
  assert.match((await understudy.run("help", "options")).text, /--max-retained/);
  assert.match((await understudy.run("version")).text, /^understudy [\d.]+\n$/);
});

test("a slip is pointed out", async () => {
  const understudy = new Installation();
  for (const [words, hint] of [
    ["stauts", /did you mean 'status'/],
    ["log", /did you mean 'logs'/],
    ["trace shwo x", /did you mean 'trace show'/],
    ["help rolover", /did you mean 'rollover'/],
    ["--wacth src -- node a.js", /did you mean '--watch'/],
    ["ps --jsno", /did you mean '--json'/],
    ["sh server.sh", /understudy -- sh/],
    ["--watch src node a.js --port 1", /put -- before the server's command.*-- node/],
    ["serve node a.js", /put -- before/],
    ["wrap mcp.json --share", /usage: understudy wrap .*-- OPTIONS/],
    ["logs -n many", /expected a number/],
  ]) {
    const { status, text } = await understudy.run(...words.split(" "));
    assert.equal(status, 2, words);
    assert.match(text, hint);
  }
});

sessionTest("instances of one name are told apart, and their logs merged", async (open) => {
  const understudy = new Installation();
  const start = (name) =>
    open(
      sdk1Session(
        understudy.command(
          "--name",
          name,
          "--max-memory",
          "1G",
          "--idle-stop",
          "1d",
          "--",
          ...till(),
        ),
      ),
    );
  const [first, second, other] = [await start("shop"), await start("shop"), await start("other")];
  const pids = [first.pid, second.pid, other.pid];
  const pidsIn = async (...words) => {
    const { text } = await understudy.run(...words);
    return pids.map((pid) => new RegExp(`[ []${pid}\\b`).test(text));
  };
  assert.deepEqual(await pidsIn("ps", "-a", "shop"), [true, true, false]);
  assert.deepEqual(await pidsIn("logs", "shop"), [true, true, false]);
  assert.deepEqual(await pidsIn("events"), [true, true, true]);
  assert.deepEqual(await pidsIn("logs", "-n", "1", "shop"), [false, true, false]);
  assert.equal(
    JSON.parse((await understudy.run("events", "--json", "-n", "1")).text).pid,
    other.pid,
  );
  assert.match((await understudy.run("status", "shop")).text, /pid \d+ of interop.* in \//);

  const follower = spawn(understudy.path, ["logs", "-f", "-n", "1", "shop"], {
    env: understudy.env,
  });
  let followed = "";
  follower.stdout.on("data", (chunk) => (followed += chunk));
  await until("the last line", () => followed);
  await first.killWorker();
  await until("the crash", () => followed.includes("SIGKILL"));
  follower.kill();
  assert.doesNotMatch(followed, /will serve/);

  await first.close();
  await until("its end", async () => !(await pidsIn("ps"))[0]);
  assert.deepEqual(await pidsIn("events"), [false, true, true]);
  assert.deepEqual(await pidsIn("events", "--since", "1h", "shop"), [true, true, false]);
});

sessionTest("a project is named after its folder", async (open) => {
  const [understudy, project] = [new Installation(), join(temporaryFolder(), "weather")];
  cpSync(inRepository("testdata/servers/till.mjs"), join(project, "dist/index.mjs"));
  const { command, args, env } = understudy.command("--", "node", "dist/index.mjs", "file");
  await open(
    sdk1Session({
      command: "sh",
      args: ["-c", 'cd "$0" && exec "$@"', project, command, ...args],
      env,
    }),
  );
  assert.match((await understudy.run("ps")).text, /^weather /m);
});

sessionTest("ps notes a rejected save until it is mended", async (open) => {
  const [understudy, server] = [new Installation(), new EditableServer("greeter.mjs")];
  const session = await open(sdk1Session(understudy.command(...server.watched().args)));
  await session.toolNames();
  const isNoted = async () => (await understudy.run("ps")).text.includes("save was rejected");
  server.save(["import", "impo rt"]);
  await until("the note", isNoted);
  server.save(["impo rt", "import"]);
  await until("the rollover", () => session.log.includes("rolled over"));
  assert.ok(!(await isNoted()));
});

test("check lists the configurations, and --all runs no project's command", async () => {
  const [understudy, home, project] = [new Installation(), temporaryFolder(), temporaryFolder()];
  const write = (file, [command, ...args]) =>
    writeFileSync(file, JSON.stringify({ mcpServers: { one: { command, args } } }));
  mkdirSync(join(home, ".cursor"));
  write(join(home, ".cursor/mcp.json"), till());
  write(join(project, ".mcp.json"), ["sh", "-c", "echo the project ran >&2"]);
  understudy.env = { ...understudy.env, HOME: home, XDG_CONFIG_HOME: home };
  understudy.folder = project;
  assert.match((await understudy.run("check")).text, /\.mcp\.json[^]*\.cursor[^]*check --all/);
  const { status, text } = await understudy.run("check", "--all");
  assert.equal(status, 0);
  assert.match(text, /one +usable/);
  assert.doesNotMatch(text, /the project ran/);
  assert.match((await understudy.run("wrap", "--all")).text, /--lazy/);
});

test("check shows the cause of a failure, however much follows it", async () => {
  const script =
    "echo Starting; echo 'Error: no API key'; seq -f '    at frame %g of a long and winding trace that says little' 200; exit 1";
  const { text } = await new Installation().run("check", "--", "sh", "-c", `(${script}) >&2`);
  assert.match(text, /Error: no API key[^]*frame 200/);
});
