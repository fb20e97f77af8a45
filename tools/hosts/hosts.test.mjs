// What a model is told by real hosts, when its server crashes or its code is broken.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import {
  inRepository,
  node,
  supervised,
  temporaryFolder,
  understudy,
} from "../interop/harness/commands.mjs";
import { EditableServer } from "../interop/harness/editable_server.mjs";
import { Installation } from "../interop/harness/installation.mjs";
import { converse, hosts } from "./hosts.mjs";
import { ScriptedModel } from "./model.mjs";

const BREAK = ["await server", "await await) server"];
const MEND = [...BREAK].reverse();

const conversations = {
  "a crash": {
    *script({ call }) {
      assert.match((yield call("forecast")).result, /sunny/);
      const crash = (yield call("crash")).result;
      assert.match(crash, /may or may not have run/);
      assert.match(crash, /the sky has fallen/);
      assert.match((yield call("forecast")).result, /sunny.*was restarted/);
      assert.doesNotMatch((yield call("forecast")).result, /\[understudy\]/);
    },
  },

  "three writes in one turn, after a crash": {
    *script({ call }) {
      const deletions = [1, 2, 3].map((station) => call("delete_station", { station }));
      assert.match((yield call("enter_region", { region: "north" })).result, /entered/);
      yield call("crash");
      for (const result of (yield deletions).results.slice(-3))
        assert.match(result, /enter_region.*north.*did not run/);
      assert.match((yield call("enter_region", { region: "north" })).result, /entered/);
      for (const result of (yield deletions).results.slice(-3))
        assert.match(result, /deleted in north/);
    },
  },

  "a broken save": {
    *script({ call, server }) {
      assert.match((yield call("forecast")).result, /sunny/);
      server.save(["sunny", "stormy"], BREAK);
      assert.match((yield call("forecast")).result, /sunny.*older code.*SyntaxError/);
      server.save(MEND);
      const mended = (yield call("forecast")).result;
      assert.match(mended, /stormy/);
      assert.doesNotMatch(mended, /older code/);
    },
  },

  "a server that is broken at first, and then mended": {
    prepare: (server) => server.save(BREAK),
    *script({ call, server, host, first }) {
      // Claude Code does not wait for its servers, so its first turn may lack their tools.
      const turn = first.offer.includes("understudy_status")
        ? first
        : yield* awaitOffer(call, "understudy_status");
      assert.match(turn.offer, /could not start.*SyntaxError/);
      server.save(MEND);
      assert.match((yield call("understudy_reload")).result, /activated.*forecast/);
      assert.match((yield call("understudy_call", { name: "forecast" })).result, /sunny/);
      if (!host.listsAgain) return;
      yield* awaitOffer(call, "Tells the weather");
      assert.match((yield call("forecast")).result, /sunny/);
    },
  },
};

function* awaitOffer(call, text) {
  for (let tries = 0; tries < 100; tries++) {
    const turn = yield call("understudy_status");
    if (turn.offer.includes(text)) return turn;
  }
  assert.fail(`The model was never offered: ${text}`);
}

const chosen = process.env.HOSTS?.split(" ").filter(Boolean) ?? [];
for (const name of chosen)
  assert.ok(
    hosts.some(({ program }) => program === name),
    `No host is called ${name}`,
  );

