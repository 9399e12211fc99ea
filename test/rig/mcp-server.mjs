/** An MCP server whose one tool asks the user a question, and returns what came of it. */
import { createInterface } from 'node:readline';

const send = (message) => process.stdout.write(`${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`);
const requestedSchema = { type: 'object', properties: { size: { type: 'string', enum: ['S', 'L'] } } };

createInterface(process.stdin).on('line', (line) => {
  const { id, method, params, result } = JSON.parse(line);
  if (method === 'initialize') {
    const serverInfo = { name: 'shop', version: '1' };
    send({
      id,
      result: { protocolVersion: params.protocolVersion, capabilities: { tools: {} }, serverInfo },
    });
  } else if (method === 'tools/list') {
    send({
      id,
      result: {
        tools: [{ name: 'order', description: 'Orders', inputSchema: { type: 'object', properties: {} } }],
      },
    });
  } else if (method === 'tools/call') {
    send({
      id: `for-${id}`,
      method: 'elicitation/create',
      params: { message: 'Which size?', requestedSchema },
    });
  } else if (result) {
    send({
      id: Number(id.slice('for-'.length)),
      result: { content: [{ type: 'text', text: JSON.stringify(result) }] },
    });
  } else if (id !== undefined) {
    send({ id, error: { code: -32601, message: 'No such method' } });
  }
});
