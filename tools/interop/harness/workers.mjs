// Finds and kills the workers of an understudy that this process started.
import { readFileSync, readdirSync } from "node:fs";
import { until } from "./waiting.mjs";

/**
 * @param {number} pid
 * @param {string} file
 */
export function readProcessFile(pid, file) {
  try {
    return readFileSync(`/proc/${pid}/${file}`, "utf8");
  } catch {
    return ""; // The process has just ended.
  }
}

/**
 * The Node processes that descend from `supervisor`. That leaves out its reaper, and zombies.
 * @param {number} supervisor
 */
export const workersOf = (supervisor) => familyOf(supervisor).slice(1).filter(isRunningNode);

/**
 * A process, and then its descendants.
 * @param {number} root
 */
export function familyOf(root) {
  const processes = readdirSync("/proc")
    .map(Number)
    .filter(Number.isInteger)
    .map((pid) => ({
      pid,
      parent: Number(/^PPid:\s*(\d+)/m.exec(readProcessFile(pid, "status"))?.[1]),
    }));
  const family = [root];
  for (const member of family) {
    family.push(...processes.filter(({ parent }) => parent === member).map(({ pid }) => pid));
  }
  return family;
}

/** @param {number} pid */
export const isRunningNode = (pid) =>
  readProcessFile(pid, "cmdline").startsWith(`${process.execPath}\0`);

/**
 * Sends SIGKILL to the only worker, and resolves once it can read no more.
 * @param {number} supervisor
 */
export async function killWorker(supervisor) {
  const pid = await until("exactly one worker", () => {
    const workers = workersOf(supervisor);
    return workers.length === 1 ? workers[0] : 0;
  });
  process.kill(pid, "SIGKILL");
  await until("the worker's end", () => !isRunningNode(pid));
}
