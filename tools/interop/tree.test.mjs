// Releases of a server that is a folder.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import {
  appendFileSync,
  chmodSync,
  cpSync,
  existsSync,
  mkdirSync,
  readFileSync,
  readdirSync,
  rmSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { after, test } from "node:test";
import { inRepository, temporaryFolder } from "./harness/commands.mjs";
import { sessionTest } from "./harness/declare.mjs";
import { Installation } from "./harness/installation.mjs";
import { sdk1Session } from "./harness/sdk1.mjs";
import { until } from "./harness/waiting.mjs";

const channels = temporaryFolder();
after(() => execFileSync("chmod", ["-R", "u+w", channels]));

/** A package and all that it needs, as npm would install them. */
function install(name, folder) {
  const from = inRepository(`node_modules/${name}`);
  const to = join(folder, "node_modules", name);
  if (existsSync(to) || !existsSync(from)) return;
  cpSync(from, to, { recursive: true });
  const packages = [
    from,
    ...readdirSync(from, { recursive: true })
      .filter((path) => /^node_modules.*package\.json$/.test(path))
      .map((path) => dirname(join(from, path))),
  ];
  for (const each of packages) {
    for (const needed of Object.keys(
      JSON.parse(readFileSync(join(each, "package.json"), "utf8")).dependencies ?? {},
    ))
      install(needed, folder);
  }
}

class Project {
  static #count = 0;
  understudy = new Installation();
  folder = temporaryFolder();
  channel = join(channels, `${++Project.#count}`, "stable.json");
  script = join(this.folder, "till.mjs");

  constructor() {
    cpSync(inRepository("testdata/servers/till.mjs"), this.script);
  }

  words(...options) {
    return [
      "publish",
      "--channel",
      this.channel,
      "--tree",
      this.folder,
      ...options,
      "--",
      process.execPath,
      this.script,
    ];
  }

  publish(...options) {
    return this.understudy.run(...this.words(...options));
  }

  frozen(path = "") {
    return join(
      dirname(JSON.parse(readFileSync(this.channel, "utf8")).manifest),
      "read-only",
      path,
    );
  }

  session(variables = {}) {
    const command = this.understudy.command("--channel", this.channel);
    return sdk1Session({ ...command, env: { ...command.env, ...variables } });
  }
}

sessionTest(
  "server-memory is published, upgraded and rolled back, and keeps its graph",
  async (open) => {
    const project = new Project();
    const { understudy, folder, channel } = project;
    install("@modelcontextprotocol/server-memory", folder);
    const script = "node_modules/@modelcontextprotocol/server-memory/dist/index.js";
    project.script = join(folder, script);
    assert.match((await project.publish("--label", "1.0")).text, /^published .* 1\.0$/m);
    const first = project.frozen();
    const session = await open(
      project.session({ MEMORY_FILE_PATH: join(temporaryFolder(), "graph") }),
    );
    const add = (to, name) =>
      to.call("create_entities", { entities: [{ name, entityType: "t", observations: [] }] });
    const runs = (label) =>
      until(`release ${label}`, async () =>
        (await understudy.run("ps")).text.includes(` ${label} `),
      );
    await add(session, "Ada");

    await understudy.upgrade();
    appendFileSync(project.script, "\n// The next version.\n");
    assert.equal((await project.publish("--label", "1.1")).status, 0);
    rmSync(folder, { recursive: true });
    await runs("1.1");
    await add(session, "Grace");
    const isShared = (path) =>
      statSync(join(first, path)).ino === statSync(project.frozen(path)).ino;
    assert.deepEqual([isShared("till.mjs"), isShared(script)], [true, false]);

    assert.match(
      (await understudy.run("rollback", "--channel", channel)).text,
      /rolled back .* 1\.0/,
    );
    await runs("1.0");
    assert.match((await session.call("read_graph"))[0], /Ada[^]*Grace/);
    assert.match(
      (await understudy.run("releases", "--channel", channel)).text,
      /1\.1\n.*current.*1\.0\n/,
    );

    const careless = await open(project.session());
    assert.match((await add(careless, "Lost"))[0], /permission denied.*read-only/);
  },
);

