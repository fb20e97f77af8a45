// Run by tools/conformance. Usage: node conformance.mjs SUITE [client | server]
import { spawn } from "node:child_process";
import { once } from "node:events";
import { inRepository, node, temporaryFolder } from "./harness/commands.mjs";
import { Served } from "./harness/served.mjs";

const [suite, only] = process.argv.slice(2);

/** @param {string} names */
const auth = (names) => names.split(/\s+/).map((name) => `auth/${name}`);
const sinceNovember = auth(`metadata-default metadata-var1 metadata-var2 metadata-var3 basic-cimd
  scope-from-www-authenticate scope-from-scopes-supported scope-omitted-when-undefined scope-step-up
  scope-retry-limit token-endpoint-auth-basic token-endpoint-auth-post token-endpoint-auth-none
  pre-registration`);

// All but the extensions, of which understudy has only client credentials with a secret.
const clientScenarios = {
  "2025-03-26": auth("2025-03-26-oauth-metadata-backcompat 2025-03-26-oauth-endpoint-fallback"),
  "2025-11-25": [
    ...sinceNovember,
    "initialize",
    "tools_call",
    "elicitation-sep1034-client-defaults",
    "sse-retry",
    "json-schema-2020-12-preservation",
  ],
  "2026-07-28": [
    ...sinceNovember,
    ...auth(`resource-mismatch offline-access-scope offline-access-not-supported
      authorization-server-migration iss-supported iss-not-advertised iss-supported-missing
      iss-wrong-issuer iss-unexpected iss-normalized metadata-issuer-mismatch`),
    "tools_call",
    "request-metadata",
    "sep-2322-client-request-state",
    "http-standard-headers",
    "http-custom-headers",
    "http-invalid-tool-headers",
    "json-schema-ref-no-deref",
    "json-schema-2020-12-preservation",
  ],
};

/** @type {string[]} */
const failed = [];
/** @param {string[]} args */
async function run(...args) {
  const child = spawn(suite, args, { stdio: "inherit", cwd: temporaryFolder() });
  if ((await once(child, "exit"))[0] !== 0) failed.push(args.join(" "));
}

const client = `node ${inRepository("tools/interop/conformance_client.mjs")}`;
if (only !== "server")
  await run("client", "--command", client, "--scenario", "auth/client-credentials-basic");
for (const [revision, scenarios] of Object.entries(clientScenarios)) {
  for (const scenario of only === "server" ? [] : scenarios)
    await run("client", "--command", client, "--scenario", scenario, "--spec-version", revision);
  if (only === "client" || revision === "2025-03-26") continue;
  // The suite has no way to send a token.
  const served = await new Served(
    node(inRepository("testdata/servers/conformant.mjs")),
    "--no-auth",
    // Its tools' names do not excuse them, and the suite cannot fall back to a handshake.
    ...(revision === "2026-07-28" ? ["--share"] : []),
  ).ready();
  await run("server", "--url", served.url, "--requirements", revision);
  await served.stop();
}
console.log(failed.length > 0 ? `Failed:\n${failed.join("\n")}` : "All passed.");
process.exitCode = failed.length > 0 ? 1 : 0;
