import { once } from 'node:events';
import { createServer, request as forward, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';

/** Stands between a window and a server, and breaks the event stream on request. */
export async function startRelay(target: () => string) {
  const streams = new Map<ServerResponse, IncomingMessage>();
  /** Every call that came through, as `METHOD /path?query`. */
  const calls: string[] = [];
  let refusing = false;

  const server = createServer((request, response) => {
    if (refusing) return void response.destroy();
    calls.push(`${request.method} ${request.url}`);
    const { method, headers } = request;
    const upstream = forward(`${target()}${request.url}`, { method, headers, agent: false }, (answer) => {
      response.writeHead(answer.statusCode ?? 502, answer.headers);
      answer.on('error', () => response.destroy()).pipe(response);
      if (answer.headers['content-type']?.startsWith('text/event-stream')) streams.set(response, answer);
    });
    request.pipe(upstream).on('error', () => response.destroy());
    response.on('close', () => {
      streams.delete(response);
      upstream.destroy();
    });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');

  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    calls,
    cut() {
      for (const response of streams.keys()) response.destroy();
    },
    /** Holds back the open streams without closing them. The result lets them flow again. */
    stall() {
      const stalled = [...streams];
      for (const [response, answer] of stalled) answer.unpipe(response);
      return () => {
        for (const [response, answer] of stalled) answer.pipe(response);
      };
    },
    /** Drops every connection, and every new one until the result is called. */
    refuse() {
      refusing = true;
      server.closeAllConnections();
      return () => {
        refusing = false;
      };
    },
    stop: () => void server.close().closeAllConnections(),
  };
}
