// The 2.x SDK's client, which can speak revision 2026-07-28.
import { Session } from "./session.mjs";

/** Test options for whatever loads the 2.x SDK. */
export const needsSdk2 = {
  skip:
    parseInt(process.versions.node) < 20 &&
    `the 2.x SDK needs Node 20, and this is ${process.version}`,
};

/**
 * @param {import("./commands.mjs").Command} command
 * @param {"auto" | "legacy" | {pin: string}} mode How the client chooses a revision.
 * @param {() => Promise<unknown>} [beforeAnswer] Runs before each answer to an elicitation.
 */
export async function sdk2Session(command, mode, beforeAnswer) {
  // Loaded late, so that an older Node gets as far as skipping the tests.
  const { Client } = await import("@modelcontextprotocol/client");
  const { StdioClientTransport } = await import("@modelcontextprotocol/client/stdio");

  const client = new Client(
    { name: "interop", version: "1.0.0" },
    { capabilities: { elicitation: { form: {} } }, versionNegotiation: { mode } },
  );
  const session = new Session(client, new StdioClientTransport({ ...command, stderr: "pipe" }));

  client.setRequestHandler("elicitation/create", async () => {
    await beforeAnswer?.();
    return { action: "accept", content: { name: "Ada" } };
  });
  client.setNotificationHandler("notifications/tools/list_changed", () => {
    session.toolAnnouncements++;
  });
  return session;
}
