// A server on the 1.x SDK that declares nothing, and keeps its data as careless real ones do: it
// loads a file as it starts, and rewrites all of it in place.
// Usage: node keeper.mjs FILE on-write|at-exit [MILLISECONDS_THAT_THE_LAST_SAVE_TAKES]
import { appendFileSync, existsSync, readFileSync, writeFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { z } from "zod";

const [file, when, slowness = "0"] = process.argv.slice(2);

/** @type {string[]} */
const items = existsSync(file) ? JSON.parse(readFileSync(file, "utf8") || "[]") : [];
const save = () => writeFileSync(file, JSON.stringify(items));
let database = "default";

if (when === "on-write") save();

async function saveAndExit() {
  if (when === "at-exit") {
    writeFileSync(file, "");
    await sleep(Number(slowness));
    save();
  }
  process.exit(0);
}
process.stdin.on("end", saveAndExit);
for (const signal of ["SIGINT", "SIGTERM"]) {
  process.on(signal, () => {
    appendFileSync(`${file}.signals`, `${signal}\n`);
    saveAndExit();
  });
}

/** @param {string} text */
const say = (text) => ({ content: [{ type: /** @type {const} */ ("text"), text }] });

const server = new McpServer({ name: "keeper", version: "1.0.0" });

server.registerTool("add", { inputSchema: { item: z.string() } }, ({ item }) => {
  items.push(`${database}/${item}`);
  if (when === "on-write") save();
  return say("added");
});
server.registerTool("use_database", { inputSchema: { name: z.string() } }, ({ name }) =>
  say((database = name)),
);

await server.connect(new StdioServerTransport());
