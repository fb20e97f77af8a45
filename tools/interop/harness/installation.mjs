import { execFile } from "node:child_process";
import { appendFileSync, copyFileSync, linkSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { temporaryFolder, understudy } from "./commands.mjs";

/** A copy of understudy that can be replaced while it runs. */
export class Installation {
  #folder = temporaryFolder();
  #builds = [join(this.#folder, "a"), join(this.#folder, "b")];
  #installed = 0;
  path = join(this.#folder, "understudy");
  env = understudy().env;
  folder = process.cwd(); // Where `run` runs.

  constructor() {
    for (const build of this.#builds) copyFileSync(understudy().command, build);
    appendFileSync(this.#builds[1], "other bytes");
    linkSync(this.#builds[0], this.path);
  }

  /** Installs the other of two builds. */
  replace() {
    linkSync(this.#builds[++this.#installed % 2], `${this.path}.new`);
    renameSync(`${this.path}.new`, this.path);
  }

  /** @param {string} script */
  replaceWith(script) {
    writeFileSync(`${this.path}.new`, `#!/bin/sh\n${script}\n`, { mode: 0o755 });
    renameSync(`${this.path}.new`, this.path);
  }

  /**
   * @param {string[]} args
   * @returns {import("./commands.mjs").Command}
   */
  command(...args) {
    return { command: this.path, args, env: this.env };
  }

  /**
   * As an operator would, with a sound understudy.
   * @param {string[]} args
   * @returns {Promise<{status: unknown, text: string}>}
   */
  run(...args) {
    return new Promise((resolve) =>
      execFile(
        this.#builds[0],
        args,
        { cwd: this.folder, env: { PATH: process.env.PATH, ...this.env } },
        (error, output, errors) => resolve({ status: error?.code ?? 0, text: output + errors }),
      ),
    );
  }

  /** Installs another build, and moves every instance to it. */
  async upgrade() {
    this.replace();
    const { status, text } = await this.run("upgrade", "--all");
    if (status !== 0 || !text.includes("upgraded")) throw new Error(text);
    return text;
  }
}
