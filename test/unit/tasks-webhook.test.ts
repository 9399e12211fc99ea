import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { expect, it, onTestFinished } from 'vitest';
import { faultOfUrl } from '../../src/model/webhook.ts';
import { Webhook } from '../../src/tasks/webhook.ts';

/** A service that gives these replies in turn, then 204. */
async function service(format, ...replies) {
  const [posts, logged] = [[], []];
  const server = createServer(async (request, response) => {
    posts.push({ at: Date.now(), url: request.url, body: await json(request) });
    const [status, headers, body] = replies.shift() ?? [204];
    response.writeHead(status, headers).end(body);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const stop = () => server.close().closeAllConnections();
  onTestFinished(stop);
  const url = `http://127.0.0.1:${server.address().port}/secret-token`;
  const target = () => ({ version: 1, format, url });
  const gaps = () => posts.slice(1).map(({ at }, index) => at - posts[index].at);
  return { posts, logged, stop, gaps, webhook: new Webhook(target, { warn: (line) => logged.push(line) }) };
}

it('pings nobody on Discord, stays within its limit, and waits as long as it asks', async () => {
  const spent = { 'x-ratelimit-remaining': '0', 'x-ratelimit-reset-after': '0.2' };
  // An unversioned URL gives the wait in its body in milliseconds.
  const limited = [429, { 'x-ratelimit-reset-after': '0.3' }, '{"retry_after":300}'];
  const { webhook, posts, gaps } = await service('discord', limited, [204, spent]);
  await Promise.all([webhook.tell('@everyone [a](b)', 'done'), webhook.tell('*'.repeat(5000), 'failed')]);
  const first = { content: 'Done: \\@everyone \\[a\\]\\(b\\)', allowed_mentions: { parse: [] }, flags: 4 };
  expect(posts.map(({ body }) => body).slice(0, 2)).toEqual([first, first]);
  expect(posts[0].url).toBe('/secret-token?wait=true');
  expect(posts[2].body.content.length).toBeLessThan(2000);
  expect(gaps()[0]).toBeGreaterThanOrEqual(295);
  expect(gaps()[1]).toBeGreaterThanOrEqual(195);
});

it('pings nobody on Slack, and sends it one message a second', async () => {
  const { webhook, posts, gaps } = await service('slack');
  await Promise.all([webhook.tell('<!channel> & co', 'needs-you'), webhook.tell('Next', 'done')]);
  expect(posts[0].body).toMatchObject({ text: 'Needs you: &lt;!channel&gt; &amp; co', mrkdwn: false });
  expect(gaps()[0]).toBeGreaterThanOrEqual(995);
});

it('gives up on a service that keeps refusing, is gone or is down, and never logs its URL', async () => {
  const busy = Array(4).fill([429, { 'retry-after': '0.01' }]);
  const { webhook, posts, logged } = await service('json', ...busy, [307, { location: '/other' }], [404]);
  const faults = await Promise.all(['a', 'b', 'c', 'd'].map((title) => webhook.tell(title, 'done')));
  expect(faults).toEqual([
    'It answered 429.',
    'It answered 307.',
    'It answered 404.',
    'It no longer exists.',
  ]);
  expect(posts.map(({ body }) => body).slice(3)).toEqual(
    [...'abc'].map((title) => ({ version: 1, title, state: 'done' })),
  );
  const down = await service('json');
  down.stop();
  expect(await down.webhook.tell('a', 'done')).toBe('It could not be reached.');
  expect([...logged, ...down.logged].join()).not.toContain('secret-token');
});

it('takes plain HTTP only on this machine', () => {
  const urls = ['https://example.invalid/x', 'http://localhost:1/x', 'http://example.invalid/x', 'nonsense'];
  expect(urls.map((url) => faultOfUrl(url) === undefined)).toEqual([true, true, false, false]);
});
