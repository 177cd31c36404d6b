// Lists and calls with a TypeScript client, and prints what it saw. Arguments: URL KEY sdk|legacy|auto.
const [url, key, mode] = process.argv.slice(2);
const { Client, StreamableHTTPClientTransport } =
  mode === "sdk"
    ? {
        ...(await import("@modelcontextprotocol/sdk/client/index.js")),
        ...(await import("@modelcontextprotocol/sdk/client/streamableHttp.js")),
      }
    : await import("@modelcontextprotocol/client");

const client = new Client({ name: "interop", version: "1" }, mode === "auto" ? { versionNegotiation: { mode } } : {});
const requestInit = { headers: { Authorization: `Bearer ${key}` } };
const transport = new StreamableHTTPClientTransport(new URL(url), { requestInit });
await client.connect(transport);

const results = {};
const progress = [];
const options = { onprogress: (report) => progress.push(report.progress) };
for (const { name } of (await client.listTools()).tools) {
  results[name] = await client.callTool({ name }, ...(mode === "sdk" ? [undefined, options] : [options]));
}
console.log(JSON.stringify({ revision: transport.protocolVersion, results, progress }));
await client.close();
