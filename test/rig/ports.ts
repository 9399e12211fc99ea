import { once } from 'node:events';
import { type AddressInfo, createServer } from 'node:net';

export async function freePort(): Promise<number> {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address() as AddressInfo;
  await once(server.close(), 'close');
  return port;
}

/** Keeps a port taken until the returned function is called. If another program has it, this is next in line. */
export function occupy(port: number): () => void {
  const squatter = createServer().on('error', () => {});
  const claim = () => squatter.listening || squatter.listen(port, '127.0.0.1');
  const claiming = setInterval(claim, 10);
  return () => {
    clearInterval(claiming);
    squatter.close();
  };
}
