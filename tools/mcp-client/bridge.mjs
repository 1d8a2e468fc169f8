// Starts the server that the arguments name, and lets a test drive the official client.
// Each line of input is [method, parameters]; each line of output is {result} or {error}.
import { createInterface } from 'node:readline';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';

const [command, ...args] = process.argv.slice(2);
const transport = new StdioClientTransport({ command, args, env: process.env });
const client = new Client({ name: 'rein-tests', version: '1' });
client.onerror = (error) => { // such as a line on the server's stdout that is not the protocol
  console.error(error);
  process.exitCode = 1;
};
await client.connect(transport);

for await (const line of createInterface({ input: process.stdin })) {
  const [method, parameters] = JSON.parse(line);
  client[method](parameters ?? undefined)
    .then((result) => ({ result }), (error) => ({ error: error.message }))
    .then((answer) => console.log(JSON.stringify(answer)));
}
await client.close();
