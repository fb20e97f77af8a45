// oidc-provider, with rotating tokens, and a mock MCP server that takes only its tokens.
import { once } from "node:events";
import { createServer } from "node:http";
// @ts-expect-error It comes without types.
import Provider from "oidc-provider";
import { MockServer } from "./http_servers.mjs";

export class GuardedServer {
  mock = new MockServer();
  signIns = 0;
  renewals = 0;
  /** The scope that the tool `write` needs. */
  scopeToWrite = "read";
  /**
   * Answers in the provider's place, if it returns a truthy value.
   * @type {(request: import("node:http").IncomingMessage, response: import("node:http").ServerResponse) => unknown}
   */
  interpose = () => false;
  /** @type {Map<string, {ends: number, scopes: string[]}>} */
  tokens = new Map();
  /** @type {string[]} */
  secrets = [];

  /** @param {number} seconds How long an access token lasts. */
  async start(seconds) {
    const front = createServer((request, response) => {
      if (this.interpose(request, response)) return;
      request.url?.startsWith("/interaction/")
        ? consent(request, response)
        : handle(request, response);
    }).unref();
    await once(front.listen(0, "127.0.0.1"), "listening");
    await this.mock.start();
    const issuer = `http://127.0.0.1:${/** @type {import("node:net").AddressInfo} */ (front.address()).port}`;
    const resource = this.mock.url;
    const provider = new Provider(issuer, {
      features: {
        registration: { enabled: true },
        revocation: { enabled: true },
        devInteractions: { enabled: false },
        resourceIndicators: {
          getResourceServerInfo: () => ({ scope: "read write", accessTokenTTL: seconds }),
        },
      },
      rotateRefreshToken: true,
      cookies: { keys: ["for a test"] },
    });
    const handle = provider.callback();
    const consent = async (/** @type {any} */ request, /** @type {any} */ response) => {
      const { params } = await provider.interactionDetails(request, response);
      const grant = new provider.Grant({ accountId: "ada", clientId: params.client_id });
      grant.addOIDCScope("offline_access");
      grant.addResourceScope(resource, params.scope);
      const result = { login: { accountId: "ada" }, consent: { grantId: await grant.save() } };
      await provider.interactionFinished(request, response, result);
    };
    provider.on("grant.success", (/** @type {any} */ { body, oidc }) => {
      oidc.params.grant_type === "refresh_token" ? this.renewals++ : this.signIns++;
      this.tokens.set(body.access_token, {
        ends: Date.now() + 1000 * seconds,
        scopes: body.scope.split(" "),
      });
      this.secrets.push(body.access_token, body.refresh_token);
    });

    this.mock.script = ({ path, headers, message }, response) => {
      if (path.startsWith("/.well-known/oauth-protected-resource"))
        return response.end(
          JSON.stringify({ resource, authorization_servers: [issuer], scopes_supported: ["read"] }),
        );
      const token = this.tokens.get(headers.authorization?.slice("Bearer ".length) ?? "");
      const refuse = (/** @type {number} */ status, /** @type {string} */ words) =>
        response
          .writeHead(status, { "WWW-Authenticate": `Bearer ${words}` })
          .end(headers.authorization);
      if (!token || token.ends < Date.now())
        return refuse(
          401,
          `resource_metadata="${new URL("/.well-known/oauth-protected-resource", resource)}"`,
        );
      const lacksScope =
        message.params?.name === "write" && !token.scopes.includes(this.scopeToWrite);
      return lacksScope && refuse(403, `error="insufficient_scope", scope="${this.scopeToWrite}"`);
    };
    return this;
  }
}