test("a link must stay inside, and the command must name the folder", async () => {
  const project = new Project();
  const bare = await project.understudy.run(
    "publish",
    "--channel",
    project.channel,
    "--",
    "node",
    project.script,
  );
  assert.match(bare.text, /--tree/);
  symlinkSync(temporaryFolder(), join(project.folder, "out"));
  assert.match((await project.publish()).text, /out is a link to/);
  assert.deepEqual(readdirSync(join(dirname(project.channel), "releases")), []);
  rmSync(join(project.folder, "out"));
  symlinkSync(project.script, join(project.folder, "in"));
  assert.equal((await project.publish()).status, 0);
  rmSync(project.script);
  assert.ok(existsSync(project.frozen("in")));
  project.script = inRepository("testdata/servers/till.mjs");
  assert.match((await project.publish()).text, /no word of the command is a path under/);
});

test("a tree that has changed is not run, and data in it stop the next release", async () => {
  const project = new Project();
  await project.publish();
  chmodSync(project.frozen(), 0o700);
  writeFileSync(project.frozen("data.json"), "{}");
  assert.match(
    (await project.understudy.run("check", "--channel", project.channel)).text,
    /data.json changed after/,
  );
  assert.match((await project.publish()).text, /data.json was written into the current release/);
  rmSync(project.frozen("data.json"));
  assert.equal((await project.publish()).status, 0);
});

sessionTest(
  "a publish that is killed half-way leaves the old release, and the next clears up",
  async (open) => {
    const project = new Project();
    await project.publish();
    const [first, releases] = [project.frozen(), join(dirname(project.channel), "releases")];
    mkdirSync(join(project.folder, "many"));
    for (let file = 0; file < 2000; file++)
      writeFileSync(join(project.folder, "many", `${file}`), "x");
    // Should the copy be done before the kill, its trial never is.
    writeFileSync(project.script, "process.stdin.resume();");
    const { command, args, env } = project.understudy.command(...project.words());
    const publisher = spawn(command, args, { env });
    await until("a copy in progress", () =>
      readdirSync(releases).some((name) => existsSync(join(releases, name, "read-only/many"))),
    );
    publisher.kill("SIGKILL");
    await once(publisher, "exit");

    assert.equal(project.frozen(), first);
    assert.deepEqual(await (await open(project.session())).call("who"), ["interop"]);
    cpSync(inRepository("testdata/servers/till.mjs"), project.script);
    assert.equal((await project.publish()).status, 0);
    assert.equal(readdirSync(releases).length, 2);
  },
);

test("what would run the original, or keep data with it, is refused", async () => {
  const project = new Project();
  const { understudy, folder, channel, script } = project;
  const publish = async (...command) =>
    (await understudy.run("publish", "--channel", channel, "--tree", folder, "--", ...command))
      .text;
  writeFileSync(join(folder, "tool"), `#!${folder}/bin/python\n`, { mode: 0o755 });
  assert.match(await publish(join(folder, "tool")), /would run the original/);
  assert.match(await publish("node", script, `${folder}/data.json`), /data.json does not exist/);
  writeFileSync(join(folder, "editable.pth"), folder);
  assert.match(await publish("node", script), /editable.pth would load the original/);
  rmSync(join(folder, "editable.pth"));

  await publish("env", `A=${folder}`, `B=file://${script}`, "node", script);
  const manifest = readFileSync(project.frozen("../manifest.json"), "utf8");
  assert.ok(!manifest.includes(folder), manifest);
  assert.equal(statSync(project.frozen("..")).mode & 0o222, 0);
  chmodSync(project.frozen("tool"), 0o700);
  appendFileSync(project.frozen("tool"), "data");
  assert.match(await publish("node", script), /tool was written into the current release/);
});