for (const host of hosts.filter(({ program }) => chosen.length === 0 || chosen.includes(program))) {
  for (const [name, { prepare, script }] of Object.entries(conversations)) {
    test(`${host.program}: ${name}`, async (context) => {
      const server = new EditableServer("forecaster.mjs");
      prepare?.(server);
      const call = (tool, args) => ({ ...host.callOf(tool), arguments: args });
      const model = new ScriptedModel((first) => script({ call, server, host, first }));
      context.after(() => model.close());
      const { printed } = await converse(host, server.watched(), await model.listen());
      if (model.failure) throw model.failure;
      assert.ok(model.finished, `The host stopped early:\n${printed}`);
    });
  }

  test(`${host.program}: an upgrade of understudy`, async (context) => {
    const installed = new Installation();
    const { command, args } = node(inRepository("testdata/servers/forecaster.mjs"));
    const call = (tool, given) => ({ ...host.callOf(tool), arguments: given });
    const model = new ScriptedModel(function* () {
      yield call("enter_region", { region: "north" });
      installed.replace();
      assert.match(
        `${execFileSync(installed.path, ["upgrade"], { env: installed.env })}`,
        /upgraded/,
      );
      const { result } = yield call("delete_station", { station: 1 });
      assert.match(result, /deleted in north/);
      assert.doesNotMatch(result, /\[understudy\]/);
    });
    context.after(() => model.close());
    const { printed } = await converse(
      host,
      installed.command("--", command, ...args),
      await model.listen(),
    );
    if (model.failure) throw model.failure;
    assert.ok(model.finished, `The host stopped early:\n${printed}`);
  });

  test(`${host.program}: check starts an entry as it does`, async (context) => {
    const [report, envFile] = ["report", "variables"].map((name) => join(temporaryFolder(), name));
    const { command, args } = node(inRepository("testdata/servers/forecaster.mjs"));
    const inherited = Object.fromEntries(
      ["PLAIN", "SHOP_TOKEN", "DATABASE_URL", "NODE_PATH", "no_proxy", "LANG", "TZ"].map((name) => [
        name,
        "C",
      ]),
    );
    for (const name of [
      "SSL_CERT_FILE",
      "NODE_EXTRA_CA_CERTS",
      "REQUESTS_CA_BUNDLE",
      "CURL_CA_BUNDLE",
    ])
      inherited[name] = "/etc/ssl/certs/ca-certificates.crt";
    inherited.SSL_CERT_DIR = "/etc/ssl/certs";
    const env = {
      OWN: "own",
      QUOTED: "${SHOP_TOKEN}",
      PYTHONPATH: "lib",
      NODE_OPTIONS: "--no-warnings",
    };
    writeFileSync(envFile, "FROM_ENTRY=1\n");
    const watched = ["PWD", "FROM_ENTRY", "FROM_HOME", ...Object.keys({ ...inherited, ...env })];
    // A confined copy cannot write the report, and check then starts a free one.
    const script = `env >>${report} && exec ${command} ${args}`;
    const server = { command: "/bin/sh", args: ["-c", script], env, envFile, cwd: "/usr" };
    const takeReport = () => {
      const lines = readFileSync(report, "utf8").split("\n");
      rmSync(report);
      return [...new Set(lines)].filter((line) => watched.includes(line.split("=")[0])).sort();
    };

    const model = new ScriptedModel(function* () {
      yield { ...host.callOf("forecast"), arguments: {} };
    });
    context.after(() => model.close());
    const { surroundings, file } = await converse(host, server, await model.listen(), {
      env: inherited,
      files: { ".gemini/.env": "FROM_HOME=1\n" },
    });
    const fromHost = takeReport();
    execFileSync(understudy().command, ["check", file], surroundings);
    assert.deepEqual(takeReport(), fromHost);
  });
}

test("two hosts share one server", { skip: chosen.length > 0 }, async (context) => {
  const file = join(temporaryFolder(), "store");
  const shared = supervised(
    node(inRepository("testdata/servers/keeper.mjs"), file, "on-write"),
    "--share",
  );
  // Each host gives its servers another environment, and here runs in another folder.
  const variables = Object.entries(shared.env).map((pair) => pair.join("="));
  const server = {
    command: "/usr/bin/env",
    args: ["-i", "-C", "/", ...variables, shared.command, ...shared.args],
    env: {},
  };
  const stored = () => JSON.parse(readFileSync(file, "utf8"));
  let confirmed = 0;
  const running = hosts.slice(1, 3).map(async (host, at, both) => {
    const model = new ScriptedModel(function* () {
      const hasSeen = (other) => stored().slice(-4).includes(`default/${other.program}`);
      do {
        assert.match(
          (yield { ...host.callOf("add"), arguments: { item: host.program } }).result,
          /added/,
        );
        confirmed++;
      } while (!hasSeen(both[1 - at]));
    });
    context.after(() => model.close());
    await converse(host, server, await model.listen());
    if (model.failure) throw model.failure;
  });
  await Promise.all(running);
  assert.equal(stored().length, confirmed);
});
