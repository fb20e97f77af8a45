// How each agent host is configured, and run without a person or an account.
import { execFile } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { networkInterfaces } from "node:os";
import { dirname, join } from "node:path";
import { promisify } from "node:util";

import { inRepository, temporaryFolder } from "../interop/harness/commands.mjs";
import { SERVER } from "./wires.mjs";

/**
 * @typedef {import("../interop/harness/commands.mjs").Command} Command
 * @typedef {object} Plan
 * @property {string[]} args
 * @property {Record<string, string>} env
 * @property {Record<string, string | object>} files In the home folder, which is also the project.
 * @typedef {object} Host
 * @property {string} program
 * @property {boolean} listsAgain Whether it uses a list of tools that has changed.
 * @property {(tool: string) => import("./wires.mjs").ToolCall} callOf
 * @property {(server: Command, model: string) => Plan} plan
 */

const KEY = "not-a-key";

/** @type {Host[]} */
export const hosts = [
  {
    program: "claude",
    listsAgain: true,
    callOf: (tool) => ({ name: `mcp__${SERVER}__${tool}` }),
    plan: (server, model) => ({
      args: ["-p", "go", "--allowedTools", `mcp__${SERVER}`],
      env: {
        ANTHROPIC_BASE_URL: model,
        ANTHROPIC_API_KEY: KEY,
        CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
        ENABLE_TOOL_SEARCH: "false",
      },
      files: {
        ".mcp.json": { mcpServers: { [SERVER]: server } },
        ".claude/settings.json": { enableAllProjectMcpServers: true },
      },
    }),
  },
  {
    program: "codex",
    listsAgain: false,
    callOf: (tool) => ({ namespace: `mcp__${SERVER}`, name: tool }),
    plan: ({ command, args, env = {}, cwd }, model) => ({
      args: ["exec", "--skip-git-repo-check", "go"],
      env: { SCRIPTED_KEY: KEY },
      files: {
        ".codex/config.toml": Object.entries({
          model: "scripted",
          model_provider: "scripted",
          check_for_update_on_startup: false,
          "analytics.enabled": false,
          "features.plugins": false,
          "features.apps": false,
          "model_providers.scripted.name": "scripted",
          "model_providers.scripted.base_url": model,
          "model_providers.scripted.wire_api": "responses",
          "model_providers.scripted.env_key": "SCRIPTED_KEY",
          [`mcp_servers.${SERVER}.command`]: command,
          [`mcp_servers.${SERVER}.args`]: args,
          [`mcp_servers.${SERVER}.required`]: true,
          ...(cwd && { [`mcp_servers.${SERVER}.cwd`]: cwd }),
          [`mcp_servers.${SERVER}.default_tools_approval_mode`]: "approve",
          ...Object.fromEntries(
            Object.entries(env).map(([name, value]) => [
              `mcp_servers.${SERVER}.env.${name}`,
              value,
            ]),
          ),
        })
          .map(([key, value]) => `${key} = ${JSON.stringify(value)}\n`)
          .join(""),
      },
    }),
  },
  {
    program: "gemini",
    listsAgain: true,
    callOf: (tool) => ({ name: `mcp_${SERVER}_${tool}` }),
    plan: (server, model) => ({
      args: ["-m", "gemini-2.5-pro", "-p", "go"],
      env: { GOOGLE_GEMINI_BASE_URL: model, GEMINI_API_KEY: KEY },
      files: {
        ".gemini/settings.json": {
          mcpServers: { [SERVER]: { ...server, trust: true } },
          security: { auth: { selectedType: "gemini-api-key" }, folderTrust: { enabled: false } },
          model: { disableLoopDetection: true },
          general: { enableAutoUpdate: false },
          privacy: { usageStatisticsEnabled: false },
        },
      },
    }),
  },
  {
    program: "opencode",
    listsAgain: true,
    callOf: (tool) => ({ name: `${SERVER}_${tool}` }),
    plan: ({ command, args, env }, model) => ({
      args: ["run", "go"],
      env: Object.fromEntries(
        ["AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD"].map((feature) => [
          `OPENCODE_DISABLE_${feature}`,
          "1",
        ]),
      ),
      files: {
        "opencode.json": {
          model: "anthropic/claude-sonnet-4-5",
          provider: { anthropic: { options: { baseURL: `${model}/v1`, apiKey: KEY } } },
          permission: { doom_loop: "allow" },
          mcp: { [SERVER]: { type: "local", command: [command, ...args], environment: env } },
        },
      },
    }),
  },
];

/**
 * Runs one conversation to its end, and resolves with what the host printed, where it ran, and the
 * file that names its server.
 * @param {Host} host
 * @param {Command} server
 * @param {string} model The address of the scripted model.
 * @param {Partial<Plan>} more Other variables and files.
 */
export async function converse(host, server, model, more = {}) {
  if (Object.keys(networkInterfaces()).some((name) => name !== "lo")) {
    throw new Error("A host may run only where there is no network: use tools/test-hosts");
  }
  const home = temporaryFolder();
  const { args, env, files } = host.plan(server, model);
  for (const [name, content] of Object.entries({ ...files, ...more.files })) {
    mkdirSync(dirname(join(home, name)), { recursive: true });
    writeFileSync(
      join(home, name),
      typeof content === "string" ? content : JSON.stringify(content),
    );
  }
  const programs = inRepository(".cache/hosts/node_modules/.bin");
  const surroundings = {
    cwd: home,
    env: {
      ...env,
      ...more.env,
      HOME: home,
      TMPDIR: temporaryFolder(),
      PATH: `${programs}:/usr/bin:/bin`,
    },
    timeout: 120_000,
  };
  const running = promisify(execFile)(join(programs, host.program), args, surroundings);
  running.child.stdin?.end();
  const { stdout, stderr } = await running;
  return { printed: stdout + stderr, surroundings, file: Object.keys(files)[0] };
}
