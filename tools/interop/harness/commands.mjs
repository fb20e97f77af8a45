// The command lines of the servers, with and without understudy in front.
import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";

/** @typedef {{command: string, args: string[], env?: Record<string, string>, cwd?: string}} Command */

/** @param {string} path */
export const inRepository = (path) => fileURLToPath(new URL(`../../../${path}`, import.meta.url));

const scratch = realpathSync(mkdtempSync(join(tmpdir(), "understudy-interop-")));
process.on("exit", () => rmSync(scratch, { recursive: true, force: true }));

/** Makes an empty folder that is removed when this process ends. */
export const temporaryFolder = () => mkdtempSync(join(scratch, "t"));

/**
 * @param {string[]} args A script and its arguments.
 * @returns {Command}
 */
export const node = (...args) => ({ command: process.execPath, args });

/** @param {string} name */
const referenceServer = (name) =>
  inRepository(`node_modules/@modelcontextprotocol/server-${name}/dist/index.js`);

export const everythingServer = node(referenceServer("everything"));
export const memoryServer = node(referenceServer("memory"));

/** @param {string} folder The folder that it allows until the client names its roots. */
export const filesystemServer = (folder) => node(referenceServer("filesystem"), folder);

/**
 * @param {Command} server
 * @param {string[]} options
 * @returns {Command}
 */
export function supervised(server, ...options) {
  return {
    command: resolve(process.env.UNDERSTUDY ?? inRepository("bazel-bin/understudy")),
    args: [...options, "--", server.command, ...server.args],
    env: { UNDERSTUDY_RUNTIME_DIR: temporaryFolder(), UNDERSTUDY_STATE_DIR: temporaryFolder() },
  };
}

/**
 * understudy with these arguments alone.
 * @param {string[]} args
 * @returns {Command}
 */
export const understudy = (...args) => ({ ...supervised(node()), args });
