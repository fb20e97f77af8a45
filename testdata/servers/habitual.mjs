// A server that declares nothing, and keeps numbers in its working folder by any mix of the habits
// of real ones. It uses no SDK, so that it starts quickly.
import { spawn } from "node:child_process";
import * as fs from "node:fs";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";

/**
 * @typedef {object} Habits
 * @property {"now" | "late" | "at exit" | "by appending" | "through a child"} saves
 * @property {number} delayMs Of a late save.
 * @property {number} slownessMs How long a save takes, during which the file is torn.
 * @property {boolean} migrates Each version stores its numbers in a unit of its own.
 * @property {boolean} compacts It replaces its file as it starts.
 * @property {boolean} locks
 * @property {boolean} ignoresEndOfInput
 */

/** @param {string} file */
const numbersIn = (file) =>
  fs.existsSync(file) ? fs.readFileSync(file, "utf8").split("\n").filter(Boolean).map(Number) : [];

/** @param {number[]} numbers */
const lines = (numbers) => numbers.map((number) => `${number}\n`).join("");

/** @param {number[]} numbers */
function replaceData(numbers) {
  fs.writeFileSync("data.new", lines(numbers));
  fs.renameSync("data.new", "data");
}

/**
 * Does what it does as it starts, and returns its unit.
 * @param {Habits} habits
 * @param {number} version
 */
function prepare({ locks, migrates, compacts }, version) {
  if (locks) {
    fs.writeFileSync("data.lock", "", { flag: "wx" });
    process.on("exit", () => fs.rmSync("data.lock"));
  }
  const [unit = 1] = numbersIn("unit");
  if (migrates && unit !== version) {
    replaceData(numbersIn("data").map((number) => (number / unit) * version));
    fs.writeFileSync("unit", `${version}`);
  }
  if (compacts) replaceData(numbersIn("data"));
  return migrates ? version : 1;
}

/**
 * @param {Habits} habits
 * @returns {{add(number: number): unknown, close(): unknown}}
 */
function openStore({ saves, delayMs, slownessMs }) {
  const numbers = numbersIn("data");
  if (saves === "by appending") {
    const file = fs.openSync("data", "a");
    return { add: (number) => fs.writeSync(file, lines([number])), close() {} };
  }
  if (saves === "through a child") {
    const script = 'rows=$(cat); sleep "$0"; [ -z "$rows" ] || echo "$rows" >>data';
    const child = spawn("sh", ["-c", script, `${slownessMs / 1000}`], {
      stdio: ["pipe", "ignore", "ignore"],
    });
    return { add: (number) => child.stdin.write(lines([number])), close() {} };
  }
  let saved = Promise.resolve();
  const save = () =>
    (saved = saved.then(async () => {
      fs.writeFileSync("data", "");
      for (const number of [...numbers]) {
        await sleep(slownessMs / numbers.length);
        fs.appendFileSync("data", lines([number]));
      }
    }));
  /** @type {Promise<void> | undefined} */
  let timer;
  return {
    add(number) {
      numbers.push(number);
      if (saves === "now") return save();
      if (saves !== "late") return;
      timer ??= sleep(delayMs).then(() => {
        timer = undefined;
        return save();
      });
    },
    close: () => (saves === "at exit" ? save() : (timer ?? saved)),
  };
}

/**
 * @param {Habits} habits
 * @param {number} version From 1.
 * @param {boolean} [broken] It fails, but only after all that it does as it starts.
 */
export function serve(habits, version, broken) {
  const unit = prepare(habits, version);
  if (broken) throw new TypeError("serve is not a function");
  const store = openStore(habits);

  let ending = false;
  async function end() {
    if (ending) return;
    ending = true;
    await store.close();
    process.exit(0);
  }
  process.on("SIGTERM", end);
  process.stdout.on("error", () => {});
  setInterval(() => {}, 1000);

  const inputSchema = { type: "object" };
  /** @type {Record<string, (params: any) => unknown>} */
  const methods = {
    initialize: ({ protocolVersion }) => ({
      protocolVersion,
      capabilities: { tools: {} },
      serverInfo: { name: "habitual", version: `${version}` },
    }),
    "tools/list": () => ({ tools: [{ name: "add", inputSchema }] }),
    async "tools/call"({ arguments: { number } }) {
      await store.add(number * unit);
      return { content: [] };
    },
  };
  createInterface(process.stdin)
    .on("line", async (line) => {
      const { id, method, params } = JSON.parse(line);
      if (id === undefined) return;
      const outcome = methods[method]
        ? { result: await methods[method](params) }
        : { error: { code: -32601, message: "Method not found" } };
      console.log(JSON.stringify({ jsonrpc: "2.0", id, ...outcome }));
    })
    .on("close", () => habits.ignoresEndOfInput || end());
}

/**
 * The numbers that a server would find in `folder`.
 * @param {string} folder
 */
export function storedIn(folder) {
  const [unit = 1] = numbersIn(`${folder}/unit`);
  return numbersIn(`${folder}/data`).map((number) => number / unit);
}
