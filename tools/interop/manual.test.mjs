// The manual agrees with the program: its links lead somewhere, it names no command or option that
// does not exist, and the commands of its guides work as they are written.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { test } from "node:test";
import { inRepository, temporaryFolder, understudy } from "./harness/commands.mjs";
import { sessionTest } from "./harness/declare.mjs";
import { Installation } from "./harness/installation.mjs";
import { sdk1Session } from "./harness/sdk1.mjs";
import { until } from "./harness/waiting.mjs";

const read = (page) => readFileSync(inRepository(page), "utf8");
const pages = [
  "README.md",
  "CHANGELOG.md",
  "CONTRIBUTING.md",
  ...readdirSync(inRepository("docs"))
    .filter((name) => name.endsWith(".md"))
    .map((name) => `docs/${name}`),
];
const withoutCode = (page) => read(page).replace(/```[^]*?```/g, "");

/** Those in blocks and in running text, in the order of the page. */
const commandsOf = (page) =>
  [...read(page).matchAll(/^(?:\$ )?(understudy .*)|`(understudy [^`\n]*)`/gm)]
    .filter(
      ({ 1: line, index }) => !line || read(page).slice(0, index).split("```").length % 2 === 0,
    )
    .map(([, line, quoted]) => (line ?? quoted).replace(/ +#.*/, ""));

test("every link leads somewhere", () => {
  const anchorsOf = (page) =>
    [...withoutCode(page).matchAll(/^#+ (.*)/gm)].map(([, title]) =>
      title
        .toLowerCase()
        .replace(/[^\w -]/g, "")
        .replaceAll(" ", "-"),
    );
  const broken = pages.flatMap((page) =>
    [...withoutCode(page).matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)/g)]
      .filter(([, path, anchor]) => {
        const target = path ? join(dirname(page), path) : page;
        return !existsSync(inRepository(target)) || (anchor && !anchorsOf(target).includes(anchor));
      })
      .map(([link]) => `${page}: ${link}`),
  );
  assert.deepEqual(broken, []);
});

test("every command and option in an example exists", () => {
  const run = (...args) => spawnSync(understudy().command, args, { encoding: "utf8" });
  const sections = run("manual")
    .stdout.replaceAll("\\-", "-")
    .split(/^\.S[HS] (?:\\&)?/m);
  const wrong = pages.flatMap((page) =>
    commandsOf(page).filter((line) => {
      const [ours] = line.split(/ -- | [|>] /);
      const name = ours.match(/^understudy ((?:trace [a-z]+)|[a-z]*)/)[1];
      if (name && run("help", ...name.split(" ")).status !== 0) return true;
      const takesServerOptions = ["", "serve", "check", "config"].includes(name);
      const known = sections
        .filter((text) => text.startsWith(takesServerOptions ? "" : `${name}\n`))
        .join();
      return (ours.match(/(?<= )--?[a-z][a-z-]*/g) ?? []).some(
        (option) => !new RegExp(`${option}(?![a-z-])`).test(known),
      );
    }),
  );
  assert.deepEqual(wrong, []);
});

/** Somebody who types what a guide says, in a home of their own. */
class Reader {
  home = temporaryFolder();
  #installed = new Installation();
  #env = {
    ...this.#installed.env,
    HOME: this.home,
    PATH: `${dirname(this.#installed.path)}:${process.env.PATH}`,
  };
  #untried;

  constructor(guide) {
    this.#untried = new Set(commandsOf(guide));
  }

  save(path, text) {
    mkdirSync(dirname(join(this.home, path)), { recursive: true });
    writeFileSync(join(this.home, path), text);
  }

  /** Any command line, as a client would start it. */
  start(line) {
    return { command: "sh", args: ["-c", `exec ${line}`], env: this.#env, cwd: this.home };
  }

  /** The guide's next command that contains these words. */
  find(words) {
    const line = [...this.#untried].find((each) => each.includes(words));
    assert.ok(line, `the guide has no ${words}`);
    this.#untried.delete(line);
    return line;
  }

  type(words, line = this.find(words)) {
    const { command, args, ...options } = this.start(line);
    const { status, stdout, stderr } = spawnSync(command, args, { ...options, encoding: "utf8" });
    assert.equal(status, 0, `${line}\n${stdout}${stderr}`);
    return stdout + stderr;
  }

  hasTriedAllBut(reasons) {
    assert.deepEqual(
      [...this.#untried].filter((line) => !reasons.test(line)),
      [],
    );
  }
}

/** A server whose tool `who` answers with `word`. */
const serverSaying = (word) =>
  read("testdata/servers/till.mjs").replace("say(id, client)", `say(id, "${word}")`);

sessionTest("the guide to using servers", async (open) => {
  const reader = new Reader("docs/using.md");
  const original = JSON.stringify({ mcpServers: { memory: { command: "node", args: ["m.mjs"] } } });
  reader.save("m.mjs", serverSaying("one"));
  reader.save(".cursor/mcp.json", original);
  assert.match(reader.type("wrap"), /Cursor .* memory/);
  reader.type("wrap --all");
  const wrapped = () => readFileSync(join(reader.home, ".cursor/mcp.json"), "utf8");
  const { command, args } = JSON.parse(wrapped()).mcpServers.memory;
  const session = await open(sdk1Session(reader.start([command, ...args].join(" "))));
  assert.match(reader.type("ps"), /^memory .* serving/m);
  const [, worker] = reader.type("status").match(/active +- +(\d+)/) ?? [];
  assert.ok(worker);
  process.kill(Number(worker), "SIGKILL");
  assert.match(String(await session.call("who")), /one/);
  assert.match(reader.type("logs"), /SIGKILL/);
  assert.match(reader.type("check --all"), /memory +usable/);
  reader.type("--lazy");
  assert.match(wrapped(), /--share.*--lazy/);
  reader.type("upgrade");
  reader.type("--remote");
  reader.type("unwrap");
  assert.equal(wrapped(), original);
  reader.save(".mcp.json", original);
  reader.type("wrap .mcp.json");
  reader.hasTriedAllBut(/NAME|example\.com/);
});

sessionTest("the guide to developing a server", async (open) => {
  const reader = new Reader("docs/developing.md");
  const scripts = { build: "mkdir -p dist && cp src/index.js dist" };
  reader.save("package.json", JSON.stringify({ type: "module", scripts }));
  reader.save("src/index.js", serverSaying("one"));
  const session = await open(sdk1Session(reader.start(reader.find("--build"))));
  assert.match(String(await session.call("who")), /one/);
  reader.save("src/index.js", serverSaying("two"));
  await until("the rollover", () => session.log.includes("rolled over"));
  assert.match(String(await session.call("who")), /two/);
  assert.match(reader.type("check"), /who +replayed +readOnlyHint/);
  reader.type("rollover --force");
  reader.save("src/index.js", "}");
  await until("the rejection", () => session.log.includes("rejected"));
  assert.match(String(await session.call("who")), /two[^]*older code than is saved[^]*SyntaxError/);
  reader.hasTriedAllBut(/python3|logs -f/);
});

sessionTest("the guide to operating", async (open) => {
  const reader = new Reader("docs/operating.md");
  const publish = reader.find("publish");
  reader.save("src/notes/package.json", '{"type": "module"}');
  reader.save("src/notes/dist/index.js", serverSaying("one"));
  reader.type("", publish);
  const session = await open(sdk1Session(reader.start(reader.find("understudy --channel"))));
  const comesToSay = (word) => until(word, async () => (await session.call("who"))[0] === word);
  await comesToSay("one");
  reader.save("src/notes/dist/index.js", serverSaying("two"));
  reader.type("", publish.replace("1.0", "1.1"));
  await comesToSay("two");
  assert.match(reader.type("releases"), /1\.1[^]*1\.0|1\.0[^]*1\.1/);
  reader.type("rollback");
  await comesToSay("one");
  assert.match(reader.type("events"), /rollover_activated/);
  for (const words of ["ps", "status", "ps -a", "metrics", "rollover", "upgrade"])
    assert.match(reader.type(words), /notes/);
  assert.match(reader.type("logs"), /rolled over/);
  reader.hasTriedAllBut(/npx/);
});
